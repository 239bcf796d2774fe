// The current context, and the tree of all.

import { change } from "../shell/lessons.js";
import { pushed } from "../shell/state.js";
import { button, iconButton } from "../widgets/controls.js";
import { openDialog } from "../widgets/dialog.js";
import { fill, h, setText } from "../widgets/dom.js";
import { counted, percent } from "../widgets/format.js";

const WHY_NONE = {
  NO_INPUT: "No frames are coming.",
  NOTHING_KNOWN: "The robot tells places apart by the things in them, and sees none. Point it at some.",
  SETTLING: "The scene is still changing.",
  STABLE: "The robot has not learned a place like this yet.",
};

/** As it is called within a sentence. @param {ContextInfo[]} contexts @param {number} id */
export function placeName(contexts, id) {
  const context = contexts.find((each) => each.id === id);
  return context && (context.named ? context.name : `a place with ${context.name}`);
}

/** @param {string} title @param {string[]} offered Names that one tap gives. @returns {Promise<string | undefined>} */
function askForText(title, offered) {
  return openDialog(title, (close) => {
    const input = h("input", {
      type: "text",
      required: true,
      maxlength: 256,
      placeholder: "Such as kitchen",
      "aria-label": "Name",
    });
    const onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      close(input.value.trim());
    };
    const taps = [...new Set(offered)].filter(Boolean).map((name) => button("places", name, () => close(name)));
    return [
      h("form", { class: "field-row", onsubmit }, input, h("button", { type: "submit", class: "primary" }, "Save")),
      h("div", { class: "row" }, ...taps),
    ];
  });
}

/** @param {ContextInfo[]} contexts @param {number} id */
async function askForName(contexts, id) {
  const suggestion = contexts.find((each) => each.id === id)?.suggestion ?? "";
  const name = await askForText("What is this place called?", [suggestion]);
  if (name) change("name_context", { name, context_id: id });
}

/** @param {ContextInfo[]} contexts */
async function askWhere(contexts) {
  const names = contexts.filter((each) => each.named).map((each) => each.name);
  const name = await askForText("Where is the robot?", names);
  if (name) change("correct_context", { name });
}

/** @param {ContextInfo[]} contexts @param {number} id */
async function askToMerge(contexts, id) {
  const others = contexts.filter((each) => each.id !== id && each.layer === 0);
  /** @type {number | undefined} */
  const into = await openDialog("Which place is this the same as?", (close) => [
    h("p", { class: "muted" }, "The two become one. That cannot be undone."),
    h("div", { class: "row" }, ...others.map((one) => button("places", one.name, () => close(one.id)))),
  ]);
  if (into) change("merge_contexts", { context_id: id, into });
}

export function currentContext() {
  const [name, about, lists] = [h("p", { class: "count" }), h("p", { class: "muted" }), h("dl", { class: "facts" })];
  const give = button("rename", "Name this place", () => askForName(contexts, pushed.context.value?.id ?? 0));
  const elsewhere = button("places", "It is somewhere else", () => askWhere(contexts));
  /** @type {ContextInfo[]} */
  let contexts = [];

  function draw() {
    const context = pushed.context.value;
    give.hidden = elsewhere.hidden = !context?.id;
    setText(name, context?.id ? (placeName(contexts, context.id) ?? "a new place") : "no known place");
    setText(about, context?.id ? describe(context, contexts) : WHY_NONE[context?.state ?? "NO_INPUT"]);
    const rows = {
      Seen: context && [...context.objects, ...context.untaught].join(", "),
      "Known by": context?.because.join(", "),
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
      h("div", { class: "row" }, give, elsewhere),
    ),
    /** @param {ContextInfo[]} all */
    show(all) {
      contexts = all;
      draw();
    },
  };
}

/** @param {CurrentContext} context @param {ContextInfo[]} contexts */
function describe({ id, probability, state, new_place }, contexts) {
  const whole = placeName(contexts, contexts.find((each) => each.id === id)?.parent_id ?? 0);
  const doubt = new_place >= 0.1 ? ` It may be a new place: ${percent(new_place)}.` : "";
  return `${percent(probability)} likely${state === "STABLE" ? "" : ", still settling"}.${doubt}${whole ? ` Part of ${whole}.` : ""}`;
}

/** @param {ContextInfo[]} contexts @param {number} currentId */
export function contextTree(contexts, currentId) {
  if (contexts.length === 0)
    return h("p", { class: "muted" }, "None yet. Places are learned from the things that stand in them.");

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
    const unnamed = context.suggestion ? `Not named yet. Is it the ${context.suggestion}?` : "Not named yet";
    const canMerge = context.layer === 0 && contexts.length > 1;
    return h(
      "div",
      { class: "entry", "aria-current": context.id === currentId && "location" },
      h(
        "div",
        {},
        h(context.named ? "strong" : "i", { class: "clipped" }, context.named ? context.name : unnamed),
        h("small", { class: "clipped" }, detail),
        h("span", { class: "row things-here" }, ...context.pictures.map((src) => h("img", { src, alt: "" }))),
      ),
      canMerge &&
        iconButton("places", `Merge ${placeName(contexts, context.id)} with another`, () =>
          askToMerge(contexts, context.id),
        ),
      iconButton("rename", `Name ${placeName(contexts, context.id)}`, () => askForName(contexts, context.id)),
    );
  }
  return branch(0);
}
