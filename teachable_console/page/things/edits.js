// The dialogs that change a label or one of its views.

import { viewPicture } from "../shell/api.js";
import { change, groups, labels } from "../shell/lessons.js";
import { address } from "../shell/router.js";
import { button } from "../widgets/controls.js";
import { choose, openDialog } from "../widgets/dialog.js";
import { h } from "../widgets/dom.js";
import { dateAndTime } from "../widgets/format.js";
import { nameForm } from "../widgets/name-form.js";

/** @param {string} label */
export const rename = (label) => relabel(label, `Rename “${label}”`, "Rename", "New name");

/** @param {string} label */
export const merge = (label) => relabel(label, `Merge “${label}” into another`, "Merge", "The other thing");

/** @param {string} label */
export async function forget(label) {
  if (await change("forget", { label })) location.replace(address("things"));
}

/** @param {string} label */
export function editGroups(label) {
  openDialog(`The groups of “${label}”`, (close) => {
    /** @param {string} name @param {boolean} member */
    const set = (name, member) => {
      close();
      change("set_group", { name, label, member });
    };
    const ticks = [...groups.value].map(([name, members]) => {
      const checked = members.includes(label);
      const tick = h("input", { type: "checkbox", checked, onchange: () => set(name, !checked) });
      return h("label", { class: "switch" }, tick, name);
    });
    const field = h("input", { type: "text", required: true, "aria-label": "New group", placeholder: "drink" });
    /** @param {Event} event */
    const onsubmit = (event) => {
      event.preventDefault();
      set(field.value, true);
    };
    return [
      ...ticks,
      h("form", { class: "field-row", onsubmit }, field, h("button", { type: "submit", class: "primary" }, "Add")),
    ];
  });
}

/** @param {string} label Empty for a thing to ignore. @param {StoredView} view */
export function editView(label, [id, time, selfTaught]) {
  openDialog(label ? `A view of “${label}”` : "An ignored thing", (close) => {
    /** @param {string} name @param {object} [fields] */
    const finish = (name, fields) => {
      close();
      change(name, { view_id: id, ...fields });
    };
    const form = nameForm("Move", (other) => finish("move", { label: other }), { name: "Move to", except: label });
    return [
      h("img", { class: "large-view", src: viewPicture(id), alt: "The stored view", tabindex: -1, autofocus: true }),
      time > 0 &&
        h("p", { class: "muted" }, `${selfTaught ? "The robot kept it by itself" : "Taught"} ${dateAndTime(time)}`),
      form.element,
      button("delete", label ? "Delete this view" : "Stop ignoring it", () => finish("forget"), "danger"),
    ];
  });
}

/** @param {string} label @param {string} title @param {string} action @param {string} name */
async function relabel(label, title, action, name) {
  /** @type {string | undefined} */
  const other = await openDialog(title, (close) => [nameForm(action, close, { name, except: label }).element]);
  if (!other || other === label) return;
  const exists = labels.value.includes(other);
  const merging = action === "Merge";
  if (exists !== merging) {
    const agreed = exists
      ? choose(`“${other}” exists`, `The views of “${label}” can be added to it.`, [["Merge the two", true]])
      : choose(`There is no “${other}”`, `“${label}” can be given that name.`, [["Rename it", true]]);
    if (!(await agreed)) return;
  }
  const changed = await change("rename", { label, new_label: other, merge: exists });
  if (changed) location.replace(address("things", other));
}
