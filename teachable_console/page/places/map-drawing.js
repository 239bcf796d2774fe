// Paints the object map: a grid, surfaces, the rooms, the camera, homes, things, and the names that there is room for.

/** @typedef {Omit<Places, "no_map"> & { wanted: MapEntry[], marked: MapEntry[] }} MapContent */
/** @typedef {{ name: string, at: Corner }} Name */
/** @typedef {(x: number, y: number) => Corner} ToScreen */

const SMALLEST_CELL = 50; // Pixels.
const MOST_NAMES = 200;
const LINE_HEIGHT = 15;
const DOT = 7; // The room that it needs, from its middle.
const SIDES = [
  [0, -1],
  [0, 1],
  [1, 0],
  [-1, 0],
];

/** @param {HTMLCanvasElement} canvas @param {MapContent} content @param {{ x: number, y: number, scale: number }} view */
export function drawMap(canvas, { entries, marked, misplaced, homes, contexts, surfaces, robot }, view) {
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
  for (const { name, outline } of surfaces) {
    const corners = outline.map(([x, y]) => toScreen(x, y));
    pen.globalAlpha = 0.12;
    pen.fill(new Path2D(`M${corners.join("L")}z`));
    pen.globalAlpha = 1;
    pen.fillText(name, ...corners.reduce((lowest, corner) => (corner[1] > lowest[1] ? corner : lowest)));
  }

  const [wantedIds, misplacedIds] = [marked, misplaced].map((some) => new Set(some.map((entry) => entry.id)));
  const importance = (/** @type {MapEntry} */ entry) =>
    2 * Number(wantedIds.has(entry.id)) + Number(misplacedIds.has(entry.id));
  const visible = entries
    .map((entry) => ({ entry, at: toScreen(...entry.at) }))
    .filter(({ at: [x, y] }) => x > -100 && x < width + 100 && y > -100 && y < height + 100)
    .sort((one, other) => importance(other.entry) - importance(one.entry));
  const spots = homes.flatMap(({ label, at }) => (at ? [{ name: `Home of ${label}`, at: toScreen(...at) }] : []));
  pen.strokeStyle = text;
  for (const { at } of spots) drawHome(pen, at);
  pen.fillStyle = text;
  if (robot) drawCamera(pen, toScreen(...robot[0]), toScreen(...robot[1]));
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
  const things = visible.map(({ entry, at }) => ({ name: entry.label, at }));
  const rooms = roomNames(contexts, visible);
  const written = drawNames(pen, [...things, ...spots], rooms);
  canvas.textContent = written.join(", "); // For a screen reader.
}

/**
 * Each name that a person gave a place stands above the things of that place.
 * @param {ContextInfo[]} contexts @param {{ entry: MapEntry, at: Corner }[]} things @returns {Name[]}
 */
function roomNames(contexts, things) {
  /** @param {number} id @returns {string} */
  function nameOf(id) {
    const context = contexts.find((each) => each.id === id);
    return context ? (context.named ? context.name : nameOf(context.parent_id)) : "";
  }
  const names = things.map(({ entry }) => nameOf(entry.context_id));
  return [...new Set(names)].filter(Boolean).map((name) => {
    const own = things.filter((_, index) => names[index] === name).map(({ at }) => at);
    const top = own.reduce((least, [, y]) => Math.min(least, y), Infinity);
    return { name, at: [own.reduce((sum, [x]) => sum + x, 0) / own.length, Math.max(top - 2 * LINE_HEIGHT, 50)] };
  });
}

/** @param {CanvasRenderingContext2D} pen @param {Corner} at */
function drawHome(pen, [x, y]) {
  pen.stroke(new Path2D(`M${x - 7},${y + 7}v-9l7,-7l7,7v9z`));
}

/** An arrowhead. @param {CanvasRenderingContext2D} pen @param {Corner} at @param {Corner} towards */
function drawCamera(pen, [x, y], towards) {
  pen.save();
  pen.translate(x, y);
  pen.rotate(Math.atan2(towards[1] - y, towards[0] - x));
  pen.fill(new Path2D("M11,0L-7,8L-3,0L-7,-8z"));
  pen.restore();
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
 * Beside its dot. A name that would cover a dot or an earlier name on every side is left out.
 * @param {CanvasRenderingContext2D} pen @param {Name[]} things @param {Name[]} rooms
 */
function drawNames(pen, things, rooms) {
  const taken = things.map(({ at: [x, y] }) => ({ x, y, half: DOT, halfHeight: DOT }));
  const named = [...rooms, ...things.filter(({ name }) => name).slice(0, MOST_NAMES)];
  const font = pen.font;
  Object.assign(pen, { textAlign: "center", textBaseline: "middle" });
  return named.flatMap(({ name, at }, index) => {
    pen.font = index < rooms.length ? font.replace("12px", "600 15px") : font;
    const text = name.length > 24 ? `${name.slice(0, 23)}…` : name;
    const [half, halfHeight] = [pen.measureText(text).width / 2 + 2, LINE_HEIGHT / 2];
    const free = SIDES.map(([right, down]) => ({
      x: at[0] + right * (half + DOT + 2),
      y: at[1] + down * (halfHeight + DOT + 2),
    })).find(({ x, y }) =>
      taken.every((o) => Math.abs(o.x - x) > o.half + half || Math.abs(o.y - y) > o.halfHeight + halfHeight),
    );
    if (!free) return [];
    taken.push({ ...free, half, halfHeight });
    pen.strokeText(text, free.x, free.y);
    pen.fillText(text, free.x, free.y);
    return text;
  });
}
