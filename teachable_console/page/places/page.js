// Places: the contexts, the map, where a thing is, and what is misplaced.

import { call, messageOf, oneAtATime } from "../shell/api.js";
import { labels } from "../shell/lessons.js";
import { pushed } from "../shell/state.js";
import { emptyState, warning } from "../widgets/controls.js";
import { fill, h, setText } from "../widgets/dom.js";
import { completions } from "../widgets/matching.js";
import { wordSearch } from "../widgets/word-search.js";
import { contextTree, currentContext } from "./contexts.js";
import { mapView } from "./map.js";
import { entryList } from "./whereabouts.js";

const REFRESH_MS = 1500;

/** @returns {Page} */
export function placesPage() {
  /** @type {Places} */
  let places = { contexts: [], entries: [], misplaced: [], no_map: "" };
  let [timer, drawnTree] = [0, ""];
  const [problem, tree, noMap] = [h("div"), h("div"), h("div")];
  const [notFound, tidy] = [h("p", { class: "muted", role: "status" }), h("p", { class: "muted" })];
  const map = mapView();

  const load = oneAtATime(async () => {
    try {
      places = await call("places");
      fill(problem);
      draw();
    } catch (error) {
      fill(problem, warning(messageOf(error)));
    }
  });
  const [found, misplaced] = [entryList("Where it is", load), entryList("Misplaced things", load)];
  const search = wordSearch("Where is…", "search_map", () => {
    draw();
    map.refit();
  });

  /** @param {string} typed @param {string | undefined} label */
  function whyNotFound(typed, label) {
    if (search.result.ids) return `Nothing on the map fits “${typed}”.`;
    if (label) return `The robot has not seen “${label}” anywhere on the map.`;
    return `“${typed}” has not been taught.${pushed.models.value ? " Press Enter to search by description." : ""}`;
  }

  function draw() {
    const typed = search.input.value.trim();
    const meant = typed ? completions(typed, labels.value) : [];
    const named = meant.flatMap((label) => places.entries.filter((entry) => entry.label === label));
    const fitting = (search.result.ids ?? []).flatMap((id) => places.entries.find((entry) => entry.id === id) ?? []);
    const wanted = [...new Set([...named, ...fitting])];
    found.show(wanted, places.contexts);
    setText(notFound, search.result.status || (typed && wanted.length === 0 ? whyNotFound(typed, meant[0]) : ""));

    misplaced.show(places.misplaced, places.contexts);
    setText(tidy, places.misplaced.length ? "" : places.no_map ? "This needs the map." : "Nothing is out of place.");

    map.element.hidden = places.entries.length === 0;
    map.show({ entries: places.entries, wanted, misplaced: places.misplaced });
    const whyNoMap = places.no_map || "Things appear here as the robot sees them.";
    fill(noMap, map.element.hidden && emptyState("places", "No map yet", whyNoMap));

    const currentId = pushed.context.value?.id ?? 0;
    const gist = JSON.stringify([places.contexts, currentId]);
    if (gist !== drawnTree) fill(tree, contextTree(places.contexts, currentId, load));
    drawnTree = gist;
  }

  const element = h(
    "section",
    { class: "sheet stack" },
    h(
      "header",
      {},
      h("div", {}, h("h1", {}, "Places"), h("p", { class: "muted" }, "Where the robot is, and where things are.")),
    ),
    problem,
    h(
      "div",
      { class: "places" },
      currentContext(load),
      h("div", { class: "card stack where" }, search.element, notFound, found.element, map.element, noMap),
      h("div", { class: "card stack" }, h("h2", {}, "Misplaced"), tidy, misplaced.element),
      h("div", { class: "card stack" }, h("h2", {}, "Known places"), tree),
    ),
  );
  return {
    element,
    keys: { "/": () => search.input.focus() },
    enter() {
      clearInterval(timer);
      timer = setInterval(() => document.hidden || load(), REFRESH_MS);
      load();
    },
    leave: () => clearInterval(timer),
  };
}
