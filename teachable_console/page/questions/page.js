// Questions: what the robot keeps seeing and does not know, most useful first.

import { call, messageOf, oneAtATime, sightingPicture } from "../shell/api.js";
import { address } from "../shell/router.js";
import { currentPage, pushed } from "../shell/state.js";
import { emptyState, linkButton, warning } from "../widgets/controls.js";
import { fill, h, keyedList, setText } from "../widgets/dom.js";
import { counted } from "../widgets/format.js";
import { questionCard } from "./card.js";

const PAUSE_MS = 500; // Between two turns at bringing the questions up to date, which takes the robot's time.

/** @returns {Page} */
export function questionsPage() {
  const [problem, current] = [h("div"), h("div", {}, h("p", { class: "muted" }, "Looking through the sightings…"))];
  const waiting = h("ul", { class: "grid tiles" });
  const upNext = h("div", { class: "stack", hidden: true }, h("h2", {}, "Up next"), waiting);
  /** @type {Question[]} */
  let questions = [];
  /** It stays until the user is done with it. @type {ReturnType<typeof questionCard> | undefined} */
  let card;

  /** @param {Question} question */
  const isOpen = (question) => question.sightings.some((id) => card?.sightings.includes(id));

  function next() {
    card = undefined;
    load();
  }

  /** @param {Question | undefined} question */
  function open(question) {
    card = question && questionCard(question, next);
    const text = "Things that the robot keeps seeing and cannot name will appear here, also while you are away.";
    fill(current, card?.element ?? emptyState("check", "No questions", text, linkButton(address("live"), "Open Live")));
    if (!matchMedia("(pointer: coarse)").matches) card?.input.focus();
    drawWaiting();
  }

  /** @param {Question} first */
  function tile(first) {
    let latest = first;
    const count = h("span", { class: "badge" });
    const picture = h("img", { src: sightingPicture(first.sightings[0]), alt: "" });
    const choose = h("button", { class: "tile", onclick: () => open(latest) }, picture, count);
    /** @param {Question} question */
    const update = (question) => {
      latest = question;
      setText(count, `${question.sightings.length}×`);
      choose.ariaLabel = `Open the question about ${counted(question.sightings.length, "sighting")}`;
    };
    return { element: h("li", {}, choose), update };
  }
  const showWaiting = keyedList(waiting, (question) => question.sightings[0], tile);

  function drawWaiting() {
    const others = questions.filter((question) => !isOpen(question));
    upNext.hidden = others.length === 0;
    showWaiting(others);
  }

  /** @type {() => Promise<void>} */
  const load = oneAtATime(async () => {
    try {
      const asked = card;
      const reply = await call("questions", { showing: card?.sightings ?? [] });
      if (card !== asked) return loadIfOpen();
      questions = reply.questions;
      fill(problem);
      if (card) card.update(reply.showing);
      else open(questions[0]);
      drawWaiting();
      if (!reply.up_to_date) setTimeout(loadIfOpen, PAUSE_MS);
    } catch (error) {
      fill(problem, warning(messageOf(error)));
    }
  });
  function loadIfOpen() {
    if (currentPage.value === "questions") load();
  }
  for (const source of [pushed.lessons, pushed.sightings]) source.watch(loadIfOpen);

  const heading = h(
    "div",
    {},
    h("h1", {}, "Questions"),
    h("p", { class: "muted" }, "What the robot keeps seeing and is not sure of, most useful first."),
  );
  return {
    element: h("section", { class: "sheet stack" }, h("header", {}, heading), problem, current, upNext),
    enter: next,
  };
}
