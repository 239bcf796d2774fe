// Shows the page that the address names, such as #places or #things/mug.

import { currentPage } from "./state.js";

/** @param {string} page @param {string} [argument] */
export const address = (page, argument) =>
  argument === undefined ? `#${page}` : `#${page}/${encodeURIComponent(argument)}`;

/** @param {Record<string, Page>} pages */
export function route(pages) {
  function show() {
    const [wanted, argument] = location.hash.slice(1).split("/");
    const name = Object.hasOwn(pages, wanted) ? wanted : "live";
    if (name !== currentPage.value) pages[currentPage.value]?.leave?.();
    for (const [key, page] of Object.entries(pages)) page.element.hidden = key !== name;
    currentPage.set(name);
    pages[name].enter?.(decoded(argument));
  }
  addEventListener("hashchange", show);
  show();
}

/** @param {string | undefined} text */
function decoded(text) {
  try {
    return text && decodeURIComponent(text);
  } catch {
    return text; // Typed by hand, as in #things/100%.
  }
}
