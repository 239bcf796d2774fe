// One question: sightings that look alike, and the ways to answer.

import { call, sightingPicture } from "../shell/api.js";
import { change } from "../shell/lessons.js";
import { button, guessButtons, unlessBusy } from "../widgets/controls.js";
import { h } from "../widgets/dom.js";
import { nameForm } from "../widgets/name-form.js";
import { suggestions } from "../widgets/suggestions.js";
import { toastError } from "../widgets/toast.js";

/** @param {Question} question @param {() => void} onAnswered */
export function questionCard({ sightings, ticked: sure, guesses }, onAnswered) {
  const boxes = sightings.map((id, index) =>
    h("input", {
      type: "checkbox",
      checked: sure.includes(id),
      value: id,
      "aria-label": `Include sighting ${index + 1}`,
    }),
  );
  const tiles = sightings.map((id, index) =>
    h("label", { class: "tile" }, h("img", { src: sightingPicture(id), alt: "" }), boxes[index]),
  );
  const ticked = () => boxes.filter((box) => box.checked).map((box) => Number(box.value));

  const answer = unlessBusy(async (/** @type {string} */ label, ignore = false) => {
    if (await change(call("answer", { sightings: ticked(), label, ignore }))) onAnswered();
  });
  const skip = () => call("skip", { sightings: ticked().length ? ticked() : sightings }).then(onAnswered, toastError);

  const form = nameForm("Teach", answer, { name: guesses.length ? "Another name" : "Name" });
  const several = sightings.length > 1;
  const element = h(
    "div",
    { class: "card question", role: "group", "aria-label": "Question" },
    h("div", { class: "sightings" }, ...tiles),
    h(
      "div",
      { class: "stack" },
      h("h2", {}, guesses.length ? `Is this “${guesses[0].label}”?` : "What is this?"),
      h(
        "p",
        { class: "muted" },
        several
          ? "One answer names all that are ticked. Tick those that show the same thing as the first."
          : "Seen once.",
      ),
      guessButtons(guesses, answer),
      form.element,
      suggestions("suggest_for_sighting", sightings[0], guesses, answer),
      h(
        "div",
        { class: "row" },
        button("next", "Skip", skip),
        button("ignore", "Ignore this", () => answer("", true)),
      ),
    ),
  );
  return { element, input: form.input, sightings };
}
