// The labels that exist, and changes to the lessons with their undo.

import { h } from "../widgets/dom.js";
import { toast, toastError } from "../widgets/toast.js";
import { call, oneAtATime, viewPicture } from "./api.js";
import { pushed, Watched } from "./state.js";

export const labels = new Watched(/** @type {string[]} */ ([]));
export const lastChange = new Watched(/** @type {Change | null} */ (null));

const refresh = oneAtATime(async () => {
  const reply = await call("labels").catch(() => null); // The Health page says why.
  if (!reply) return;
  labels.set(reply.labels);
  lastChange.set(reply.undo);
});
pushed.lessons.watch((revision) => revision && refresh());

/** Makes a change and reports it. Returns whether it was made. @param {Promise<Outcome>} reply */
export async function change(reply) {
  try {
    report(await reply);
    return true;
  } catch (error) {
    toastError(error);
    return false;
  }
}

/** The server refuses if another change has been made since. @param {Change | null} meant */
export function undo(meant) {
  if (meant) change(call("undo", { change_id: meant.id }));
}

/** @param {Outcome} outcome */
function report({ message, warnings, view_id, undo: made }) {
  toast({
    message,
    warnings,
    picture: view_id ? h("img", { src: viewPicture(view_id), alt: "The stored view" }) : undefined,
    action: made ? { name: `Undo ${made.description}`, run: () => undo(made) } : undefined,
  });
}
