// The dialog in which a person says where things of a label belong.

import { change } from "../shell/lessons.js";
import { button } from "../widgets/controls.js";
import { openDialog } from "../widgets/dialog.js";
import { h } from "../widgets/dom.js";
import { metres } from "../widgets/format.js";
import { placeName } from "./contexts.js";

/** @param {ContextInfo[]} contexts @param {number} contextId @param {Position | null} position */
export function whereIs(contexts, contextId, position) {
  const place = placeName(contexts, contextId);
  return [place && `in ${place}`, position && `at ${metres(position)}`].filter(Boolean).join(", ");
}

/** @param {string} label @param {Places} places @param {(label: string) => void} chooseSpot */
export function editHomes(label, { homes, contexts }, chooseSpot) {
  openDialog(`Where does “${label}” belong?`, (close) => {
    /** @param {() => unknown} action */
    const closing = (action) => () => {
      close();
      action();
    };

    /** @param {Home} home */
    function row({ context_id, position }) {
      const clear = closing(() => change("clear_home", { label, context_id, position }));
      const text = `It belongs ${whereIs(contexts, context_id, position) || "in a place that is gone"}.`;
      return h("div", { class: "entry" }, h("div", {}, text), button("delete", "Clear", clear));
    }

    /** @param {ContextInfo} context */
    function place({ id }) {
      const choose = closing(() => change("set_home", { label, context_id: id }));
      return button("home", `Anywhere in ${placeName(contexts, id)}`, choose);
    }

    const offered = contexts.filter(({ id, named }) => named || !contexts.some((other) => other.parent_id === id));
    return [
      ...homes.filter((home) => home.label === label).map(row),
      button(
        "places",
        "Choose a spot on the map",
        closing(() => chooseSpot(label)),
        "primary",
      ),
      ...offered.sort((one, other) => Number(other.named) - Number(one.named)).map(place),
    ];
  });
}
