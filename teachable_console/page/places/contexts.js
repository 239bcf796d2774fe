// The current context, and the tree of all.

import { call } from "../shell/api.js";
import { change } from "../shell/lessons.js";
import { pushed } from "../shell/state.js";
import { button, iconButton } from "../widgets/controls.js";
import { openDialog } from "../widgets/dialog.js";
import { fill, h, setText } from "../widgets/dom.js";
import { counted, percent } from "../widgets/format.js";

const WHY_NONE = {
  NO_INPUT: "No frames are coming.",
  NOTHING_KNOWN: "The robot tells places apart by the things in them, and sees none that it knows. Teach some first.",
  SETTLING: "The scene is still changing.",
  STABLE: "The robot has not learned a place like this yet.",
};

/** @param {{ id: number, name: string }} context @param {() => void} onNamed */
async function askForName({ id, name }, onNamed) {
  /** @type {string | undefined} */
  const given = await openDialog(`Name the place “${name}”`, (close) => {
    const input = h("input", {
      type: "text",
      required: true,
      maxlength: 256,
      placeholder: "Such as kitchen",
      "aria-label": "Name",
    });
    const onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      close(input.value);
    };
    return [
      h("form", { class: "field-row", onsubmit }, input, h("button", { type: "submit", class: "primary" }, "Save")),
    ];
  });
  if (given && (await change(call("name_context", { name: given, context_id: id })))) onNamed();
}

/** @param {() => void} onNamed */
export function currentContext(onNamed) {
  const [name, about, lists] = [h("p", { class: "count" }), h("p", { class: "muted" }), h("dl", { class: "facts" })];
  const give = button(
    "rename",
    "Name this place",
    () => pushed.context.value && askForName(pushed.context.value, onNamed),
  );
  pushed.context.watch((context) => {
    give.hidden = !context?.id;
    setText(name, context?.id ? context.name : "No known place");
    setText(about, context?.id ? describe(context) : WHY_NONE[context?.state ?? "NO_INPUT"]);
    const rows = { Seen: context?.objects, Expected: context?.expected, "Unusual here": context?.out_of_place };
    fill(
      lists,
      ...Object.entries(rows).flatMap(([title, labels]) =>
        labels?.length ? [h("dt", {}, title), h("dd", {}, labels.join(", "))] : [],
      ),
    );
  });
  return h(
    "div",
    { class: "card stack" },
    h("h2", {}, "The robot is in"),
    h("div", {}, name, about),
    lists,
    h("div", { class: "row" }, give),
  );
}

/** @param {CurrentContext} context */
function describe({ ancestors, probability, state }) {
  const within = ancestors.length ? ` Part of ${ancestors.join(" › ")}.` : "";
  return `${percent(probability)} likely${state === "STABLE" ? "" : ", still settling"}.${within}`;
}

/** @param {ContextInfo[]} contexts @param {number} currentId @param {() => void} onNamed */
export function contextTree(contexts, currentId, onNamed) {
  if (contexts.length === 0)
    return h("p", { class: "muted" }, "None yet. Places are learned from scenes with taught things in them.");

  /** @param {number} parent @returns {HTMLElement | false} */
  function branch(parent) {
    const children = contexts.filter((context) => context.parent_id === parent);
    return (
      children.length > 0 &&
      h("ul", { class: "tree" }, ...children.map((child) => h("li", {}, row(child), branch(child.id))))
    );
  }

  /** @param {ContextInfo} context */
  function row(context) {
    const detail = `${counted(context.scenes, "scene")} · ${context.objects.join(", ")}`;
    return h(
      "div",
      { class: "entry", "aria-current": context.id === currentId && "location" },
      h(
        "div",
        {},
        h(context.named ? "strong" : "i", { class: "clipped" }, context.name),
        h("small", { class: "clipped" }, detail),
      ),
      iconButton("rename", `Name ${context.name}`, () => askForName(context, onNamed)),
    );
  }
  return branch(0);
}
