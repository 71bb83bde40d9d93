// Stretches of a text: [start, end, class]. Offsets count code points.
import { allRegions, regionLayers } from "../drawing/layers.js";
import { h } from "../parts/dom.js";

export default function draw(app, task, decide) {
  const text = task.content.find((each) => "text" in each)?.text;
  const letters = [...(text ?? "")];
  const end = Math.max(1, ...allRegions(task).map((span) => span[1]));
  const spans = { noun: "span", place: ([from, to]) => `${from} to ${to}` };
  if (letters.length >= end) {
    const props = { dir: "auto", tabindex: 0, onscroll: scrollTogether };
    const inText = (marks, isConsensus) => h("p.cp-marked", props, markedText(letters, marks, isConsensus));
    return regionLayers(app, task, decide, { ...spans, draw: inText });
  }
  const why = text ? "The text is too long to show with its spans" : "There is no text to show";
  const notice = h("p.cp-hint", `${why}, so the spans are drawn by offset, from 0 to ${end}.`);
  return regionLayers(app, task, decide, { ...spans, notice, draw: (marks) => track(marks, end) });
}

/** Long texts scroll as one, led by the copy in hand, so that the same passage stays in view in all. */
function scrollTogether({ target }) {
  if (!target.matches(":hover, :focus-within")) return;
  const room = (text) => text.scrollHeight - text.clientHeight;
  for (const other of target.closest(".cp-layers").querySelectorAll(".cp-marked")) {
    if (other !== target) other.scrollTop = (target.scrollTop / room(target)) * room(other);
  }
}

/** The text, cut at every edge. A piece is wrapped once for each span that covers it, so spans may nest and cross. */
function markedText(letters, marks, isConsensus) {
  const cuts = new Set([0, letters.length, ...marks.flatMap(({ region }) => region.slice(0, 2))]);
  const edges = [...cuts].sort((a, b) => a - b);
  const length = ({ region }) => region[1] - region[0];
  const shortestFirst = marks.toSorted((a, b) => length(a) - length(b));
  return edges.slice(1).map((end, at) => {
    const covering = shortestFirst.filter(({ region }) => region[0] <= edges[at] && end <= region[1]);
    const wrap = (inner, { region, kept, name, sure, props }) => {
      const last = region[1] === end;
      const tag = last && kept && h("small", `${name} ${sure}`.trim());
      return h("mark.cp-span", { ...props, tabindex: isConsensus && last ? 0 : null }, inner, tag);
    };
    return covering.reduce(wrap, letters.slice(edges[at], end).join(""));
  });
}

function track(marks, end) {
  const across = (offset) => `${(100 * offset) / end}%`;
  const bar = ({ region: [from, to], props }) =>
    h("rect.cp-region", {
      x: across(from),
      width: across(to - from),
      y: 3,
      height: 16,
      rx: 2,
      tabindex: -1,
      ...props,
    });
  return h(
    "svg.cp-offsets",
    { width: "100%", height: 22, tabindex: 0, role: "group", "aria-label": "Spans" },
    marks.map(bar),
  );
}
