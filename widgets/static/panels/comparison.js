// Methods side by side.
import { h } from "../parts/dom.js";
import { badge, button, cardWith, cutName, disclosure, meter, table, taskLink } from "../parts/elements.js";
import { feedback } from "../parts/feedback.js";
import { NOTHING, figure, known, plural } from "../parts/format.js";

export function comparisonCard(app) {
  const { detail, status } = app.views;
  const current = detail?.methods && detail;
  const compare = () => app.send("compare", {}, { show: ".cp-card:has([data-comparison])" });
  const run = button(detail ? "Compare again" : "Compare methods", compare, {
    disabled: "compare" in status.work,
    class: !current && "cp-primary",
    "data-comparison": "",
  });
  return cardWith(
    "Methods side by side",
    detail?.summary ??
      "Run every method that fits on these votes, each with the parameters that you gave it.",
    run,
    feedback(app, "compare"),
    current && [methodsTable(app, current), differencesTable(app, current)],
  );
}

function methodsTable(app, { methods, baseline }) {
  const { numeric } = app.views.overview.traits;
  const most = Math.max(...methods.map((method) => method.differs ?? 0)) || 1;
  const scored = methods.some((method) => known(method.gold));
  const heads = [
    "Method",
    `${numeric ? "Mean gap from" : "Labels that differ from"} ${baseline}`,
    ...(scored ? [{ text: numeric ? "Error on gold" : "Right on gold", number: true }] : []),
    { text: "Seconds", number: true },
    "Note",
  ];
  const row = ({ name, label, seconds, differs, gold, best, converged, note }) => {
    const onclick = () => app.send("method", { name }, { pending: { method: name } });
    const use = h("button.cp-link.cp-cut", { type: "button", title: `Use ${label}`, onclick }, label);
    const cells = [
      h("span.cp-pair", use, best && badge("best on gold", "good")),
      known(differs) ? meter(differs / most, figure(differs)) : NOTHING,
      ...(scored ? [numeric || !known(gold) ? figure(gold) : `${(100 * gold).toFixed(1)}%`] : []),
      known(seconds) ? seconds.toFixed(3) : NOTHING,
      note ? h("span.cp-wrap", note) : converged ? "" : "not converged",
    ];
    return { cells, "aria-selected": name === app.views.settings.name };
  };
  return table(heads, methods.map(row), { "data-table": "comparison" });
}

function differencesTable(app, { columns, differences }) {
  const row = ([task, ...labels]) => {
    const votesFor = (label) => labels.filter((other) => other === label).length;
    const usual = labels.reduce((a, b) => (votesFor(b) > votesFor(a) ? b : a));
    return [
      taskLink(app, task),
      ...labels.map((label) => (label === usual ? label : h("mark", cutName(label)))),
    ];
  };
  const title = `Where they differ: ${plural(differences.length, "task")} shown`;
  const rows = table(["Task", ...columns], differences.map(row), { class: "cp-tall" });
  return differences.length > 0 && disclosure(app, "differences", title, rows);
}
