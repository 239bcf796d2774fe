// Live: point at a thing in the camera's picture, and name it.

import { call } from "../shell/api.js";
import { reported } from "../shell/lessons.js";
import { address } from "../shell/router.js";
import { pushed } from "../shell/state.js";
import { emptyState, linkButton, unlessBusy } from "../widgets/controls.js";
import { fill, h } from "../widgets/dom.js";
import { closeToast, toastError } from "../widgets/toast.js";
import { collectingPanel } from "./collecting.js";
import { inSightPanel } from "./in-sight.js";
import { namingPanel } from "./naming.js";
import { objects } from "./objects.js";
import { held, shown, want } from "./pictures.js";
import { cameraBar, playbackBar, playbackKeys } from "./playback.js";
import { listenForPointing } from "./pointing.js";
import { searchPanel } from "./search.js";
import { stage } from "./stage.js";

/** @returns {Page} */
export function livePage() {
  const picture = stage();
  const naming = h("div");
  /** Counts choices, so that the reply to an abandoned one is dropped. */
  let choice = 0;

  /** @param {Target} target @returns {Promise<Picked>} */
  const pick = (target) => call("pick", { picture_id: shown.value?.id, ...target });

  /** @param {Target} target */
  function choose(target) {
    const current = ++choice;
    held.set(true);
    closeToast();
    picture.mark(null);
    const picking = pick(target).then(
      (picked) => {
        if (current === choice) picture.mark(picked.outline);
        return picked;
      },
      (error) => {
        if (current !== choice) return undefined;
        toastError(error);
        release();
        return undefined;
      },
    );
    const panel = namingPanel(picking, () => current === choice && release());
    fill(naming, panel.element);
    arrange();
    panel.focus();
  }

  const confirm = unlessBusy((/** @type {number} */ id, /** @type {string} */ label) =>
    reported(pick({ object_id: id }).then((picked) => call("teach", { pick_id: picked.id, label, offered: true }))),
  );

  function release() {
    choice++;
    if (naming.contains(document.activeElement)) picture.element.focus({ preventScroll: true });
    picture.mark(null);
    fill(naming);
    arrange();
    held.set(false);
  }

  function arrange() {
    inSight.hidden = naming.hasChildNodes() || pushed.collecting.value !== null;
  }

  const search = searchPanel();
  const inSight = inSightPanel((id) => choose({ object_id: id }), confirm, search.element);
  pushed.collecting.watch(arrange);
  listenForPointing(picture, {
    begin: () => held.set(true),
    choose,
    abandon: () => naming.hasChildNodes() || release(),
  });

  const holding = h("span", { class: "holding" }, "Held still");
  held.watch((isHeld) => {
    holding.hidden = !isHeld;
  });

  /** @type {Record<string, () => void>} */
  const keys = {
    ...playbackKeys,
    "/": () => search.input.focus(),
    Escape: release,
  };
  for (let number = 1; number <= 9; number++) {
    keys[number] = () => {
      const item = objects.value.find((each) => each.number === number);
      if (item) choose({ object_id: item.id });
    };
  }

  const element = h(
    "section",
    { class: "live" },
    h("h1", { class: "unseen" }, "Live"),
    h(
      "div",
      { class: "viewer" },
      h("div", { class: "stage" }, picture.element, holding, noPicture()),
      playbackBar(),
      cameraBar(),
    ),
    h("aside", { class: "panel" }, naming, collectingPanel(), inSight),
  );
  return {
    element,
    keys,
    enter: () => want(true),
    leave() {
      release();
      want(false);
    },
  };
}

/** Covers the stage while no picture comes, and says why. */
function noPicture() {
  const element = h("div", { class: "no-picture" });
  let said = "";
  function update() {
    const cause = pushed.health.value.no_picture;
    element.hidden = held.value || (shown.value !== null && !cause);
    if (element.hasChildNodes() && cause === said) return;
    said = cause;
    fill(
      element,
      cause
        ? emptyState("warning", "No picture", cause, linkButton(address("health"), "Open Health"))
        : emptyState("live", "Waiting for the camera", "The first start can take a minute."),
    );
  }
  for (const source of [shown, held, pushed.health]) source.watch(update);
  return element;
}
