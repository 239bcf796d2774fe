// Keyboard shortcuts, and the list of them.

import { openDialog } from "../widgets/dialog.js";
import { h } from "../widgets/dom.js";
import { lastChange, undo } from "./lessons.js";
import { address } from "./router.js";
import { currentPage } from "./state.js";

const HELP = [
  ["L T Q P H", "Go to Live, Things, Questions, Places or Health"],
  ["1 … 9", "Choose the thing with that number"],
  ["← ↑ → ↓", "In the picture: move the pointer. With Shift, draw a box"],
  ["Enter", "Choose what is at the pointer, or teach the typed name"],
  ["Esc", "Cancel"],
  ["U", "Undo the last change"],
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
  const everywhere = { u: () => undo(lastChange.value), "?": showKeys };
  for (const name of Object.keys(pages)) everywhere[name[0]] = () => location.assign(address(name));

  addEventListener("keydown", (event) => {
    const action = pages[currentPage.value].keys?.[event.key] ?? everywhere[event.key];
    if (!action || belongsElsewhere(event)) return;
    event.preventDefault();
    action();
  });
}

/** @param {KeyboardEvent} event */
function belongsElsewhere({ key, target, ctrlKey, metaKey, altKey, defaultPrevented }) {
  if (ctrlKey || metaKey || altKey || defaultPrevented || document.querySelector("dialog[open]")) return true;
  if (target instanceof HTMLInputElement) return key !== "Escape";
  return key === " " && target instanceof HTMLButtonElement;
}
