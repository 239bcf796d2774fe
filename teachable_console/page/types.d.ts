// What the server sends, and what every page offers.

type Corner = [number, number];
type Bounds = [left: number, top: number, right: number, bottom: number];
type Target = { object_id: number } | { pixel: Corner } | { box: Bounds };
type Guess = { label: string; probability: number };
type Change = { id: number; description: string };

type SeenObject = {
  id: number;
  label: string;
  guess: string;
  confidence: number;
  bounds: Bounds;
  outline: Corner[][];
};
type Picture = { id: number; width: number; height: number; objects: SeenObject[]; image: ImageBitmap };
type Picked = {
  id: number;
  outline: Corner[][];
  picture: string;
  label: string;
  guesses: Guess[];
  truncated: boolean;
  followed: boolean;
};
type Outcome = { message: string; warnings: string[]; view_id: number; undo: Change | null };
type Collecting = {
  label: string;
  object_id: number;
  progress: number;
  kept: number;
  hint: string;
};

type StoredView = [id: number, time: number];
type Thing = { label: string; views: StoredView[] };
type Review = { label: string; needs_another_side: boolean; confused_with: string[] };
type Question = { sightings: number[]; ticked: number[]; guesses: Guess[] };

type CurrentContext = {
  state: "NO_INPUT" | "NOTHING_KNOWN" | "SETTLING" | "STABLE";
  id: number;
  name: string;
  probability: number;
  ancestors: string[];
  objects: string[];
  expected: string[];
  out_of_place: string[];
};
type ContextInfo = {
  id: number;
  name: string;
  named: boolean;
  parent_id: number;
  scenes: number;
  objects: string[];
};
type MapEntry = {
  id: number;
  label: string;
  position: [number, number, number];
  footprint: Corner[];
  in_sight: boolean;
  age: number;
  context_id: number;
};
type Misplaced = MapEntry & { belongs_in: string; home: [number, number, number] | null };
type Places = { contexts: ContextInfo[]; entries: MapEntry[]; misplaced: Misplaced[]; no_map: string };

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
