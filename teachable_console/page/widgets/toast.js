// The message that tells what was just done, or why not.

import { messageOf } from "../shell/api.js";
import { button, iconButton, warning } from "./controls.js";
import { fill, h } from "./dom.js";

const SHOWN_MS = 8000;

export const toastArea = h("div", { class: "toasts", role: "status" });
let timer = 0;

/**
 * One with a warning stays until it is closed or replaced.
 * @param {{ message?: string, warnings?: string[], picture?: Node, action?: { name: string, run: () => void } }} content
 */
export function toast({ message, warnings = [], picture, action }) {
  const body = h(
    "div",
    { class: "stack" },
    message && h("p", {}, message),
    ...warnings.map((text) => warning(text)),
    action && button("undo", action.name, action.run),
  );
  fill(toastArea, h("div", { class: "toast" }, picture, body, iconButton("close", "Close the message", closeToast)));
  clearTimeout(timer);
  if (warnings.length === 0) timer = setTimeout(closeUnlessInUse, SHOWN_MS);
}

/** It goes by itself, as its cause may. @param {unknown} error */
export function toastError(error) {
  toast({ warnings: [messageOf(error)] });
  toastArea.firstElementChild?.classList.add("error");
  timer = setTimeout(closeUnlessInUse, SHOWN_MS);
}

export function closeError() {
  if (toastArea.querySelector(".error")) closeToast();
}

export function closeToast() {
  fill(toastArea);
}

function closeUnlessInUse() {
  if (toastArea.matches(":hover, :focus-within")) timer = setTimeout(closeUnlessInUse, SHOWN_MS);
  else closeToast();
}
