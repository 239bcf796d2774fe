// The current context, and the tree of all.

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

/** As it is called within a sentence. @param {ContextInfo[]} contexts @param {number} id */
export function placeName(contexts, id) {
  const context = contexts.find((each) => each.id === id);
  return context && (context.named ? context.name : `a place with ${context.name}`);
}

/** @param {number} id */
async function askForName(id) {
  /** @type {string | undefined} */
  const given = await openDialog("What is this place called?", (close) => {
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
  if (given) change("name_context", { name: given.trim(), context_id: id });
}

export function currentContext() {
  const [name, about, lists] = [h("p", { class: "count" }), h("p", { class: "muted" }), h("dl", { class: "facts" })];
  const give = button("rename", "Name this place", () => askForName(pushed.context.value?.id ?? 0));
  /** @type {ContextInfo[]} */
  let contexts = [];

  function draw() {
    const context = pushed.context.value;
    give.hidden = !context?.id;
    setText(name, context?.id ? (placeName(contexts, context.id) ?? "a new place") : "no known place");
    setText(about, context?.id ? describe(context, contexts) : WHY_NONE[context?.state ?? "NO_INPUT"]);
    const rows = {
      Seen: context?.objects.join(", "),
      Missing: context?.id && (context.expected.join(", ") || "Nothing that is usually here"),
      "Unusual here": context?.out_of_place.join(", "),
    };
    fill(
      lists,
      ...Object.entries(rows).flatMap(([title, text]) => (text ? [h("dt", {}, title), h("dd", {}, text)] : [])),
    );
  }
  pushed.context.watch(draw);

  return {
    element: h(
      "div",
      { class: "card stack" },
      h("h2", {}, "The robot is in"),
      h("div", {}, name, about),
      lists,
      h("div", { class: "row" }, give),
    ),
    /** @param {ContextInfo[]} all */
    show(all) {
      contexts = all;
      draw();
    },
  };
}

/** @param {CurrentContext} context @param {ContextInfo[]} contexts */
function describe({ id, probability, state }, contexts) {
  const whole = placeName(contexts, contexts.find((each) => each.id === id)?.parent_id ?? 0);
  return `${percent(probability)} likely${state === "STABLE" ? "" : ", still settling"}.${whole ? ` Part of ${whole}.` : ""}`;
}

/** @param {ContextInfo[]} contexts @param {number} currentId */
export function contextTree(contexts, currentId) {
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
        h(context.named ? "strong" : "i", { class: "clipped" }, context.named ? context.name : "Not named yet"),
        h("small", { class: "clipped" }, detail),
      ),
      iconButton("rename", `Name ${placeName(contexts, context.id)}`, () => askForName(context.id)),
    );
  }
  return branch(0);
}
