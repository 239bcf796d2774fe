// Which labels a typed text may mean.

/** Without case, accents, and the difference between a space, a dash and an underscore. @param {string} text */
export function folded(text) {
  return text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase()
    .replace(/[\s_-]+/g, " ")
    .trim();
}

/** The labels that begin with `text`, then those that hold it, then those that it misspells.
 * @param {string} text @param {string[]} labels */
export function completions(text, labels) {
  const typed = folded(text);
  const rank = (/** @type {string} */ label) =>
    [label === typed, label.startsWith(typed), label.includes(typed), isSlip(typed, label)].indexOf(true);
  return labels
    .map((label) => ({ label, rank: rank(folded(label)) }))
    .filter((match) => match.rank >= 0)
    .sort((one, other) => one.rank - other.rank)
    .map((match) => match.label);
}

/** As `completions`, but also for words as they are spoken, such as "the mugs".
 * @param {string} text @param {string[]} labels */
export function meant(text, labels) {
  const bare = folded(text).replace(/^(the|an?|my|our|some) /, "");
  const forms = [text, bare, bare.replace(/s$/, ""), bare.replace(/es$/, ""), bare.replace(/ies$/, "y")];
  return (
    forms
      .filter(Boolean)
      .map((form) => completions(form, labels))
      .find((found) => found.length) ?? []
  );
}

/** The label that a new name nearly equals, if any. @param {string} name @param {string[]} labels */
export function nearlyEqual(name, labels) {
  if (labels.includes(name)) return undefined;
  const typed = folded(name);
  return labels.find((label) => folded(label) === typed) ?? labels.find((label) => isSlip(typed, folded(label)));
}

/**
 * One letter more, less or other, or two swapped. Short words, and numbered ones such as "box 2", differ so on purpose.
 * @param {string} one @param {string} other
 */
function isSlip(one, other) {
  if (Math.max(one.length, other.length) < 5 || one === other) return false;
  let same = 0;
  while (one[same] === other[same]) same++;
  const [a, b] = [one.slice(same), other.slice(same)];
  if (/^\d/.test(a) || /^\d/.test(b)) return false;
  const swapped = a[0] === b[1] && a[1] === b[0] && a.slice(2) === b.slice(2);
  return swapped || a.slice(1) === b.slice(1) || a.slice(1) === b || a === b.slice(1);
}
