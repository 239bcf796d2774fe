// The list of the things in sight.

import { labels } from "../shell/lessons.js";
import { pushed } from "../shell/state.js";
import { iconButton } from "../widgets/controls.js";
import { h, keyedList, setText } from "../widgets/dom.js";
import { percent } from "../widgets/format.js";
import { caption, highlighting, objects } from "./objects.js";
import { shown } from "./pictures.js";

/** @typedef {import("./objects.js").Numbered} Numbered */

const THUMBNAIL = 88;
const REDRAW_MS = 1000;

/** @param {(id: number) => void} choose @param {(id: number, label: string) => void} confirm @param {Node} search */
export function inSightPanel(choose, confirm, search) {
  const hint = h("p", { class: "muted" });
  const list = h("ul", { class: "in-sight", "aria-label": "Things in sight" });

  function advise() {
    const found = labels.value.length
      ? "Tap a thing to name it, or its tick if the name is right."
      : "Tap a thing in the picture, and tell the robot its name. Drag a box round one that has no outline.";
    const none = pushed.health.value.no_objects || "Nothing is found. Tap a thing, or drag a box round it.";
    setText(hint, objects.value.length ? found : shown.value ? none : "Things appear here once there is a picture.");
  }
  for (const source of [objects, labels, pushed.health]) source.watch(advise);

  /** @param {Numbered} first */
  function row(first) {
    const thumbnail = h("canvas", { width: THUMBNAIL, height: THUMBNAIL });
    const [name, confidence] = [h("span", { class: "clipped" }), h("small")];
    const open = h(
      "button",
      { class: "quiet", onclick: () => choose(first.id) },
      thumbnail,
      h("b", { class: "number" }, `${first.number}`),
      name,
      confidence,
    );
    let latest = first;
    let drawnAt = -REDRAW_MS;
    const tick = iconButton("check", "", () => confirm(latest.id, latest.name));
    const element = h("li", highlighting(first.id, true), open, tick);

    /** @param {Numbered} item */
    function update(item) {
      latest = item;
      element.dataset.certainty = item.certainty;
      setText(name, caption(item) || "Unknown");
      setText(confidence, item.name && percent(item.confidence));
      tick.hidden = !item.name;
      tick.title = tick.ariaLabel = `Confirm ${item.name}`;
      if (performance.now() - drawnAt >= REDRAW_MS) {
        drawnAt = performance.now();
        drawThumbnail(thumbnail, item.bounds);
      }
    }
    return { element, update };
  }
  objects.watch(keyedList(list, (item) => item.id, row));

  return h("div", { class: "stack" }, h("h2", {}, "In sight"), hint, search, list);
}

/** @param {HTMLCanvasElement} canvas @param {Bounds} bounds */
function drawThumbnail(canvas, [left, top, right, bottom]) {
  const { image, width } = /** @type {Picture} */ (shown.value);
  const scale = image.width / width;
  const side = 1.15 * scale * Math.max(right - left, bottom - top);
  const [x, y] = [(scale * (left + right) - side) / 2, (scale * (top + bottom) - side) / 2];
  canvas.getContext("2d")?.clearRect(0, 0, THUMBNAIL, THUMBNAIL);
  canvas.getContext("2d")?.drawImage(image, x, y, side, side, 0, 0, THUMBNAIL, THUMBNAIL);
}
