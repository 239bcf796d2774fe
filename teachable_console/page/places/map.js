// The object map from above, which can be dragged, zoomed and tapped.

import { iconButton } from "../widgets/controls.js";
import { h } from "../widgets/dom.js";
import { drawMap } from "./map-drawing.js";

const ZOOM_STEP = 1.5;
const SCALES = [1, 2000]; // Pixels a metre.
const MARGIN = 0.35; // Metres round the things that are fitted into view.
const KEY_PAN = 40;
const TAP_REACH = 24; // Pixels within which a tap means a thing.
const SMALLEST_DRAG = 6;

/** @param {(spot: Corner, entry?: MapEntry) => void} onTap */
export function mapView(onTap) {
  const canvas = h("canvas", {
    tabindex: 0,
    role: "img",
    "aria-label": "Map from above. Arrow keys move it, and Enter taps its middle.",
  });
  /** @type {import("./map-drawing.js").MapContent} */
  let content = {
    entries: [],
    wanted: [],
    marked: [],
    misplaced: [],
    homes: [],
    contexts: [],
    surfaces: [],
    robot: null,
  };
  let view = { x: 0, y: 0, scale: 100 };
  let steered = false;

  const bounded = (/** @type {number} */ scale) => Math.min(Math.max(scale, SCALES[0]), SCALES[1]);

  function draw() {
    if (!canvas.clientWidth) return;
    const { wanted, entries, homes, robot } = content;
    const things = wanted.length ? wanted : entries;
    const theirs = homes.filter((home) => things.some((entry) => entry.label === home.label));
    if (!steered) fit([...things, ...theirs, { at: robot?.[0] }].flatMap(({ at }) => (at ? [at] : [])));
    drawMap(canvas, content, view);
  }

  /** @param {Corner[]} spots */
  function fit(spots) {
    if (spots.length === 0) return;
    const [[left, right], [bottom, top]] = [0, 1].map((axis) => {
      const values = spots.map((spot) => spot[axis]).sort((one, other) => one - other);
      return [values[0] - MARGIN, values[values.length - 1] + MARGIN];
    });
    const scale = Math.min((0.85 * canvas.clientWidth) / (right - left), (0.85 * canvas.clientHeight) / (top - bottom));
    view = { x: (left + right) / 2, y: (bottom + top) / 2, scale: bounded(scale) };
  }

  /** Drags the map by some pixels, and zooms it. @param {number} right @param {number} down @param {number} [factor] */
  function steer(right, down, factor = 1) {
    steered = true;
    view = { x: view.x - right / view.scale, y: view.y + down / view.scale, scale: bounded(view.scale * factor) };
    draw();
  }

  function refit() {
    steered = false;
    draw();
  }

  /** @param {number} right Pixels from the middle. @param {number} down */
  function tap(right, down) {
    /** @type {Corner} */
    const spot = [view.x + right / view.scale, view.y - down / view.scale];
    const away = (/** @type {MapEntry} */ { at }) => view.scale * Math.hypot(at[0] - spot[0], at[1] - spot[1]);
    const near = content.entries.filter((entry) => away(entry) < TAP_REACH);
    onTap(spot, near.sort((one, other) => away(one) - away(other))[0]);
  }

  let [grabbed, isDragged] = [[0, 0], false];
  canvas.addEventListener("pointerdown", (event) => {
    [grabbed, isDragged] = [[event.clientX, event.clientY], false];
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!event.isPrimary || !canvas.hasPointerCapture(event.pointerId)) return;
    const [right, down] = [event.clientX - grabbed[0], event.clientY - grabbed[1]];
    isDragged ||= Math.hypot(right, down) > SMALLEST_DRAG;
    if (!isDragged) return;
    steer(right, down);
    grabbed = [event.clientX, event.clientY];
  });
  canvas.addEventListener("click", ({ offsetX, offsetY, detail }) => {
    if (!isDragged && detail < 2) tap(offsetX - canvas.clientWidth / 2, offsetY - canvas.clientHeight / 2);
  });
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const factor = bounded(view.scale * Math.exp(-event.deltaY / 400)) / view.scale;
    const [right, down] = [event.offsetX - canvas.clientWidth / 2, event.offsetY - canvas.clientHeight / 2];
    steer(right * (1 / factor - 1), down * (1 / factor - 1), factor);
  });
  canvas.addEventListener("keydown", (event) => {
    if (event.key === "Enter") tap(0, 0);
    const move = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
    if (!move) return;
    event.preventDefault();
    steer(KEY_PAN * move[0], KEY_PAN * move[1]);
  });
  new ResizeObserver(draw).observe(canvas);
  new MutationObserver(draw).observe(document.documentElement, { attributeFilter: ["data-theme"] });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);

  const controls = h(
    "div",
    { class: "zoom" },
    iconButton("plus", "Zoom in", () => steer(0, 0, ZOOM_STEP)),
    iconButton("minus", "Zoom out", () => steer(0, 0, 1 / ZOOM_STEP)),
    iconButton("fit", "Fit the map", refit),
  );
  const legend = h(
    "p",
    { class: "legend" },
    ...["In sight", "Remembered", "Misplaced", "Unknown", "Home", "Camera"].map((name) => h("span", {}, name)),
  );
  return {
    element: h("div", { class: "map" }, canvas, controls, legend),
    refit,
    /** @param {typeof content} newContent */
    show(newContent) {
      content = newContent;
      draw();
    },
  };
}
