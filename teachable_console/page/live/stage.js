// The camera's picture with its outlines and names.

import { h, keyedList, setText, svg } from "../widgets/dom.js";
import { percent } from "../widgets/format.js";
import { caption, highlighting, objects } from "./objects.js";
import { shown } from "./pictures.js";

/** @typedef {import("./objects.js").Numbered} Numbered */

/** @param {Corner[][]} outline */
const pathOf = (outline) => outline.map((corners) => `M${corners.join(" ")}Z`).join("");

export function stage() {
  const canvas = h("canvas");
  const outlines = svg("g");
  const shade = svg("path", { class: "shade" });
  const chosen = svg("path", { class: "chosen" });
  const overlay = svg("svg", { "aria-hidden": "true" }, outlines, shade, chosen);
  const tags = h("div", { class: "tags", "aria-hidden": "true" });
  const name = "Camera picture. Arrow keys move a pointer, with Shift they draw a box, and Enter chooses.";
  const element = h(
    "div",
    { class: "picture", tabindex: 0, role: "application", "aria-label": name },
    canvas,
    overlay,
    tags,
  );

  shown.watch((picture) => {
    element.hidden = !picture;
    if (!picture) return;
    if (canvas.width !== picture.image.width || canvas.height !== picture.image.height) {
      Object.assign(canvas, { width: picture.image.width, height: picture.image.height });
    }
    element.style.setProperty("--aspect", `${picture.width / picture.height}`);
    element.dataset.picture = `${picture.id}`;
    overlay.setAttribute("viewBox", `-0.5 -0.5 ${picture.width} ${picture.height}`);
    canvas.getContext("2d")?.drawImage(picture.image, 0, 0);
  });
  objects.watch(keyedList(outlines, (item) => item.id, outline));
  objects.watch(keyedList(tags, (item) => item.id, tag));

  return {
    element,
    overlay,
    /** Dims all but one outline, or nothing. @param {Corner[][] | null} corners */
    mark(corners) {
      element.classList.toggle("choosing", corners !== null);
      chosen.setAttribute("d", corners ? pathOf(corners) : "");
      shade.setAttribute("d", corners ? `M-1,-1H99999V99999H-1Z${pathOf(corners)}` : "");
    },
  };
}

/** @param {Numbered} first */
function outline(first) {
  const element = svg("path", { class: "outline", ...highlighting(first.id) });
  /** @param {Numbered} item */
  const update = (item) => {
    element.setAttribute("d", pathOf(item.outline));
    element.dataset.certainty = item.certainty;
  };
  return { element, update };
}

/** @param {Numbered} first */
function tag(first) {
  const [name, confidence] = [h("span", { class: "clipped" }), h("small")];
  const element = h("span", { class: "tag", "data-object": first.id }, h("b", {}, `${first.number}`), name, confidence);
  /** @param {Numbered} item */
  const update = (item) => {
    const { width, height } = /** @type {Picture} */ (shown.value);
    const [left, top, right] = item.bounds;
    element.style.setProperty("--x", `${(left + right) / 2 / width}`);
    element.style.setProperty("--y", `${top / height}`);
    element.dataset.certainty = item.certainty;
    setText(name, caption(item));
    setText(confidence, item.name && percent(item.confidence));
  };
  return { element, update };
}
