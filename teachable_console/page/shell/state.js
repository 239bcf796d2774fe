// What all pages share. Most of it is pushed by the server, which keeps every browser in step.

/** @template T */
export class Watched {
  /** @type {((value: T) => void)[]} */
  #watchers = [];

  /** @param {T} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    this.value = value;
    for (const watcher of this.#watchers) watcher(value);
  }

  /** Calls `watcher` now, and after each `set`. @param {(value: T) => void} watcher */
  watch(watcher) {
    this.#watchers.push(watcher);
    watcher(this.value);
  }
}

export const pushed = {
  /** Changes whenever the lessons do. */
  lessons: new Watched(0),
  /** Changes whenever a sighting is added or dropped. */
  sightings: new Watched(0),
  context: new Watched(/** @type {CurrentContext | null} */ (null)),
  health: new Watched(/** @type {Health} */ ({ parts: [], no_picture: "", no_objects: "" })),
  codebook: new Watched(/** @type {CodebookGrowth} */ ({ versions: 0, cues: {}, history: [] })),
  /** Whether the pretrained models are on. */
  models: new Watched(false),
  cameras: new Watched(/** @type {{ names: string[], shown: string }} */ ({ names: [], shown: "" })),
  playback: new Watched(/** @type {Playback | null} */ (null)),
  collecting: new Watched(/** @type {Collecting | null} */ (null)),
};

export const connection = new Watched(/** @type {"opening" | "open" | "lost" | "refused"} */ ("opening"));
export const currentPage = new Watched("");
