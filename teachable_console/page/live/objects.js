// How the objects of the shown picture are numbered and described, in the picture and in the list alike.

import { Watched } from "../shell/state.js";
import { shown } from "./pictures.js";

const SURE = 0.7;
const GUESS = 0.2;

/** @typedef {SeenObject & { number: number, name: string, certainty: "sure" | "unsure" | "unknown" }} Numbered */

export const objects = new Watched(/** @type {Numbered[]} */ ([]));
/** The id of the object under the pointer or the focus; 0 for none. */
export const highlighted = new Watched(0);

// An object keeps its number while it is in sight, and a new one gets the lowest that is free.
shown.watch((picture) => {
  const seen = [...(picture?.objects ?? [])].sort((one, other) => one.bounds[0] - other.bounds[0]);
  const before = new Map(objects.value.map((item) => [item.id, item.number]));
  const taken = new Set(seen.map((item) => before.get(item.id)));
  let free = 0;
  const nextFree = () => {
    do free++;
    while (taken.has(free));
    return free;
  };
  const numbered = seen.map((item) => describe(item, before.get(item.id) ?? nextFree()));
  objects.set(numbered.sort((one, other) => one.number - other.number));
});

/** @param {SeenObject} item @param {number} number @returns {Numbered} */
function describe(item, number) {
  const name = item.label || (item.confidence >= GUESS ? item.guess : "");
  const isSure = item.label && item.confidence >= SURE;
  return { ...item, number, name, certainty: isSure ? "sure" : name ? "unsure" : "unknown" };
}

/** @param {Numbered} item */
export const caption = ({ name, label }) => (name && !label ? `${name}?` : name);

/**
 * The attributes that make an element highlight an object. In Chrome, those for focus make even a path take it.
 * @param {number} id @param {boolean} [onFocus]
 */
export function highlighting(id, onFocus = false) {
  const on = () => highlighted.set(id);
  const off = () => highlighted.set(0);
  const focus = onFocus ? { onfocusin: on, onfocusout: off } : {};
  return { "data-object": id, onpointerenter: on, onpointerleave: off, ...focus };
}

highlighted.watch((id) => {
  for (const element of document.querySelectorAll("[data-object]")) {
    element.classList.toggle("lit", element.getAttribute("data-object") === `${id}`);
  }
});
