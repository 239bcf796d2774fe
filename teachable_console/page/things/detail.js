// One label with all its views.

import { viewPicture } from "../shell/api.js";
import { address } from "../shell/router.js";
import { button, emptyState, warning } from "../widgets/controls.js";
import { fill, h, setText } from "../widgets/dom.js";
import { counted } from "../widgets/format.js";
import { icon } from "../widgets/icons.js";
import { virtualGrid } from "../widgets/virtual-grid.js";
import { editGroups, editView, forget, merge, rename } from "./edits.js";
import { review, reviews } from "./reviews.js";

export function detail() {
  let label = "";
  const title = h("h1", { tabindex: -1 });
  const summary = h("p", { class: "muted" });
  const notes = h("div", { class: "stack notes" });
  const gone = emptyState("things", "No views", "It was renamed or deleted, or never taught.");
  const actions = h(
    "div",
    { class: "row" },
    button("rename", "Rename", () => rename(label)),
    button("merge", "Merge", () => merge(label)),
    button("things", "Groups", () => editGroups(label)),
    button("delete", "Delete", () => forget(label), "danger"),
  );

  /** @param {StoredView} view */
  function tile(view) {
    const picture = h("img", { src: viewPicture(view[0]), alt: "", loading: "lazy" });
    const mark = view[2] && h("span", { class: "badge" }, "Self-taught");
    const open = h("button", { class: "tile", onclick: () => editView(label, view) }, picture, mark);
    return {
      element: h("li", {}, open),
      update: () => open.setAttribute("aria-label", `Edit a view of ${label || "an ignored thing"}`),
    };
  }
  const grid = virtualGrid("tiles", (/** @type {StoredView} */ view) => view[0], tile);

  function advise() {
    const found = gone.hidden ? reviews.value.get(label) : undefined;
    const confusions = (found?.confused_with ?? []).map((other) =>
      warning(
        "It gets confused with ",
        h("a", { href: address("things", other) }, other),
        ". If they are the same thing, merge them. If a view shows the wrong thing, move it.",
      ),
    );
    const oneSide = "The robot has seen it from one side only. Turn it, and teach it again on the Live page.";
    fill(notes, ...confusions, found?.needs_another_side && warning(oneSide));
  }
  reviews.watch(advise);

  const element = h(
    "div",
    { class: "stack" },
    h("a", { class: "button quiet back", href: address("things") }, icon("back"), "All things"),
    h("header", {}, h("div", {}, title, summary), actions),
    notes,
    gone,
    grid.element,
  );
  return {
    element,
    title,
    /** @param {string} name @param {StoredView[]} views */
    show(name, views) {
      label = name;
      setText(title, label || "Ignored things");
      setText(summary, `${counted(views.length, "view")}. Tap one to move or delete it.`);
      gone.hidden = views.length > 0;
      summary.hidden = views.length === 0;
      actions.hidden = !label || views.length === 0;
      grid.show(views);
      review(views.length ? [label] : []);
      advise();
    },
  };
}
