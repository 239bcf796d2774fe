// All labels, as cards that can be searched.

import { viewPicture } from "../shell/api.js";
import { labelsMeant } from "../shell/lessons.js";
import { address } from "../shell/router.js";
import { emptyState, linkButton, searchField } from "../widgets/controls.js";
import { fill, h, setText } from "../widgets/dom.js";
import { counted } from "../widgets/format.js";
import { virtualGrid } from "../widgets/virtual-grid.js";
import { photographsButton } from "./photographs.js";
import { concern, review, reviews, unreviewed } from "./reviews.js";
import { transferButtons } from "./transfer.js";

const PICTURES_ON_A_CARD = 3;

export function gallery() {
  /** @type {Thing[]} */
  let things = [];
  const search = searchField("Search", draw);
  const troubled = h("input", { type: "checkbox", onchange: draw });
  const summary = h("p", { class: "muted" });
  const empty = h("div");
  const actions = h("div", { class: "row" }, ...transferButtons(), ...photographsButton());
  const grid = virtualGrid("cards", (thing) => thing.label, card, reviewShown);
  const element = h(
    "div",
    { class: "stack" },
    h("header", {}, h("div", {}, h("h1", {}, "Things"), summary), actions),
    h("div", { class: "row" }, search.element, h("label", { class: "switch" }, troubled, "Needs attention")),
    empty,
    grid.element,
  );

  /** @param {Thing[]} shown */
  function reviewShown(shown) {
    review((troubled.checked ? things : shown).map((thing) => thing.label));
  }

  function draw() {
    const byLabel = new Map(things.map((thing) => [thing.label, thing]));
    const labels = search.input.value ? labelsMeant(search.input.value) : [...byLabel.keys()];
    const found = labels.filter((label) => !troubled.checked || concern(label));
    grid.show(found.flatMap((label) => byLabel.get(label) ?? []));
    fill(empty, found.length === 0 && whyNone());
  }

  function whyNone() {
    if (things.length === 0) {
      const text = "Point at a thing on the Live page and name it, or upload another robot’s lessons.";
      return emptyState("things", "Nothing has been taught yet", text, linkButton(address("live"), "Teach a thing"));
    }
    if (search.input.value) return emptyState("search", "No match", `No name is like “${search.input.value}”.`);
    if (unreviewed().length)
      return emptyState("search", "Checking…", `${counted(unreviewed().length, "thing")} to go.`);
    return emptyState("check", "All is well", "No thing is confused with another, and none lacks a side.");
  }

  reviews.watch(() => element.offsetWidth && draw());
  return {
    element,
    search: search.input,
    /** @param {Thing[]} all */
    show(all) {
      things = all;
      const named = all.filter((thing) => thing.label);
      const views = named.reduce((sum, thing) => sum + thing.views.length, 0);
      setText(summary, `${counted(named.length, "thing")}, ${counted(views, "view")}`);
      draw();
    },
  };
}

/** @param {Thing} first */
function card({ label }) {
  const [cover, count, badge] = [h("span", { class: "cover" }), h("small"), h("span", { class: "badge clipped" })];
  const name = h("strong", { class: "clipped" }, label || h("i", {}, "Ignored things"));
  const element = h("li", {}, h("a", { class: "card", href: address("things", label) }, cover, name, count, badge));
  let covered = "";

  /** @param {Thing} thing */
  function update({ views }) {
    const ids = views.slice(0, PICTURES_ON_A_CARD).map(([id]) => id);
    if (covered !== ids.join())
      fill(cover, ...ids.map((id) => h("img", { src: viewPicture(id), alt: "", loading: "lazy" })));
    covered = ids.join();
    setText(count, counted(views.length, "view"));
    setText(badge, concern(label));
  }
  return { element, update };
}
