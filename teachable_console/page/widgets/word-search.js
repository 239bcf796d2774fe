// A search box that, with the pretrained models, takes a description such as "a red can".

import { call, messageOf } from "../shell/api.js";
import { pushed } from "../shell/state.js";
import { searchField } from "./controls.js";
import { h } from "./dom.js";

/**
 * @param {string} name The field's label.
 * @param {"search" | "search_map"} request
 * @param {() => void} onChange Called when the text or `result` changes.
 */
export function wordSearch(name, request, onChange) {
  /** `ids` is null until there is an answer. `status` tells of waiting, or of a failure. */
  const result = { ids: /** @type {number[] | null} */ (null), status: "" };
  let asked = 0;

  /** @param {number[] | null} ids @param {string} [status] */
  function show(ids, status = "") {
    asked++;
    Object.assign(result, { ids, status });
    onChange();
  }

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (!pushed.models.value || !field.input.value.trim()) return;
    show(null, "Searching…");
    const current = asked;
    const reply = await call(request, { text: field.input.value }).catch((error) => ({ ids: null, error }));
    if (current === asked) show(reply.ids, reply.error && messageOf(reply.error));
  }

  const field = searchField(name, () => show(null));
  return { input: field.input, result, element: h("form", { role: "search", onsubmit }, field.element) };
}
