// Health: what is wrong and what to do about it, and how each part is doing.

import { connection, currentPage, pushed } from "../shell/state.js";
import { fill, h, keyedList, setText } from "../widgets/dom.js";
import { icon } from "../widgets/icons.js";
import { codebookCard } from "./codebook.js";

/** @returns {Page} */
export function healthPage() {
  const summary = h("div", { class: "card summary", role: "status" });
  const parts = h("div", { class: "parts" });
  const showParts = keyedList(parts, (part) => part.name, partCard);
  let said = "";

  function draw() {
    if (currentPage.value !== "health") return;
    const [isWell, title, text] = verdict(pushed.health.value);
    if (said !== title + text) {
      summary.dataset.well = `${isWell}`;
      fill(summary, icon(isWell ? "check" : "warning"), h("div", {}, h("h2", {}, title), h("p", {}, text)));
    }
    said = title + text;
    showParts(connection.value === "open" ? pushed.health.value.parts : []);
  }
  for (const source of [pushed.health, connection]) source.watch(draw);

  return {
    element: h(
      "section",
      { class: "sheet stack" },
      h("header", {}, h("h1", {}, "Health")),
      summary,
      codebookCard(),
      parts,
    ),
    enter: draw,
  };
}

/** @param {Health} health @returns {[isWell: boolean, title: string, text: string]} */
function verdict({ parts, no_picture, no_objects }) {
  if (connection.value !== "open") {
    return [
      false,
      "No connection",
      "Check that the console is still running, and that this device is on the robot’s network.",
    ];
  }
  if (no_picture) return [false, "No picture", no_picture];
  if (no_objects) return [false, "No object is found", no_objects];
  const troubled = parts.find((part) => part.problem);
  if (troubled) return [false, `${troubled.name} has a problem`, troubled.problem];
  if (parts.length === 0) return [false, "Starting", "No part has reported yet."];
  return [true, "Everything works", "No part reports a problem."];
}

/** @param {Part} first */
function partCard(first) {
  const [status, problem, facts] = [h("span", { class: "badge" }), h("p"), h("dl", { class: "facts" })];
  const element = h("div", { class: "card stack" }, h("header", {}, h("h2", {}, first.name), status), problem, facts);
  /** @param {Part} part */
  const update = (part) => {
    status.classList.toggle("well", !part.problem);
    setText(status, part.problem ? "Problem" : "OK");
    setText(problem, part.problem);
    const known = Object.entries(part.facts).filter(([, value]) => value);
    fill(facts, ...known.flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
  };
  return { element, update };
}
