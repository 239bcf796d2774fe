// The labels that exist, and changes with their undo and redo.

import { h } from "../widgets/dom.js";
import { meant } from "../widgets/matching.js";
import { toast, toastError } from "../widgets/toast.js";
import { call, oneAtATime, viewPicture } from "./api.js";
import { pushed, Watched } from "./state.js";

export const labels = new Watched(/** @type {string[]} */ ([]));
/** The members of each group. */
export const groups = new Watched(/** @type {Map<string, string[]>} */ (new Map()));
export const changes = new Watched(/** @type {Changes} */ ({ undo: null, redo: null }));

/** Counts the outcomes, whose news is later than that of a list which was asked for before them. */
let outcomes = 0;
/** @type {Set<string>} */
const underWay = new Set();

const refresh = oneAtATime(async () => {
  const before = outcomes;
  const reply = await call("labels").catch(() => null); // The Health page says why.
  if (!reply) return;
  groups.set(new Map(reply.groups));
  labels.set(reply.labels);
  if (before === outcomes) changes.set(reply.history);
  else refresh();
});
pushed.lessons.watch((revision) => revision && refresh());

/** The labels that a typed text may mean, with those of the groups that it may mean. @param {string} text */
export function labelsMeant(text) {
  const names = new Set(meant(text, [...labels.value, ...groups.value.keys()]));
  for (const name of names) for (const member of groups.value.get(name) ?? []) names.add(member);
  return [...names].filter((name) => labels.value.includes(name));
}

/**
 * Makes a change and reports it, unless the same one is under way. Resolves to whether it was made.
 * @param {string} name @param {object} fields
 */
export async function change(name, fields) {
  const key = JSON.stringify([name, fields]);
  if (underWay.has(key)) return false;
  underWay.add(key);
  return reported(call(name, fields)).finally(() => underWay.delete(key));
}

/** @param {Promise<Outcome>} reply */
export async function reported(reply) {
  try {
    report(await reply);
    return true;
  } catch (error) {
    toastError(error);
    return false;
  }
}

/** The server refuses if another change has been made since. @param {"undo" | "redo"} way */
export function go(way, meant = changes.value[way]) {
  if (meant) change(way, { change_id: meant.id });
}

/** @param {Outcome} outcome */
function report({ message, warnings, view_id, undo, history }) {
  outcomes++;
  if (history) changes.set(history);
  toast({
    message,
    warnings,
    picture: view_id ? h("img", { src: viewPicture(view_id), alt: "The stored view" }) : undefined,
    action: undo ? { name: "Undo", run: () => go("undo", undo) } : undefined,
  });
}
