// One worker's record: their figures, their confusion matrix, and where they disagree.
import { h } from "./dom.js";
import { chart, extent, linear, mark } from "./axes.js";
import { heatMap } from "./charts.js";
import { capital, count, figure, known, percent, plural, words, workerName } from "./format.js";
import { badge, button, card, cardWith, cut, empty, stat, table, taskLink } from "./parts.js";

const FIGURE_TITLES = {
  n_votes: "Votes",
  n_gold: "Gold tasks",
  gold_accuracy: "On gold",
  median_seconds: "Seconds",
};
const SHARES = [
  "accuracy",
  "gold_accuracy",
  "precision",
  "recall",
  "competence",
  "miss_rate",
  "wrong_class",
  "loose_edges",
];

export function describeFigure(key, kind) {
  const title =
    key === "accuracy" && (kind === "spans" || kind === "boxes") ? "F1" : (FIGURE_TITLES[key] ?? words(key));
  return { title, format: SHARES.includes(key) ? percent : figure };
}

export function flagBadge(app, flag) {
  return flag && badge(flag, flag === "excluded" ? "off" : flag === app.views.body.too_few ? "" : "warn");
}

export function recordCard(app) {
  const { detail, overview } = app.views;
  if (detail.missing) return card(cut(detail.name), null, empty(detail.missing));
  const { name, flag, figures, habit } = detail;
  const excluded = flag === "excluded";
  const toggle = () => app.send("exclude", { name, excluded: !excluded });
  const stats = Object.entries({ n_votes: detail.n_votes, ...figures })
    .filter(([key, value]) => !["accuracy_low", "accuracy_high"].includes(key) && (key !== "n_gold" || value))
    .map(([key, value]) => {
      const { title, format } = describeFigure(key, overview.kind);
      return stat(
        title,
        format(value),
        key === "accuracy" && `${percent(figures.accuracy_low)} to ${percent(figures.accuracy_high)}`,
        key,
      );
    });
  return cardWith(
    h("span.cp-pair", cut(workerName(name)), flagBadge(app, flag)),
    habit && `Commonest mistake: ${habit}.`,
    app.live && button(excluded ? "Include again" : "Exclude", toggle, { key: name }),
    h("div.cp-stats", { "data-record": name }, stats),
    excluded && empty(`These votes are left out of the fit${overview.control && ` of ${overview.control}`}.`),
    detail.confusion && confusionMatrix(app.width.column, detail.confusion),
    detail.points && answersChart(app.width.column, detail.points),
    detail.disagreements && disagreementList(app, detail),
  );
}

function confusionMatrix(width, { classes, n_classes, counts, totals }) {
  const cell = (row, at) => {
    if (totals[row] < 0.05) return { tip: `True: ${classes[row]}\nmet no such task` };
    const share = counts[row][at] / totals[row];
    return {
      share,
      text: percent(share),
      tip: `True: ${classes[row]}\nAnswer: ${classes[at]}\n${percent(share)}: about ${count(counts[row][at])} of ${count(totals[row])}`,
    };
  };
  return [
    h(
      "h4",
      "Confusion matrix",
      n_classes > classes.length &&
        h("span.cp-hint", `their ${classes.length} commonest of ${count(n_classes)} classes`),
    ),
    heatMap({
      label: "Confusion matrix",
      width,
      names: classes,
      rowTitle: "True class",
      columnTitle: "Their answer",
      cell,
      largest: 44,
    }),
  ];
}

function answersChart(width, points) {
  const [low, high] = extent(points.flat());
  const frame = {
    label: "Answers against the consensus",
    width,
    height: 220,
    x: linear(low, high),
    y: linear(low, high),
  };
  return [
    h("h4", frame.label),
    chart({ ...frame, xTitle: "Consensus", yTitle: "Their answer" }, (x, y) => [
      h("line.cp-axis", { x1: x(low), y1: y(low), x2: x(high), y2: y(high) }),
      points.map(([label, answer]) =>
        h("circle.cp-dot", {
          cx: x(label),
          cy: y(answer),
          r: 3,
          ...mark(`Answer ${figure(answer)}\nconsensus ${figure(label)}`),
        }),
      ),
    ]),
  ];
}

function disagreementList(app, { disagreements: rows, n_disagreements: total }) {
  if (!total) return empty("They never differ from the consensus.");
  const regions = ["spans", "boxes"].includes(app.views.overview.kind);
  const first = app.views.overview.kind === "numbers" ? "widest" : "clearest";
  const row = ([task, answer, label, confidence]) => [
    taskLink(app, task),
    answer,
    label,
    known(confidence) ? percent(confidence) : "",
  ];
  return [
    h(
      "h4",
      capital(`disagrees on ${plural(total, "task")}`),
      h("span.cp-hint", total > rows.length ? `the ${rows.length} ${first}` : `${first} first`),
    ),
    table(
      ["Task", regions ? "Their regions" : "Their answer", "Consensus", { text: "Sure", number: true }],
      rows.map(row),
      { class: "cp-tall", "data-table": "disagreements" },
    ),
  ];
}
