// The relations between a task's regions: the consensus on each pair, and what each annotator drew.
import { h } from "../parts/dom.js";
import { badge, cutName } from "../parts/elements.js";
import { percent, shortNames, workerName } from "../parts/format.js";
import { pointingAt } from "./pointing.js";

/** Arrows in words, for a pair whose first region stands on the left. */
const inWords = (arrows) =>
  arrows.map(({ sign, labels }) => `${sign} ${labels.join(", ")}`.trim()).join("; ") || "not related";

export function relationList({ relations }) {
  if (!relations?.length) return null;
  const row = ({ ends, arrows, confidence, votes }) => {
    const names = shortNames(votes.map(({ worker }) => worker));
    const chip = (vote, at) =>
      h("span.cp-voter", cutName(workerName(names[at])), h("small", inWords(vote.arrows)));
    return h(
      "div.cp-answer",
      { "data-relation": inWords(arrows), ...pointingAt(ends.map(({ region }) => region)) },
      h(
        "span.cp-row.cp-relation",
        h("strong.cp-wrap", h("bdi", ends[0].name)),
        badge(inWords(arrows), arrows.length ? "accent" : null),
        h("strong.cp-wrap.cp-grow", h("bdi", ends[1].name)),
        h("span.cp-hint", `${percent(confidence)} sure`),
      ),
      h("span.cp-voters", votes.map(chip)),
    );
  };
  return [
    h("h4", "Relations", h("span.cp-hint", "correct them in Label Studio")),
    h("div.cp-answers", relations.map(row)),
  ];
}
