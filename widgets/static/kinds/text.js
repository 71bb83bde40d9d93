// Free text. Each vote is shown with the words in which it differs from the consensus.
import { answerList, answersHeading, distinctAnswers, taskContent } from "../drawing/answers.js";
import { commonRun } from "../drawing/differences.js";
import { typedAnswer } from "../drawing/typing.js";
import { h } from "../parts/dom.js";

const WORDS = new Intl.Segmenter(undefined, { granularity: "word" });

export default function draw(app, task, decide) {
  const rows = app.unlessSame([draw, task], () =>
    distinctAnswers(task, String).map((row) => ({
      ...row,
      drawn: h("span.cp-prose", { dir: "auto" }, difference(row.answer, task.label ?? row.answer)),
    })),
  );
  return [
    taskContent(app, task),
    answersHeading(app, "Texts"),
    answerList(app, task, decide, rows),
    typedAnswer(app, task, decide, "textarea", "Another text"),
  ];
}

const wordsOf = (text) =>
  [...WORDS.segment(text)]
    .filter(({ segment, isWordLike }) => isWordLike || /[\p{S}%&#@]/u.test(segment))
    .map(({ segment, index }) => ({
      key: segment.normalize("NFKC").toLowerCase().replaceAll("’", "'"),
      start: index,
      end: index + segment.length,
    }));

/** The text as it was typed. Words that the consensus lacks are marked, and those left out are struck through. */
function difference(text, consensus) {
  const [own, agreed] = [wordsOf(text), wordsOf(consensus)];
  const same = commonRun(...[own, agreed].map((words) => words.map(({ key }) => key)));
  const parts = [];
  let [shown, i, j] = [0, 0, 0];
  for (const [nextI, nextJ] of [...same, [own.length, agreed.length]]) {
    if (i < nextI) {
      const [start, end] = [own[i].start, own[nextI - 1].end];
      parts.push(text.slice(shown, start), h("mark.cp-differs", text.slice(start, end)));
      shown = end;
    }
    // A word or two that were taken for others need no striking through.
    if (nextJ - j > (i < nextI ? nextI - i + 2 : 0)) {
      const at = i < nextI ? shown : (own[i]?.start ?? own[i - 1]?.end ?? 0);
      parts.push(text.slice(shown, at), h("del", consensus.slice(agreed[j].start, agreed[nextJ - 1].end)));
      shown = at;
    }
    [i, j] = [nextI + 1, nextJ + 1];
  }
  return [...parts, text.slice(shown)];
}
