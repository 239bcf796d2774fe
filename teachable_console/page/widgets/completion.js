// A text field that offers labels while the user types.

import { fill, h } from "./dom.js";
import { completions } from "./matching.js";

const MOST_OFFERED = 6;
let fields = 0;

/**
 * @param {string} name The field's label.
 * @param {() => string[]} choices
 * @param {() => void} onPick Called once a tap has put a choice in the field. Enter submits the form instead.
 */
export function completingField(name, choices, onPick) {
  const id = `completion-${++fields}`;
  const list = h("ul", { id, class: "completions", role: "listbox", "aria-label": "Known names", hidden: true });
  /** @type {HTMLInputElement} */
  const input = h("input", {
    type: "text",
    role: "combobox",
    placeholder: name,
    "aria-label": name,
    "aria-controls": id,
    "aria-autocomplete": "list",
    "aria-expanded": "false",
    autocomplete: "off",
    autocapitalize: "none",
    enterkeyhint: "done",
    maxlength: 256,
    oninput: () => offer(input.value.trim() ? completions(input.value, choices()) : []),
    onblur: () => offer([]),
    onkeydown,
  });
  /** @type {string[]} */
  let offered = [];
  let active = -1;

  /** @param {string[]} labels */
  function offer(labels) {
    offered = labels.slice(0, MOST_OFFERED);
    fill(list, ...offered.map(option));
    list.hidden = offered.length === 0;
    input.ariaExpanded = `${!list.hidden}`;
    activate(-1);
  }

  /** @param {string} label @param {number} index */
  function option(label, index) {
    const onclick = () => {
      input.value = label;
      offer([]);
      onPick();
    };
    const keepFocus = (/** @type {Event} */ event) => event.preventDefault();
    return h("li", { id: `${id}-${index}`, class: "clipped", role: "option", onclick, onmousedown: keepFocus }, label);
  }

  /** @param {number} index */
  function activate(index) {
    active = index;
    [...list.children].forEach((item, position) => {
      item.ariaSelected = `${position === index}`;
    });
    input.setAttribute("aria-activedescendant", index < 0 ? "" : `${id}-${index}`);
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.isComposing) return;
    if (event.key === "Enter") {
      if (active >= 0) input.value = offered[active];
      offer([]);
    } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      if (list.hidden) offer(completions(input.value, choices()));
      const next = event.key === "ArrowDown" ? active + 1 : Math.max(active, 0) - 1 + offered.length;
      if (!list.hidden) activate(next % offered.length);
    } else if (event.key === "Escape" && !list.hidden) {
      event.preventDefault();
      offer([]);
    }
  }

  return { input, element: h("div", { class: "completing" }, input, list) };
}
