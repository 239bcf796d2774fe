// Line icons on a grid of 24 × 24.

import { svg } from "./dom.js";

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";

/** @type {Record<string, string>} */
const PATHS = {
  live: "M5 6h9a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2V8a2 2 0 0 1 2-2zM16 10.5l5-3v9l-5-3",
  things: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
  questions: `${RING}M9.5 9.5a2.5 2.5 0 1 1 3.7 2.2c-.8.5-1.2 1-1.2 1.8M12 16.8v.1`,
  places: "M12 21c4-4 7-7 7-11a7 7 0 0 0-14 0c0 4 3 7 7 11zM12 8a2 2 0 1 0 0 4 2 2 0 0 0 0-4z",
  health: "M3 12h4l2.5-7 5 14 2.5-7h4",
  undo: "M8 5L4 9l4 4M4 9h10.5a5 5 0 0 1 0 10H10",
  redo: "M16 5l4 4-4 4M20 9H9.5a5 5 0 0 0 0 10H14",
  keyboard:
    "M4 6h16a1 1 0 0 1 1 1v10a1 1 0 0 1-1 1H4a1 1 0 0 1-1-1V7a1 1 0 0 1 1-1zM7 10h.1M12 10h.1M17 10h.1M8 14.5h8",
  contrast: `${RING}M12 3v18M12 8h6.5M12 12h8.5M12 16h6.5`,
  check: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6L6 18",
  pause: "M9 5v14M15 5v14",
  play: "M8 5l11 7-11 7z",
  step: "M6 6l9 6-9 6zM18 6v12",
  next: "M4 12h15M13 6l6 6-6 6",
  back: "M20 12H5M11 6l-6 6 6 6",
  turn: "M20 12a8 8 0 1 1-2.5-5.8M19 3v4.5h-4.5",
  ignore: `${RING}M5.7 5.7l12.6 12.6`,
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.5 15.5L20 20",
  download: "M12 4v11M7.5 10.5L12 15l4.5-4.5M5 20h14",
  upload: "M12 15V4M7.5 8.5L12 4l4.5 4.5M5 20h14",
  rename: "M4 20l1-4.5L16 4.5l3.5 3.5-11 11zM14 6.5l3.5 3.5",
  merge: "M4 6h3l5 6-5 6H4M12 12h8M17 9l3 3-3 3",
  delete: "M4.5 7h15M9.5 7V4h5v3M6.5 7l1 13h9l1-13",
  warning: "M12 4l9 16H3zM12 10v4.5M12 17.3v.1",
  home: "M4 11l8-7 8 7M6.5 9.5V20h11V9.5",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
};

/** @param {string} name */
export function icon(name) {
  return svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
}
