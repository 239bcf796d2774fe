// What surrounds the pages: the tabs, the undo button, and the news of a lost connection.

import { iconButton } from "../widgets/controls.js";
import { h } from "../widgets/dom.js";
import { icon } from "../widgets/icons.js";
import { closeError, toastArea } from "../widgets/toast.js";
import { showKeys } from "./keys.js";
import { changes, go } from "./lessons.js";
import { address } from "./router.js";
import { connection, currentPage, pushed } from "./state.js";
import { themeButton } from "./theme.js";

const OUTAGES = {
  opening: "",
  open: "",
  lost: "No connection to the robot. Trying again…",
  refused: "The console has another token now. Open the new link that it printed.",
};

/** @param {Record<string, Page>} pages */
export function frame(pages) {
  const outage = h("p", { class: "outage", role: "alert" });
  connection.watch((status) => {
    if (outage.textContent !== OUTAGES[status]) outage.textContent = OUTAGES[status];
  });
  for (const source of [connection, currentPage]) source.watch(closeError);

  const keys = iconButton("keyboard", "Keyboard shortcuts", showKeys);
  keys.classList.add("wide-only");
  const header = h(
    "header",
    { class: "top" },
    h(
      "span",
      { class: "brand" },
      h("img", { src: "logo.svg", alt: "" }),
      h("span", { class: "wide-only" }, "Teachable"),
    ),
    h("nav", { "aria-label": "Pages" }, ...Object.keys(pages).map(tab)),
    h("div", { class: "tools" }, ...historyButtons(), keys, themeButton()),
  );
  return [header, outage, h("main", {}, ...Object.values(pages).map((page) => page.element)), toastArea];
}

/** @param {string} name */
function tab(name) {
  const title = name[0].toUpperCase() + name.slice(1);
  const link = h("a", { href: address(name) }, icon(name), title);
  currentPage.watch((current) => {
    link.ariaCurrent = current === name ? "page" : null;
    if (current === name) document.title = `${title} · Teachable`;
  });
  if (name === "health") {
    const mark = link.appendChild(h("span", { class: "mark", role: "img", "aria-label": "has a problem" }));
    pushed.health.watch(({ parts }) => {
      mark.hidden = !parts.some((part) => part.problem);
    });
  }
  return link;
}

function historyButtons() {
  const text = h("span");
  const undo = h("button", { class: "quiet undo", onclick: () => go("undo") }, icon("undo"), text);
  const redo = iconButton("redo", "", () => go("redo"));
  changes.watch((next) => {
    [undo.disabled, redo.disabled] = [!next.undo, !next.redo];
    text.textContent = undo.title = next.undo ? `Undo ${next.undo.description}` : "Nothing to undo";
    redo.ariaLabel = redo.title = next.redo ? `Redo ${next.redo.description}` : "Nothing to redo";
  });
  return [undo, redo];
}
