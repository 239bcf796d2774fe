// Places: the contexts, the map, where a thing is, and what is misplaced.

import { call, messageOf, oneAtATime } from "../shell/api.js";
import { change, labelsMeant } from "../shell/lessons.js";
import { currentPage, pushed } from "../shell/state.js";
import { button, emptyState, warning } from "../widgets/controls.js";
import { fill, h, setText } from "../widgets/dom.js";
import { wordSearch } from "../widgets/word-search.js";
import { contextTree, currentContext } from "./contexts.js";
import { editHomes } from "./homes.js";
import { mapView } from "./map.js";
import { entryList } from "./whereabouts.js";

const REFRESH_MS = 1500;

/** @returns {Page} */
export function placesPage() {
  /** @type {Places} */
  let places = { contexts: [], entries: [], misplaced: [], homes: [], surfaces: [], robot: null, no_map: "" };
  let [timer, drawnTree, tappedId] = [0, "", 0];
  /** The label whose home the next tap on the map gives. */
  let homeless = "";
  const [problem, tree, noMap, prompt] = [h("div"), h("div"), h("div"), h("div", { class: "row", role: "status" })];
  const [notFound, tidy] = [h("p", { class: "muted", role: "status" }), h("p", { class: "muted" })];
  const current = currentContext();

  const map = mapView((spot, entry) => {
    if (homeless) change("set_home", { label: homeless, spot });
    else tappedId = entry?.id ?? 0;
    chooseSpot("");
    draw();
  });

  /** @param {string} label Empty to stop. */
  function chooseSpot(label) {
    homeless = label;
    const cancel = button("close", "Cancel", () => chooseSpot(""));
    fill(prompt, ...(label ? [h("strong", {}, `Tap the map where “${label}” belongs.`), cancel] : []));
    if (label) map.element.scrollIntoView({ block: "center" });
  }

  const load = oneAtATime(async () => {
    try {
      places = await call("places");
      fill(problem);
      draw();
    } catch (error) {
      fill(problem, warning(messageOf(error)));
    }
  });
  pushed.lessons.watch(() => currentPage.value === "places" && load());

  const edit = (/** @type {string} */ label) => editHomes(label, places, chooseSpot);
  const [found, misplaced] = [entryList("Where it is", edit), entryList("Misplaced things", edit)];
  const search = wordSearch("Where is…", "search_map", () => {
    tappedId = 0;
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
    const names = typed ? labelsMeant(typed) : [];
    const named = names.flatMap((label) => places.entries.filter((entry) => entry.label === label));
    const withIds = (/** @type {number[]} */ ids) => ids.flatMap((id) => places.entries.find((e) => e.id === id) ?? []);
    const wanted = [...new Set([...named, ...withIds(search.result.ids ?? [])])];
    const marked = tappedId ? withIds([tappedId]) : wanted;
    found.show(marked, places.contexts);
    setText(notFound, search.result.status || (typed && wanted.length === 0 ? whyNotFound(typed, names[0]) : ""));

    misplaced.show(places.misplaced, places.contexts);
    setText(tidy, places.misplaced.length ? "" : places.no_map ? "This needs the map." : "Nothing is out of place.");

    map.element.hidden = places.entries.length === 0;
    map.show({ ...places, wanted, marked });
    const whyNoMap = places.no_map || "Things appear here as the robot sees them.";
    fill(noMap, map.element.hidden && emptyState("places", "No map yet", whyNoMap));

    current.show(places.contexts);
    const currentId = pushed.context.value?.id ?? 0;
    const gist = JSON.stringify([places.contexts, currentId]);
    if (gist !== drawnTree) fill(tree, contextTree(places.contexts, currentId));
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
    standstill(),
    problem,
    h(
      "div",
      { class: "places" },
      current.element,
      h("div", { class: "card stack where" }, search.element, map.element, prompt, notFound, found.element, noMap),
      h("div", { class: "card stack" }, h("h2", {}, "Misplaced"), tidy, misplaced.element),
      h("div", { class: "card stack" }, h("h2", {}, "Known places"), tree),
    ),
  );

  return {
    element,
    keys: { "/": () => search.input.focus(), Escape: () => chooseSpot("") },
    enter() {
      clearInterval(timer);
      timer = setInterval(() => document.hidden || load(), REFRESH_MS);
      load();
    },
    leave() {
      clearInterval(timer);
      chooseSpot("");
    },
  };
}

/** Says so while the page shows how things were, and not how they are. */
function standstill() {
  const text = h("span");
  const element = warning(text);
  function update() {
    const isPaused = pushed.playback.value?.paused;
    element.hidden = !isPaused && pushed.context.value?.state !== "NO_INPUT";
    setText(text, `${isPaused ? "The camera is paused" : "No pictures are coming"}, so this is how things last were.`);
  }
  for (const source of [pushed.playback, pushed.context]) source.watch(update);
  return element;
}
