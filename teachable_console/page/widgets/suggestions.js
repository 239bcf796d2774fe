// The names that the pretrained models propose. One becomes a label only when it is tapped.

import { call } from "../shell/api.js";
import { pushed } from "../shell/state.js";
import { button } from "./controls.js";
import { fill, h } from "./dom.js";

/**
 * @param {"suggest_for_pick" | "suggest_for_sighting"} request @param {number} id
 * @param {Guess[]} offered What has a button already.
 * @param {(label: string) => unknown} choose
 */
export function suggestions(request, id, offered, choose) {
  if (!pushed.models.value) return undefined;
  const note = h("small", {}, "Looking for a name…");
  const element = h("div", { class: "row suggestions", role: "group", "aria-label": "Suggested names" }, note);

  /** @param {{ suggestions: Guess[] }} reply */
  function show(reply) {
    const names = reply.suggestions
      .map(({ label }) => label)
      .filter((name) => !offered.some(({ label }) => label === name));
    note.textContent = "Suggested";
    fill(element, names.length > 0 && note, ...names.map((name) => button("plus", name, () => choose(name))));
  }
  call(request, { id }).then(show, () => fill(element)); // Typing a name still works.
  return element;
}
