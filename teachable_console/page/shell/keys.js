// Keyboard shortcuts and the list of them, and what keeps a slip of the finger from acting.

import { openDialog } from "../widgets/dialog.js";
import { h } from "../widgets/dom.js";
import { go } from "./lessons.js";
import { address } from "./router.js";
import { currentPage } from "./state.js";

const HELP = [
  ["L T Q P H", "Go to Live, Things, Questions, Places or Health"],
  ["1 … 9", "Choose the thing with that number"],
  ["← ↑ → ↓", "In the picture: move the pointer. With Shift, draw a box"],
  ["Enter", "Choose what is at the pointer, or teach the typed name"],
  ["Esc", "Close the name panel, or leave a text field"],
  ["U R", "Undo the last change, or redo it"],
  ["/", "Search"],
  ["Space", "Pause or play a recording"],
  [".", "Show its next frame"],
  ["N", "Go to the next simulated room"],
  ["?", "Show this list"],
];

export function showKeys() {
  const rows = HELP.flatMap(([keys, meaning]) => [
    h("dt", {}, ...keys.split(" ").map((key) => (key === "…" ? key : h("kbd", {}, key)))),
    h("dd", {}, meaning),
  ]);
  openDialog("Keyboard shortcuts", () => [h("dl", { class: "keys" }, ...rows)]);
}

/** @param {Record<string, Page>} pages */
export function listenForKeys(pages) {
  /** @type {Record<string, () => void>} */
  const everywhere = { u: () => go("undo"), r: () => go("redo"), "?": showKeys };
  for (const name of Object.keys(pages)) everywhere[name[0]] = () => location.assign(address(name));

  addEventListener("keydown", (event) => {
    if (belongsElsewhere(event)) return;
    const nameField = /** @type {HTMLElement | null} */ (document.querySelector(".naming input"));
    if (nameField && event.key.length === 1) return nameField.focus(); // The letter then goes into it.
    if (event.target instanceof HTMLInputElement && !nameField) event.target.blur();
    const action = pages[currentPage.value].keys?.[event.key] ?? everywhere[event.key];
    if (!action) return;
    event.preventDefault();
    if (!event.repeat || event.key === ".") action();
  });
  addEventListener("click", ignoreSecondClick, { capture: true });
}

/** @param {KeyboardEvent} event */
function belongsElsewhere({ key, target, ctrlKey, metaKey, altKey, defaultPrevented }) {
  if (ctrlKey || metaKey || altKey || defaultPrevented || document.querySelector("dialog[open]")) return true;
  if (target instanceof HTMLInputElement) return key !== "Escape";
  return key === " " && target instanceof HTMLButtonElement;
}

/** By then the first may have put another button under the pointer. @param {MouseEvent} event */
function ignoreSecondClick(event) {
  const button = /** @type {Element} */ (event.target).closest("button");
  if (event.detail < 2 || !button || button.closest(".zoom, .playback")) return;
  event.preventDefault();
  event.stopPropagation();
}
