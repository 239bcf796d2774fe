// The panel in which a chosen thing gets its name.

import { call } from "../shell/api.js";
import { change } from "../shell/lessons.js";
import { pushed } from "../shell/state.js";
import { button, guessButtons, iconButton, unlessBusy, warning } from "../widgets/controls.js";
import { h } from "../widgets/dom.js";
import { nameForm } from "../widgets/name-form.js";
import { suggestions } from "../widgets/suggestions.js";

/** @param {Picked} picked @param {() => void} close */
export function namingPanel(picked, close) {
  const teach = unlessBusy(async (/** @type {string} */ label, ignore = false) => {
    if (await change(call("teach", { pick_id: picked.id, label, ignore }))) close();
  });

  async function teachFromAllSides() {
    form.input.value ||= picked.label;
    const label = await form.read();
    if (!label) return;
    close();
    change(call("collect", { pick_id: picked.id, label }));
  }

  const form = nameForm("Teach", teach, { name: picked.guesses.length ? "Another name" : "Name" });
  const element = h(
    "div",
    { class: "stack naming", role: "group", "aria-label": "Name the chosen thing" },
    h(
      "header",
      {},
      h("img", { src: picked.picture, alt: "The chosen thing" }),
      h("h2", {}, picked.label ? `Is this “${picked.label}”?` : "What is this?"),
      iconButton("close", "Cancel", close),
    ),
    guessButtons(picked.guesses, teach),
    form.element,
    suggestions("suggest_for_pick", picked.id, picked.guesses, teach),
    picked.truncated && warning("The edge of the picture cuts it off. A whole view makes a better lesson."),
    h(
      "div",
      { class: "row" },
      picked.followed && button("turn", "Teach from all sides", teachFromAllSides),
      button("ignore", "Ignore this", () => teach("", true)),
    ),
  );

  // On a phone, the keyboard would cover a guess that needs only a tap.
  const focus = () =>
    ((picked.label || pushed.models.value) && matchMedia("(pointer: coarse)").matches) || form.input.focus();
  return { element, focus };
}
