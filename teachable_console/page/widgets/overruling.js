// Asks what it means when a person gives a thing another name than the robot did.

import { viewPicture } from "../shell/api.js";
import { button } from "./controls.js";
import { openDialog } from "./dialog.js";
import { h } from "./dom.js";

const MOST_PICTURES = 4;

/**
 * Resolves to the fields that a request needs for `label`, or to undefined if the user cancels.
 * @param {Named} named @param {string} label
 * @returns {Promise<{ instead_of?: string, mistake?: boolean } | undefined>}
 */
export async function overruling({ label: instead_of, lessons }, label) {
  if (!label || !instead_of || instead_of === label) return {};
  const pictures = lessons.slice(0, MOST_PICTURES).map((id) => h("img", { src: viewPicture(id), alt: "A lesson" }));
  return openDialog(`Was “${instead_of}” a mistake?`, (close) => [
    h("p", { class: "muted", tabindex: -1, autofocus: true }, `It looks like what was taught as “${instead_of}”.`),
    pictures.length > 0 && h("div", { class: "row lessons" }, ...pictures),
    button("rename", `Yes, that is “${label}” too`, () => close({ instead_of, mistake: true })),
    button("things", `No, “${instead_of}” is another thing`, () => close({ instead_of })),
  ]);
}
