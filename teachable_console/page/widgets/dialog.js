// Modal dialogs.

import { iconButton } from "./controls.js";
import { h } from "./dom.js";

/**
 * Resolves to what `content` passes to `close`, or to undefined if the user cancels.
 * @template Result
 * @param {string} title
 * @param {(close: (result?: Result) => void) => import("./dom.js").Child[]} content
 * @returns {Promise<Result | undefined>}
 */
export function openDialog(title, content) {
  return new Promise((resolve) => {
    /** @param {Result} [result] */
    const close = (result) => {
      dialog.close();
      dialog.remove();
      resolve(result);
    };
    const dialog = h(
      "dialog",
      { "aria-label": title, onclose: () => close() },
      h("h2", {}, title),
      ...content(close),
      iconButton("close", "Close", () => close()),
    );
    document.body.appendChild(dialog).showModal();
  });
}

/**
 * Resolves to the value of the chosen button. The first is the usual choice.
 * @template Value
 * @param {string} title @param {string} text @param {[name: string, value: Value][]} choices
 * @returns {Promise<Value | undefined>}
 */
export function choose(title, text, choices) {
  return openDialog(title, (close) => [
    h("p", { class: "muted" }, text),
    h(
      "div",
      { class: "row" },
      ...choices.map(([name, value], index) =>
        h(
          "button",
          { class: index ? "" : "primary", onclick: () => close(value) },
          h("span", { class: "clipped" }, name),
        ),
      ),
    ),
  ]);
}
