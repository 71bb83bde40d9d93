// The answers on each of a task's regions, such as its transcript: the consensus, and what each annotator gave.
import { h } from "../parts/dom.js";
import { badge, cutName } from "../parts/elements.js";
import { percent, shortNames, workerName } from "../parts/format.js";
import { pointingAt } from "./pointing.js";
import { difference } from "./words.js";

/** Gold that was just decided may lack some of the regions, until the refit. */
export function detailLists({ details, label }) {
  const agreed = new Set((label ?? []).map((region) => JSON.stringify(region)));
  return (details ?? []).map(({ control, by_word, rows }) => {
    const shown = rows.filter(({ region }) => agreed.has(JSON.stringify(region)));
    return (
      shown.length > 0 && [
        h("h4", h("bdi", control), h("span.cp-hint", "on each region; correct it in Label Studio")),
        h(
          "div.cp-answers",
          shown.map((row) => detail(row, by_word)),
        ),
      ]
    );
  });
}

function detail({ name, region, answer, confidence, votes }, byWord) {
  const names = shortNames(votes.map(({ worker }) => worker));
  const given = (vote, at) =>
    h(
      "span.cp-row",
      h("span.cp-voter", cutName(workerName(names[at]))),
      h("span.cp-prose.cp-wrap", { dir: "auto" }, byWord ? difference(vote.answer, answer) : vote.answer),
    );
  return h(
    "div.cp-answer",
    { "data-detail": answer, ...pointingAt([region]) },
    h(
      "span.cp-row",
      badge(name),
      h("strong.cp-prose.cp-wrap.cp-grow", { dir: "auto" }, answer),
      h("span.cp-hint", `${percent(confidence)} sure`),
    ),
    votes.map(given),
  );
}
