// Turns a tap, a dragged box or the arrow keys into a target in the picture.

import { svg } from "../widgets/dom.js";
import { shown } from "./pictures.js";

const SMALLEST_DRAG = 10; // Screen pixels. Anything shorter is a tap.
const KEY_STEPS = 48; // Across the picture.

/** @type {Record<string, Corner>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * @param {{ element: HTMLElement, overlay: SVGElement }} stage
 * @param {{ begin: () => void, choose: (target: Target) => void, abandon: () => void }} listener
 */
export function listenForPointing({ element, overlay }, listener) {
  const box = overlay.appendChild(svg("path", { class: "box" }));
  const cross = overlay.appendChild(svg("path", { class: "cross" }));
  /** Where a box began, while one is drawn. @type {Corner | null} */
  let anchor = null;
  /** Where the arrow keys have put the pointer. @type {Corner | null} */
  let pointer = null;
  let pressedId = 0;

  const size = () => /** @type {Picture} */ (shown.value);

  /** @param {number} u @param {number} v @returns {Corner} */
  function inside(u, v) {
    const clamp = (/** @type {number} */ value, /** @type {number} */ end) =>
      Math.min(Math.max(Math.floor(value), 0), end - 1);
    return [clamp(u, size().width), clamp(v, size().height)];
  }

  /** @param {PointerEvent} event */
  function pixelOf({ clientX, clientY }) {
    const { left, top, width } = element.getBoundingClientRect();
    const scale = size().width / width;
    return inside((clientX - left) * scale, (clientY - top) * scale);
  }

  /** @param {Corner} corner @returns {Bounds | null} */
  function boxTo([u, v]) {
    if (!anchor) return null;
    const [startU, startV] = anchor;
    const length = (Math.hypot(u - startU, v - startV) * element.clientWidth) / size().width;
    if (length < SMALLEST_DRAG) return null;
    return [Math.min(u, startU), Math.min(v, startV), Math.max(u, startU) + 1, Math.max(v, startV) + 1];
  }

  /** @param {Bounds | null} bounds */
  function drawBox(bounds) {
    const [left, top, right, bottom] = bounds ?? [];
    box.setAttribute("d", bounds ? `M${left},${top}H${right}V${bottom}H${left}Z` : "");
  }

  function clear() {
    anchor = null;
    pressedId = 0;
    drawBox(null);
    cross.setAttribute("d", "");
  }

  /** @param {Corner} pixel */
  function finish(pixel) {
    const bounds = boxTo(pixel);
    const target = bounds ? { box: bounds } : pressedId ? { object_id: pressedId } : { pixel };
    clear();
    listener.choose(target);
  }

  function abandon() {
    const wasPointing = anchor || cross.getAttribute("d");
    clear();
    if (wasPointing) listener.abandon();
  }

  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !event.isPrimary) return;
    listener.begin();
    anchor = pixelOf(event);
    const pressed = /** @type {Element} */ (event.target).closest("[data-object]");
    pressedId = Number(pressed?.getAttribute("data-object") ?? 0);
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    if (element.hasPointerCapture(event.pointerId)) drawBox(boxTo(pixelOf(event)));
  });
  element.addEventListener("pointerup", (event) => {
    if (anchor && element.hasPointerCapture(event.pointerId)) finish(pixelOf(event));
  });
  element.addEventListener("pointercancel", abandon);
  element.addEventListener("blur", abandon);
  element.addEventListener("keydown", (event) => {
    const { width, height } = size();
    pointer = pointer ? inside(...pointer) : inside(width / 2, height / 2);
    if (event.key === "Enter") finish(pointer);
    else if (event.key === "Escape") abandon();
    else if (event.key in ARROWS) {
      event.preventDefault();
      listener.begin();
      const [across, down] = ARROWS[event.key];
      const step = Math.ceil(width / KEY_STEPS);
      anchor = event.shiftKey ? (anchor ?? pointer) : null;
      pointer = inside(pointer[0] + across * step, pointer[1] + down * step);
      drawBox(boxTo(pointer));
      cross.setAttribute("d", `M${pointer}m${-step},0h${2 * step}m${-step},${-step}v${2 * step}`);
    }
  });
}
