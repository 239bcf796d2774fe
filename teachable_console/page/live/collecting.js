// The progress of a lesson from all sides.

import { call } from "../shell/api.js";
import { pushed } from "../shell/state.js";
import { button } from "../widgets/controls.js";
import { h, setText } from "../widgets/dom.js";
import { counted } from "../widgets/format.js";
import { toastError } from "../widgets/toast.js";
import { highlighted } from "./objects.js";

/** @param {boolean} store */
const stopCollecting = (store) => call("stop_collecting", { store }).catch(toastError);

export function collectingPanel() {
  const [title, kept, hint] = [h("h2"), h("p", { class: "count" }), h("p", { role: "status" })];
  const progress = h("progress", { "aria-label": "Time used" });
  const element = h(
    "div",
    { class: "stack" },
    title,
    h("p", { class: "muted" }, "Turn it slowly in front of the camera, or move the camera round it."),
    progress,
    kept,
    h(
      "div",
      { class: "row" },
      button("check", "Finish", () => stopCollecting(true), "primary"),
      button("", "Cancel", () => stopCollecting(false)),
    ),
    hint,
  );
  pushed.collecting.watch((state) => {
    element.hidden = !state;
    highlighted.set(state?.object_id ?? 0);
    if (!state) return;
    progress.value = state.progress;
    setText(title, `Teaching “${state.label}” from all sides`);
    setText(kept, `${counted(state.kept, "view")} kept`);
    setText(hint, state.hint);
  });
  return element;
}
