// Numbers and times in words.

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} share */
export const percent = (share) => `${Math.round(100 * share)}%`;

/** @param {number} seconds */
export function ago(seconds) {
  if (seconds < 60) return `${counted(Math.round(seconds), "second")} ago`;
  if (seconds < 3600) return `${counted(Math.round(seconds / 60), "minute")} ago`;
  if (seconds < 86_400) return `${counted(Math.round(seconds / 3600), "hour")} ago`;
  return `${counted(Math.round(seconds / 86_400), "day")} ago`;
}

/** @param {number} seconds Since 1970. */
export const dateAndTime = (seconds) =>
  new Date(1000 * seconds).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** @param {number[]} position */
export const metres = ([x, y, z]) => `x ${x.toFixed(2)}, y ${y.toFixed(2)}, z ${z.toFixed(2)} m`;
