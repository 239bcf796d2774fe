// Finds the things in sight that fit a description.

import { pushed } from "../shell/state.js";
import { h, setText } from "../widgets/dom.js";
import { wordSearch } from "../widgets/word-search.js";
import { objects } from "./objects.js";

export function searchPanel() {
  const status = h("p", { class: "muted", role: "status" });
  const search = wordSearch("Find, such as “a red can”", "search", draw);
  const element = h("div", { class: "stack" }, search.element, status);

  function draw() {
    const { ids } = search.result;
    const found = (ids ?? []).flatMap((id) => objects.value.find((item) => item.id === id) ?? []);
    const numbers = found.map((item) => item.number).join(", ");
    const answer = found.length ? `Found number ${numbers}.` : "Nothing in sight fits.";
    setText(status, ids ? answer : search.result.status);
    for (const each of document.querySelectorAll("[data-object]")) {
      const id = Number(each.getAttribute("data-object"));
      each.classList.toggle(
        "found",
        found.some((item) => item.id === id),
      );
    }
  }
  objects.watch(() => search.result.ids && queueMicrotask(draw)); // After the objects' elements are made.
  pushed.models.watch((isOn) => {
    element.hidden = !isOn;
  });
  return { element, input: search.input };
}
