// One question: sightings that look alike, and the ways to answer.

import { sightingPicture } from "../shell/api.js";
import { change } from "../shell/lessons.js";
import { button, guessButtons, unlessBusy } from "../widgets/controls.js";
import { fill, h, setText } from "../widgets/dom.js";
import { nameForm } from "../widgets/name-form.js";
import { overruling } from "../widgets/overruling.js";
import { suggestions } from "../widgets/suggestions.js";

/** @param {Question} question @param {() => void} next Is called once the user is done with it. */
export function questionCard(question, next) {
  const { sightings } = question;
  let latest = question;
  /** @type {Question | null} */
  let lastTold = question;
  let isAnswering = false;
  const boxes = sightings.map((id, index) =>
    h("input", {
      type: "checkbox",
      checked: question.ticked.includes(id),
      value: id,
      "aria-label": `Include sighting ${index + 1}`,
    }),
  );
  const tiles = sightings.map((id, index) =>
    h("label", { class: "tile" }, h("img", { src: sightingPicture(id), alt: "" }), boxes[index]),
  );
  const ticked = () => boxes.filter((box) => box.checked).map((box) => Number(box.value));

  /** @param {string} name @param {object} fields */
  async function send(name, fields) {
    isAnswering = true;
    if (await change(name, fields)) return next();
    isAnswering = false;
    update(lastTold);
  }
  const answer = unlessBusy(async (/** @type {string} */ label, /** @type {object} */ options = {}) => {
    const fields = !isAnswering && (await overruling(latest, label));
    if (fields) await send("answer", { sightings: ticked(), label, ...fields, ...options });
  });
  const skip = () => isAnswering || send("skip", { sightings: ticked().length ? ticked() : sightings });

  const form = nameForm("Teach", answer);
  const [title, guesses] = [h("h2"), h("div")];
  const several = "One answer names all that are ticked. Tick those that show the same thing as the first.";
  const controls = h(
    "div",
    { class: "stack" },
    h("p", { class: "muted" }, sightings.length > 1 ? several : "Seen once."),
    guesses,
    form.element,
    suggestions("suggest_for_sighting", sightings[0], question.guesses, answer),
    h(
      "div",
      { class: "row" },
      button("next", "Skip", skip),
      button("ignore", "Ignore this", () => answer("", { ignore: true })),
    ),
  );
  const onward = button("next", "Next question", next, "primary");
  const element = h(
    "div",
    { class: "card question", role: "group", "aria-label": "Question" },
    h("div", { class: "sightings" }, ...tiles),
    h("div", { class: "stack" }, title, controls, onward),
  );

  let offered = "";
  /** @param {Question | null} now How it stands; null if it needs no answer any more. */
  function update(now) {
    lastTold = now;
    if (isAnswering) return;
    // What is typed meanwhile stays in the field, where it is no shortcut.
    for (const each of controls.querySelectorAll("button")) each.disabled = !now;
    onward.hidden = now !== null;
    if (!now) return setText(title, "This has been answered meanwhile");
    latest = now;
    setText(title, now.guesses.length ? `Is this “${now.guesses[0].label}”?` : "What is this?");
    if (offered === JSON.stringify(now.guesses)) return;
    offered = JSON.stringify(now.guesses);
    fill(
      guesses,
      guessButtons(now.guesses, (label) => answer(label, { offered: true })),
    );
  }
  update(question);
  return { element, input: form.input, sightings, update };
}
