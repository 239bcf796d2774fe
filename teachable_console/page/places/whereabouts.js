// Lists that tell where things are, and where they belong.

import { call } from "../shell/api.js";
import { change } from "../shell/lessons.js";
import { button } from "../widgets/controls.js";
import { h, keyedList, setText } from "../widgets/dom.js";
import { ago, metres } from "../widgets/format.js";

const MOST_LISTED = 20;

/** @param {string} name The list's label. @param {() => void} onChange */
export function entryList(name, onChange) {
  const element = h("ul", { class: "entries", "aria-label": name });
  /** @type {ContextInfo[]} */
  let contexts = [];

  /** @param {MapEntry | Misplaced} first */
  function row(first) {
    let latest = first;
    const [title, where, position] = [h("strong", { class: "clipped" }), h("span"), h("small")];
    const setHome = async () => {
      const { label, context_id, position } = latest;
      if (await change(call("set_home", { label, context_id, position }))) onChange();
    };
    const home = button("home", "It belongs here", setHome);
    /** @param {MapEntry | Misplaced} entry */
    const update = (entry) => {
      latest = entry;
      setText(title, entry.label || "Not taught");
      home.hidden = !entry.label;
      setText(where, describe(entry, contexts));
      setText(position, metres(entry.position));
    };
    const text = h("div", {}, title, where, position);
    return { element: h("li", { class: "entry" }, text, home), update };
  }
  const showRows = keyedList(element, (entry) => entry.id, row);

  return {
    element,
    /** @param {(MapEntry | Misplaced)[]} entries @param {ContextInfo[]} all */
    show(entries, all) {
      contexts = all;
      showRows(entries.slice(0, MOST_LISTED));
    },
  };
}

/** @param {MapEntry | Misplaced} entry @param {ContextInfo[]} contexts */
function describe(entry, contexts) {
  const place = contexts.find((context) => context.id === entry.context_id)?.name;
  const seen = `${entry.in_sight ? "In sight" : `Seen ${ago(entry.age)}`}${place ? `, in ${place}` : ""}.`;
  if (!("belongs_in" in entry)) return seen;
  const home = [entry.belongs_in && `in ${entry.belongs_in}`, entry.home && `at ${metres(entry.home)}`].filter(Boolean);
  return `${seen} ${home.length ? `It belongs ${home.join(", ")}.` : "It has no known home."}`;
}
