// The answers to one task, each with its voters. A click on one makes it gold.
import { h } from "./dom.js";
import { chart, extent, linear, mark } from "./axes.js";
import { classColour, figure, known, percent, plural, shortNames, workerName } from "./format.js";
import { badge, button, cut, meter, select } from "./parts.js";

export function answerList(app, task, decide) {
  const { kind } = app.views.overview;
  const draw = { sets: setAnswers, paths: pathAnswers, numbers: numberAnswers }[kind] ?? classAnswers;
  return draw(app, task, decide);
}

const sameAnswer = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const answersHeading = (app, title) =>
  h("h4", title, app.live && h("span.cp-hint", "click the right one to make it gold"));

function voterChips(task, chosen) {
  const names = shortNames(task.votes.map((vote) => vote.worker));
  const chip = ({ worker, accuracy, answer }, at) =>
    chosen(answer) &&
    h(
      "span.cp-voter",
      { "data-tip": known(accuracy) ? `${worker}\naccuracy ${percent(accuracy)}` : worker },
      cut(workerName(names[at])),
      known(accuracy) && h("small", `${percent(accuracy)} right`),
    );
  return h("span.cp-voters", task.votes.map(chip));
}

function answerRow(app, task, decide, { answer, text, side, style }) {
  const best = sameAnswer(answer, task.label);
  const props = { class: best && "cp-best", style, "data-answer": text };
  return h(
    app.live ? "button.cp-answer" : "div.cp-answer",
    app.live ? { ...props, type: "button", onclick: (event) => decide(answer, event) } : props,
    h(
      "span.cp-row",
      h("strong.cp-wrap", text),
      h("span.cp-grow", best && (task.gold ? badge("gold", "gold") : badge("consensus", "accent"))),
      side,
    ),
    voterChips(task, (given) => sameAnswer(given, answer)),
  );
}

/** The consensus, then each distinct vote, the commonest first. */
function distinctAnswers(app, task, decide, describe) {
  const times = (answer) => task.votes.filter((vote) => sameAnswer(vote.answer, answer)).length;
  const given = task.votes.map((vote) => vote.answer).sort((a, b) => times(b) - times(a));
  const distinct = [task.label, ...given].filter(
    (answer, at, all) => answer !== null && all.findIndex((other) => sameAnswer(other, answer)) === at,
  );
  const row = (answer) =>
    answerRow(app, task, decide, {
      answer,
      text: describe(answer),
      side: times(answer) > 0 && h("span.cp-hint", plural(times(answer), "vote")),
    });
  return h("div.cp-answers", distinct.map(row));
}

function otherAnswer(app, label, options, choose) {
  const items = [["", `${label}…`], ...options.map((text, at) => [at, text])];
  return (
    app.live &&
    options.length > 0 &&
    h(
      "div",
      select(label, items, "", (at) => at !== "" && choose(Number(at))),
    )
  );
}

function classAnswers(app, task, decide) {
  const row = ([name, chance]) =>
    answerRow(app, task, decide, {
      answer: name,
      text: name,
      side: meter(chance),
      style: classColour(app.views.overview.classes, name),
    });
  return [
    answersHeading(app, task.probabilistic ? "Chance of each answer" : "Share of the votes"),
    h("div.cp-answers", task.classes.map(row)),
    otherAnswer(app, "Another class", task.others, (at) => decide(task.others[at])),
  ];
}

function pathAnswers(app, task, decide) {
  const describe = (path) => path.join(" › ");
  return [
    answersHeading(app, "Paths"),
    distinctAnswers(app, task, decide, describe),
    otherAnswer(app, "Another path", task.others.map(describe), (at) => decide(task.others[at])),
  ];
}

function setAnswers(app, task, decide) {
  const members = app.ui.members?.task === task.task ? app.ui.members.names : (task.label ?? []);
  const toggle = (name) =>
    app.set({
      members: {
        task: task.task,
        names: members.includes(name) ? members.filter((each) => each !== name) : [...members, name],
      },
    });
  const listed = [
    ...task.classes,
    ...members.filter((name) => !task.classes.some(([each]) => each === name)).map((name) => [name, null]),
  ];
  const member = ([name, chance]) =>
    h(
      "label.cp-row.cp-member",
      { style: classColour(app.views.overview.classes, name) },
      app.live &&
        h("input", { type: "checkbox", checked: members.includes(name), onchange: () => toggle(name) }),
      h("span.cp-grow.cp-cut", name),
      meter(chance),
    );
  return [
    answersHeading(app, "Sets"),
    distinctAnswers(app, task, decide, (names) => names.join(", ") || "none"),
    h(
      "h4",
      task.probabilistic ? "Chance of each class" : "Share of the votes",
      app.live && h("span.cp-hint", "or tick the right ones"),
    ),
    h("div", listed.map(member)),
    otherAnswer(app, "Another class", task.others, (at) => toggle(task.others[at])),
    app.live &&
      h(
        "div",
        button("Make the ticked set gold", (event) => decide(members, event)),
      ),
  ];
}

function numberAnswers(app, task, decide) {
  const onsubmit = (event) => {
    event.preventDefault();
    decide(event.target.elements.number.value);
  };
  const describe = (value) => String(Number(value.toPrecision(6)));
  return [
    task.votes.length > 0 && votesStrip(app.width.task, task),
    answersHeading(app, "Numbers"),
    h(
      "div.cp-inline",
      distinctAnswers(
        app,
        { ...task, votes: [...task.votes].sort((a, b) => a.answer - b.answer) },
        decide,
        describe,
      ),
    ),
    app.live &&
      h(
        "form.cp-row",
        { onsubmit },
        h("input", {
          type: "text",
          name: "number",
          placeholder: "Another number",
          "aria-label": "Another number",
        }),
        h("button.cp-button", "Make it gold"),
      ),
  ];
}

function votesStrip(width, { votes, label, spread }) {
  const x = linear(...extent([label - spread, label + spread, ...votes.map((vote) => vote.answer)], 0.1));
  const y = { ...linear(-1, votes.length), ticks: () => [] };
  return chart(
    {
      label: "Votes",
      width,
      height: 120,
      x,
      y,
      xTitle: "Each vote; the line is the consensus, the band its spread",
      yTitle: "",
    },
    (px, py, box) => [
      h("rect.cp-area", {
        x: px(label - spread),
        width: px(label + spread) - px(label - spread),
        y: box.top,
        height: box.bottom - box.top,
      }),
      h("path.cp-line.cp-prior", { d: `M${px(label)},${box.top}V${box.bottom}` }),
      votes.map(({ worker, answer }, at) =>
        h("circle.cp-dot", { cx: px(answer), cy: py(at), r: 5, ...mark(`${worker}\n${figure(answer)}`) }),
      ),
    ],
  );
}
