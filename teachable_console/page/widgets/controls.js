// Buttons, notes and empty states that several pages use.

import { h } from "./dom.js";
import { percent } from "./format.js";
import { icon } from "./icons.js";

/** @param {string} symbol @param {string} text @param {() => unknown} onclick @param {string} [kind] */
export function button(symbol, text, onclick, kind) {
  return h("button", { class: kind, onclick }, symbol && icon(symbol), h("span", { class: "clipped" }, text));
}

/** @param {string} symbol @param {string} name @param {() => unknown} onclick */
export function iconButton(symbol, name, onclick) {
  return h("button", { class: "quiet square", "aria-label": name, title: name, onclick }, icon(symbol));
}

/** One tap for each name that a thing may have. @param {Guess[]} guesses @param {(label: string) => unknown} choose */
export function guessButtons(guesses, choose) {
  const buttons = guesses.map(({ label, probability }) =>
    h(
      "button",
      { class: "guess", "aria-label": `It is ${label}`, onclick: () => choose(label) },
      icon("check"),
      h("span", { class: "clipped" }, label),
      h("small", {}, percent(probability)),
    ),
  );
  return buttons.length > 0 && h("div", { class: "row" }, ...buttons);
}

/** @param {string} name @param {() => unknown} oninput */
export function searchField(name, oninput) {
  const input = h("input", { type: "search", placeholder: name, "aria-label": name, oninput });
  return { input, element: h("div", { class: "search" }, icon("search"), input) };
}

/** @param {import("./dom.js").Child[]} content */
export function warning(...content) {
  return h("p", { class: "warning" }, icon("warning"), h("span", {}, ...content));
}

/** @param {string} symbol @param {string} title @param {string} text @param {Node} [action] */
export function emptyState(symbol, title, text, action) {
  return h("div", { class: "empty" }, icon(symbol), h("h2", {}, title), h("p", {}, text), action);
}

/** @param {string} href @param {string} text */
export function linkButton(href, text) {
  return h("a", { class: "button primary", href }, text);
}

/** Returns a function that runs `action`, but not while an earlier run is under way, as after a double tap.
 * @template {unknown[]} Arguments @param {(...values: Arguments) => Promise<unknown>} action */
export function unlessBusy(action) {
  let busy = false;
  return async (/** @type {Arguments} */ ...values) => {
    if (busy) return;
    busy = true;
    try {
      await action(...values);
    } finally {
      busy = false;
    }
  };
}
