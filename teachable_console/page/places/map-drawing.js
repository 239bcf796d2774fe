// Paints the object map: a grid, each thing's footprint, and the names that there is room for.

/** @typedef {{ entries: MapEntry[], wanted: MapEntry[], misplaced: MapEntry[] }} MapContent */
/** @typedef {(x: number, y: number) => Corner} ToScreen */

const SMALLEST_CELL = 50; // Pixels.
const MOST_NAMES = 200;
const LINE_HEIGHT = 15;

/** @param {HTMLCanvasElement} canvas @param {MapContent} content @param {{ x: number, y: number, scale: number }} view */
export function drawMap(canvas, { entries, wanted, misplaced }, view) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `12px ${getComputedStyle(canvas).fontFamily}`;
  const palette = ["line", "page", "text", "muted", "good", "accent", "warn"];
  const [line, page, text, muted, good, accent, warn] = palette.map((name) => {
    canvas.style.color = `var(--${name})`;
    return getComputedStyle(canvas).color;
  });

  /** @type {ToScreen} */
  const toScreen = (x, y) => [width / 2 + (x - view.x) * view.scale, height / 2 - (y - view.y) * view.scale];
  const cell = [0.1, 0.5, 1, 5, 10, 50].find((side) => side * view.scale >= SMALLEST_CELL) ?? 100;
  pen.strokeStyle = line;
  drawGrid(pen, toScreen(0, 0), cell * view.scale, width, height);
  pen.fillStyle = muted;
  pen.fillText(`One square: ${cell} m`, 12, 20);

  const [wantedIds, misplacedIds] = [wanted, misplaced].map((some) => new Set(some.map((entry) => entry.id)));
  const importance = (/** @type {MapEntry} */ entry) =>
    2 * Number(wantedIds.has(entry.id)) + Number(misplacedIds.has(entry.id));
  const visible = entries
    .map((entry) => ({ entry, at: toScreen(entry.position[0], entry.position[1]) }))
    .filter(({ at: [x, y] }) => x > -100 && x < width + 100 && y > -100 && y < height + 100)
    .sort((one, other) => importance(other.entry) - importance(one.entry));
  for (const { entry, at } of visible) {
    const usual = entry.in_sight ? good : accent;
    pen.fillStyle = pen.strokeStyle = misplacedIds.has(entry.id) ? warn : entry.label ? usual : muted;
    drawThing(
      pen,
      at,
      entry.footprint.map(([x, y]) => toScreen(x, y)),
      wantedIds.has(entry.id),
    );
  }
  Object.assign(pen, { fillStyle: text, strokeStyle: page, lineWidth: 3, lineJoin: "round" });
  drawNames(
    pen,
    visible.filter(({ entry }) => entry.label),
  );
}

/** @param {CanvasRenderingContext2D} pen @param {Corner} origin @param {number} pitch @param {number} width @param {number} height */
function drawGrid(pen, origin, pitch, width, height) {
  pen.beginPath();
  for (let x = origin[0] % pitch; x < width; x += pitch) pen.rect(Math.round(x) + 0.5, -1, 0, height + 2);
  for (let y = origin[1] % pitch; y < height; y += pitch) pen.rect(-1, Math.round(y) + 0.5, width + 2, 0);
  pen.stroke();
}

/** @param {CanvasRenderingContext2D} pen @param {Corner} at @param {Corner[]} footprint @param {boolean} ringed */
function drawThing(pen, [x, y], footprint, ringed) {
  pen.beginPath();
  for (const corner of footprint) pen.lineTo(...corner);
  pen.closePath();
  pen.stroke();
  pen.globalAlpha = 0.18;
  pen.fill();
  pen.globalAlpha = 1;
  pen.beginPath();
  pen.arc(x, y, 3.5, 0, 2 * Math.PI);
  pen.fill();
  if (!ringed) return;
  pen.beginPath();
  pen.arc(x, y, 8, 0, 2 * Math.PI);
  pen.lineWidth = 2.5;
  pen.stroke();
  pen.lineWidth = 1;
}

/**
 * Above its thing, or else below. A name that would cover an earlier one either way is left out.
 * @param {CanvasRenderingContext2D} pen @param {{ entry: MapEntry, at: Corner }[]} things
 */
function drawNames(pen, things) {
  /** @type {{ x: number, y: number, half: number }[]} */
  const taken = [];
  pen.textAlign = "center";
  for (const { entry, at } of things.slice(0, MOST_NAMES)) {
    const name = entry.label.length > 24 ? `${entry.label.slice(0, 23)}…` : entry.label;
    const [x, half] = [at[0], pen.measureText(name).width / 2 + 3];
    const beside = taken.filter((other) => Math.abs(other.x - x) < other.half + half);
    const y = [at[1] - 12, at[1] + 20].find((line) => beside.every((other) => Math.abs(other.y - line) >= LINE_HEIGHT));
    if (y === undefined) continue;
    taken.push({ x, y, half });
    pen.strokeText(name, x, y);
    pen.fillText(name, x, y);
  }
}
