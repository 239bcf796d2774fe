// What the server sends, and what every page offers.

type Corner = [number, number];
type Bounds = [left: number, top: number, right: number, bottom: number];
type Target = { object_id: number } | { pixel: Corner } | { box: Bounds };
type Guess = { label: string; probability: number };
type Change = { id: number; description: string };
type Changes = { undo: Change | null; redo: Change | null };
/** What the robot calls a thing, and the stored views that gave it that name. */
type Named = { label: string; lessons: number[] };

type SeenObject = {
  id: number;
  label: string;
  guess: string;
  confidence: number;
  bounds: Bounds;
  outline: Corner[][];
};
type Picture = { id: number; width: number; height: number; objects: SeenObject[]; image: ImageBitmap };
type Picked = Named & {
  id: number;
  outline: Corner[][];
  picture: string;
  guesses: Guess[];
  truncated: boolean;
  followed: boolean;
};
type Outcome = { message: string; warnings: string[]; view_id: number; undo: Change | null; history?: Changes };
type Collecting = {
  label: string;
  object_id: number;
  progress: number;
  kept: number;
  hint: string;
};

type StoredView = [id: number, time: number, selfTaught: boolean];
type Thing = { label: string; views: StoredView[] };
type Review = { label: string; needs_another_side: boolean; confused_with: string[] };
type Question = Named & { sightings: number[]; ticked: number[]; guesses: Guess[] };

type CurrentContext = {
  state: "NO_INPUT" | "NOTHING_KNOWN" | "SETTLING" | "STABLE";
  id: number;
  probability: number;
  objects: string[];
  untaught: string[];
  because: string[];
  new_place: number;
  expected: string[];
  out_of_place: string[];
};
type ContextInfo = {
  id: number;
  name: string;
  named: boolean;
  parent_id: number;
  layer: number;
  scenes: number;
  suggestion: string;
  objects: string[];
  pictures: string[];
};
type Position = [number, number, number];
/** `at` and `footprint` are as seen from above, and `position` is in the robot's frame. */
type MapEntry = {
  id: number;
  label: string;
  position: Position;
  at: Corner;
  footprint: Corner[];
  in_sight: boolean;
  age: number | null;
  context_id: number;
  pictured: boolean;
};
type Misplaced = MapEntry & { belongs_in: number; home: Position | null };
type Home = { label: string; context_id: number; position: Position | null; at: Corner | null };
type Places = {
  contexts: ContextInfo[];
  entries: MapEntry[];
  misplaced: Misplaced[];
  homes: Home[];
  surfaces: { name: string; outline: Corner[] }[];
  robot: [at: Corner, lookingAt: Corner] | null;
  no_map: string;
};

type Part = { name: string; problem: string; facts: Record<string, string> };
type Health = { parts: Part[]; no_picture: string; no_objects: string };
type CodebookGrowth = { versions: number; cues: Record<string, number>; history: [number, number][] };
type Playback = { paused: boolean; source: string; has_rooms: boolean };

type Page = {
  element: HTMLElement;
  enter?(argument: string | undefined): void;
  leave?(): void;
  keys?: Record<string, () => void>;
};
