// The agreement panel, and the matrix of pairs that the workers panel shows too.
import { h } from "../parts/dom.js";
import { heatMap, intervalRows } from "../parts/charts.js";
import { capital, count, fixed, known, percent, plural, shortNames } from "../parts/format.js";
import { card, cardWith, columns, empty, meter, segments, stack, table } from "../parts/elements.js";

const FEW_TASKS = 3; // a pair with fewer in common gets no colour

export function agreementPanel(app) {
  const { overall, by_class, n_classes, pairs, models } = app.views.body;
  const notes = [...new Set(overall.map((row) => row.note).filter(Boolean))].map((note) => {
    const titles = overall.filter((row) => row.note === note).map((row) => row.title);
    return h("p.cp-note", `${capital(titles.join(", "))}: ${note}.`);
  });
  const rows = overall.map((row) => ({ ...row, title: capital(row.title) }));
  const { regions } = app.views.overview.traits;
  const meaning = regions
    ? "1 is full agreement. Two empty votes agree fully, so the second figure leaves out the tasks on which nobody marked anything."
    : rows.length > 1
      ? "Raw agreement is the share of pairs of votes that match. The others put chance at 0."
      : "1 is full agreement.";
  const [perClass, measure] = regions
    ? ["The F1 of each class's regions, where either of two workers marked one.", "Pairwise F1"]
    : ["Each class against the rest.", "Alpha"];
  const lowest = n_classes > by_class.length ? ` The lowest ${by_class.length} of ${count(n_classes)}.` : "";
  return columns(
    stack(
      card(
        "Overall agreement",
        models.length ? `Among people alone. ${meaning}` : meaning,
        intervalRows("Overall agreement", app.width.column, rows, "Value, with its 95% interval"),
        notes,
      ),
      by_class.length > 0 &&
        card(
          "By class",
          `${perClass} A low one may need a clearer guideline.${lowest}`,
          intervalRows("Agreement by class", app.width.column, by_class, `${measure}, with its 95% interval`),
        ),
    ),
    stack(pairsCard(app, pairs), models.length > 0 && modelsCard(app, models)),
  );
}

function modelsCard(app, models) {
  const heads = ["Model", ...["With people", "With other models"].map((text) => ({ text, number: true }))];
  const cells = (model) => [model.name, meter(model.people), meter(model.models)];
  const compared = !app.views.overview.traits.numeric;
  return card(
    "Models",
    compared && "Models that agree more with each other than with people may share their mistakes.",
    compared && table(heads, models.map(cells), { "data-table": "models" }),
    models.map(({ name, verdict }) => verdict && h("p.cp-hint", h("strong", `${name}. `), verdict)),
  );
}

/** With `choose`, a click on a cell opens its row's worker. */
export function pairsCard(app, { workers, n_workers, cells }, choose) {
  const { numeric, graded, score } = app.views.overview.traits;
  const switchable = !graded && !numeric;
  const kappa = numeric || (switchable && app.ui.pairMeasure === "kappa");
  const found = new Map(
    cells.flatMap((cell) => [
      [`${cell[0]} ${cell[1]}`, cell],
      [`${cell[1]} ${cell[0]}`, cell],
    ]),
  );
  const cell = (row, at) => {
    const pair = found.get(`${row} ${at}`);
    if (!pair)
      return { tip: row === at ? workers[row] : `${workers[row]}\n${workers[at]}\nno task in common` };
    const [, , tasks, same, chance] = pair;
    const figures = [
      !numeric && `${graded ? score : "agree on"} ${percent(same)}`,
      known(chance) && `kappa ${fixed(chance)}`,
    ];
    const tip = `${workers[row]} and ${workers[at]}\n${figures.filter(Boolean).join(", ")}\n${plural(tasks, "task")} in common`;
    const onclick = choose && (() => choose({ name: workers[row] }));
    return {
      share: tasks < FEW_TASKS ? null : kappa ? chance : same,
      text: kappa ? fixed(chance) : percent(same),
      tip,
      onclick,
    };
  };
  const measure = graded
    ? `The ${score} of one worker's answers, taking the other's as right.`
    : kappa
      ? "Cohen's kappa: agreement beyond chance."
      : "How often two give the same answer.";
  const busiest = n_workers > workers.length ? ` The ${workers.length} busiest of ${count(n_workers)}.` : "";
  return cardWith(
    "Agreement by pair",
    measure + busiest,
    switchable &&
      segments(
        "Measure",
        [
          ["raw", "Raw"],
          ["kappa", "Kappa"],
        ],
        kappa ? "kappa" : "raw",
        (pairMeasure) => app.set({ pairMeasure }),
      ),
    cells.length
      ? heatMap({
          label: "Agreement by pair",
          width: app.width.column,
          names: shortNames(workers),
          cell,
          largest: 44,
          ends: kappa ? ["0 or less", "1"] : undefined,
        })
      : empty("No two of these workers share a task."),
  );
}
