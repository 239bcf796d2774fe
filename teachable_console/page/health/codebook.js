// How the codebook has grown.

import { pushed } from "../shell/state.js";
import { fill, h, svg } from "../widgets/dom.js";
import { counted, dateAndTime } from "../widgets/format.js";

const ABOUT = "The robot describes things with visual words, which it learns from what it sees and is taught.";

export function codebookCard() {
  const content = h("div", { class: "codebook" });
  pushed.codebook.watch(({ versions, cues, history }) => {
    if (history.length === 0)
      return fill(content, h("p", {}, "No words yet. They come with the first thing in sight."));
    const [time, words] = history[history.length - 1];
    const most = Math.max(...Object.values(cues));
    const bars = Object.entries(cues).flatMap(([cue, count]) => [
      h("dt", {}, cue),
      h("dd", {}, h("progress", { value: count, max: most, "aria-hidden": "true" }), `${count}`),
    ]);
    const changes = `${counted(versions, "version")} since the console started. The last came ${dateAndTime(time)}.`;
    fill(
      content,
      h(
        "div",
        { class: "stack" },
        h("p", { class: "count" }, counted(words, "word")),
        chart(history),
        h("small", {}, changes),
      ),
      h("dl", { class: "facts bars", "aria-label": "Words for each cue" }, ...bars),
    );
  });
  return h("div", { class: "card stack" }, h("h2", {}, "Codebook"), h("p", { class: "muted" }, ABOUT), content);
}

/** One step for each version, from none. @param {[number, number][]} history */
function chart(history) {
  const counts = history.map(([, words]) => words);
  const steps = `M0,0${counts.map((words) => `V${-words}h1`).join("")}`;
  const top = 1.05 * Math.max(...counts);
  const name = `Words in each version, from ${counts[0]} to ${counts[counts.length - 1]}`;
  return svg(
    "svg",
    {
      class: "chart",
      viewBox: `0 ${-top} ${counts.length} ${top}`,
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": name,
    },
    svg("path", { class: "area", d: `${steps}V0Z` }),
    svg("path", { class: "line", d: steps }),
  );
}
