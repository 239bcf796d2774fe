// Asks for a thing's name, and catches one that nearly equals a known label.

import { labels } from "../shell/lessons.js";
import { completingField } from "./completion.js";
import { choose } from "./dialog.js";
import { h } from "./dom.js";
import { nearlyEqual } from "./matching.js";

/**
 * @param {string} action The text of the button.
 * @param {(label: string) => unknown} onName
 * @param {{ name?: string, except?: string }} [options] The field's label, and a label not to offer.
 */
export function nameForm(action, onName, { name = "Name", except } = {}) {
  const choices = () => labels.value.filter((label) => label !== except);
  const { input, element: field } = completingField(name, choices, () => element.requestSubmit());
  input.required = true;

  /** Resolves to the name that the user means, or to undefined for none. */
  async function read() {
    input.value = input.value.trim().normalize();
    if (!input.reportValidity()) return undefined;
    const near = nearlyEqual(input.value, choices());
    if (!near) return input.value;
    return choose(`Did you mean “${near}”?`, `“${input.value}” would become a separate thing.`, [
      [`Use “${near}”`, near],
      [`Keep “${input.value}”`, input.value],
    ]);
  }

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    const label = await read();
    if (label) onName(label);
  }

  const submit = h("button", { type: "submit", class: "primary" }, action);
  const element = h("form", { class: "field-row", onsubmit }, field, submit);
  return { element, input, read };
}
