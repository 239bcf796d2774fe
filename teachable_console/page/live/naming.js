// The panel in which a chosen thing gets its name. It opens at once, so that no letter is typed elsewhere.

import { change } from "../shell/lessons.js";
import { pushed } from "../shell/state.js";
import { button, guessButtons, iconButton, unlessBusy, warning } from "../widgets/controls.js";
import { fill, h, setText } from "../widgets/dom.js";
import { nameForm } from "../widgets/name-form.js";
import { overruling } from "../widgets/overruling.js";
import { suggestions } from "../widgets/suggestions.js";

/** @param {Promise<Picked | undefined>} picking Undefined if nothing was found. @param {() => void} close */
export function namingPanel(picking, close) {
  /** @param {string} label @returns {Promise<object | undefined>} */
  async function requestFor(label) {
    const picked = await picking;
    const fields = picked && element.isConnected && (await overruling(picked, label));
    return picked && fields ? { pick_id: picked.id, label, ...fields } : undefined;
  }

  const teach = unlessBusy(async (/** @type {string} */ label, /** @type {object} */ options = {}) => {
    const request = await requestFor(label);
    if (request && (await change("teach", { ...request, ...options }))) close();
  });

  /** @param {Picked} picked */
  async function teachFromAllSides(picked) {
    form.input.value ||= picked.label;
    const label = await form.read();
    const request = label && (await requestFor(label));
    if (!request) return;
    close();
    change("collect", request);
  }

  const form = nameForm("Teach", teach);
  const [picture, title] = [h("img", { alt: "" }), h("h2", {}, "Looking at it…")];
  const [guesses, more] = [h("div"), h("div", { class: "stack" })];
  const header = h("header", {}, picture, title, iconButton("close", "Cancel", close));
  const element = h(
    "div",
    { class: "stack naming", role: "group", "aria-label": "Name the chosen thing" },
    header,
    form.element,
    guesses,
    more,
  );

  // On a phone, the keyboard would cover a guess that needs only a tap.
  const isTouched = matchMedia("(pointer: coarse)").matches;
  picking.then((picked) => {
    if (!picked) return;
    Object.assign(picture, { src: picked.picture, alt: "The chosen thing" });
    setText(title, picked.label ? `Is this “${picked.label}”?` : "What is this?");
    fill(
      guesses,
      guessButtons(picked.guesses, (label) => teach(label, { offered: true })),
    );
    fill(
      more,
      suggestions("suggest_for_pick", picked.id, picked.guesses, teach),
      picked.truncated && warning("The edge of the picture cuts it off. A whole view makes a better lesson."),
      h(
        "div",
        { class: "row" },
        picked.followed && button("turn", "Teach from all sides", () => teachFromAllSides(picked)),
        button("ignore", "Ignore this", () => teach("", { ignore: true })),
      ),
    );
    if (isTouched && !picked.label && !pushed.models.value) form.input.focus();
  });
  return { element, focus: () => isTouched || form.input.focus() };
}
