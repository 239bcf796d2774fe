// Which labels get confused, and which need another side. Each costs the robot time, so few are asked for at once.

import { call, oneAtATime } from "../shell/api.js";
import { Watched } from "../shell/state.js";

const AT_ONCE = 10;

/** By label. Those from before the last change stay until they are replaced. */
export const reviews = new Watched(/** @type {Map<string, Review>} */ (new Map()));

/** @type {Set<string>} */
const fresh = new Set();
/** @type {string[]} */
let wanted = [];

export const unreviewed = () => wanted.filter((label) => !fresh.has(label));

const work = oneAtATime(async () => {
  while (unreviewed().length > 0) {
    const labels = unreviewed().slice(0, AT_ONCE);
    for (const label of labels) fresh.add(label);
    const reply = await call("reviews", { labels }).catch(() => null); // A label has gone, and a new list is coming.
    for (const review of reply?.reviews ?? []) reviews.value.set(review.label, review);
    reviews.set(reviews.value);
  }
});

/** Replaces the labels that are waited for. @param {string[]} labels */
export function review(labels) {
  wanted = labels.filter(Boolean);
  work();
}

export function outdateReviews() {
  fresh.clear();
}

/** In a few words, what is wrong with a label, if anything. @param {string} label */
export function concern(label) {
  const found = reviews.value.get(label);
  if (found?.confused_with.length) return `Confused with ${found.confused_with[0]}`;
  return found?.needs_another_side ? "Needs another side" : "";
}
