// Things: what has been taught.

import { call, messageOf, oneAtATime } from "../shell/api.js";
import { address } from "../shell/router.js";
import { currentPage, pushed } from "../shell/state.js";
import { warning } from "../widgets/controls.js";
import { fill, h } from "../widgets/dom.js";
import { detail } from "./detail.js";
import { gallery } from "./gallery.js";
import { outdateReviews, review } from "./reviews.js";

/** @returns {Page} */
export function thingsPage() {
  const [all, one, problem] = [gallery(), detail(), h("div")];
  /** @type {Thing[] | undefined} */
  let things;
  /** The label that is open; undefined for the gallery. @type {string | undefined} */
  let open;
  let galleryScroll = 0;

  function draw() {
    all.element.hidden = open !== undefined;
    one.element.hidden = open === undefined || !things;
    if (!things || currentPage.value !== "things") return;
    if (open === undefined) all.show(things);
    else one.show(open, things.find((thing) => thing.label === open)?.views ?? []);
  }

  const load = oneAtATime(async () => {
    try {
      const reply = await call("things");
      const before = things?.find((thing) => thing.label === open);
      things = reply.things;
      if (before && currentPage.value === "things") follow(before, reply.things);
      outdateReviews();
      fill(problem);
      draw();
    } catch (error) {
      fill(problem, warning(messageOf(error)));
    }
  });
  pushed.lessons.watch(() => currentPage.value === "things" && load());
  let entered = false;

  return {
    element: h("section", { class: "sheet" }, problem, all.element, one.element),
    keys: { "/": () => all.search.focus() },
    enter(label) {
      if (open === undefined) galleryScroll = entered ? scrollY : 0;
      open = label;
      if (!entered) load();
      entered = true;
      draw();
      scrollTo(0, label === undefined ? galleryScroll : 0);
      if (label !== undefined) one.title.focus({ preventScroll: true });
    },
    leave() {
      entered = false;
      review([]);
    },
  };
}

/** Once the open label is gone, go where its views went. @param {Thing} before @param {Thing[]} things */
function follow(before, things) {
  if (things.some((thing) => thing.label === before.label)) return;
  const heir = things.find((thing) => thing.views.some(([id]) => id === before.views[0][0]));
  location.replace(address("things", heir?.label));
}
