// Lists that tell where things are, and where they belong.

import { entryPicture } from "../shell/api.js";
import { change } from "../shell/lessons.js";
import { button } from "../widgets/controls.js";
import { h, keyedList, setText } from "../widgets/dom.js";
import { ago, metres } from "../widgets/format.js";
import { whereIs } from "./homes.js";

const MOST_LISTED = 20;

/** @param {string} name The list's label. @param {(label: string) => void} editHomes */
export function entryList(name, editHomes) {
  const element = h("ul", { class: "entries", "aria-label": name });
  /** @type {ContextInfo[]} */
  let contexts = [];

  /** @param {MapEntry | Misplaced} first */
  function row(first) {
    let latest = first;
    const [picture, title, where, position] = [h("img"), h("strong", { class: "clipped" }), h("span"), h("small")];
    const here = button("home", "It belongs here", () =>
      change("set_home", { label: latest.label, entry_id: first.id }),
    );
    const elsewhere = button("places", "Its home…", () => editHomes(latest.label));
    const remove = button("delete", "Remove", () => change("remove_entry", { entry_id: first.id }), "danger");
    /** @param {MapEntry | Misplaced} entry */
    const update = (entry) => {
      latest = entry;
      picture.hidden = !entry.pictured && !entry.label;
      picture.alt = entry.pictured ? "As it was last seen" : "As it was taught";
      if (!picture.hidden && picture.getAttribute("src") !== entryPicture(entry)) picture.src = entryPicture(entry);
      here.hidden = elsewhere.hidden = !entry.label;
      remove.hidden = entry.in_sight;
      setText(title, entry.label || "Not taught");
      setText(where, describe(entry, contexts));
      setText(
        position,
        metres(entry.position) + (entry.pictured || picture.hidden ? "" : " · The picture is a lesson’s"),
      );
    };
    const text = h("div", {}, title, where, position);
    const actions = h("span", { class: "row" }, here, elsewhere, remove);
    return { element: h("li", { class: "entry" }, picture, text, actions), update };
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
  const when = entry.in_sight ? "In sight" : `Seen ${entry.age === null ? "earlier" : ago(entry.age)}`;
  const seen = `${[when, whereIs(contexts, entry.context_id, null)].filter(Boolean).join(", ")}.`;
  if (!("belongs_in" in entry)) return seen;
  const home = whereIs(contexts, entry.belongs_in, entry.home);
  return `${seen} ${home ? `It belongs ${home}.` : "It has no known home."}`;
}
