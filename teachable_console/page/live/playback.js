// Pause and step, for a recording or the simulated camera; and the choice among a robot's cameras.

import { call } from "../shell/api.js";
import { pushed } from "../shell/state.js";
import { button, iconButton } from "../widgets/controls.js";
import { fill, h, setText } from "../widgets/dom.js";
import { icon } from "../widgets/icons.js";
import { toastError } from "../widgets/toast.js";

/** @param {string} name @param {object} [fields] */
const order = (name, fields) => pushed.playback.value && call(name, fields).catch(toastError);

export const playbackKeys = {
  " ": () => order("pause", { paused: !pushed.playback.value?.paused }),
  ".": () => order("step"),
  n: () => pushed.playback.value?.has_rooms && order("next_room"),
};

export function playbackBar() {
  const toggle = iconButton("pause", "Pause", playbackKeys[" "]);
  const source = h("span", { class: "clipped" });
  const nextRoom = button("next", "Next room", playbackKeys.n, "quiet");
  const step = iconButton("step", "Next frame", playbackKeys["."]);
  const element = h(
    "div",
    { class: "playback", role: "group", "aria-label": "Playback" },
    toggle,
    step,
    source,
    nextRoom,
  );
  pushed.playback.watch((state) => {
    element.hidden = !state;
    if (!state) return;
    const action = state.paused ? "Play" : "Pause";
    if (toggle.title !== action) fill(toggle, icon(action.toLowerCase()));
    toggle.title = toggle.ariaLabel = action;
    nextRoom.hidden = !state.has_rooms;
    setText(source, state.source);
  });
  return element;
}

export function cameraBar() {
  const element = h("div", { class: "playback", role: "group", "aria-label": "Camera" });
  pushed.cameras.watch(({ names, shown }) => {
    element.hidden = names.length < 2;
    const buttons = names.map((name) => {
      const one = button(
        "live",
        name || "camera",
        () => call("choose_camera", { name }).catch(toastError),
        name === shown ? "primary" : "quiet",
      );
      one.ariaPressed = String(name === shown);
      return one;
    });
    fill(element, ...buttons);
  });
  return element;
}
