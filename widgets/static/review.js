// The review panel: the queue, one task, and the gold file.
import { h } from "./dom.js";
import { answerList } from "./answers.js";
import { classColour, count, percent, plural } from "./format.js";
import { taskImage } from "./images.js";
import { badge, button, cardWith, cut, empty, meter, pager, segments, stack } from "./parts.js";
import { regionViews } from "./regions.js";

export function reviewPanel(app) {
  return stack(
    h("div.cp-review", queueCard(app), app.views.detail && taskCard(app)),
    app.live && goldFileCard(app),
  );
}

function queueCard(app) {
  const { rows, page, page_size, total, gold_list, n_gold, waiting } = app.views.body;
  const open = app.pending.task ?? app.views.detail?.task;
  const turn = (to, gold = gold_list) => app.send("page", { page: to, gold_list: gold });
  const item = ({ task, text, label, confidence }) =>
    h(
      "button.cp-item",
      {
        type: "button",
        "data-task": task,
        "aria-current": task === open,
        onclick: () => app.send("task", { name: task }, { task }),
      },
      h(
        "span.cp-row",
        h("strong.cp-cut", task),
        h(
          "span.cp-grow.cp-pair",
          h("span.cp-tag.cp-cut", { style: classColour(app.views.overview.classes, label) }, label),
        ),
        gold_list ? badge("gold", "gold") : meter(confidence),
      ),
      text && h("span.cp-hint.cp-cut", text),
    );
  return cardWith(
    gold_list ? "Newest" : "Least sure",
    waiting > total && `The first ${count(total)} of ${count(waiting)}.`,
    app.live &&
      segments(
        "List",
        [
          [false, "Queue"],
          [true, n_gold ? `Gold (${count(n_gold)})` : "Gold"],
        ],
        gold_list,
        (gold) => turn(0, gold),
      ),
    rows.length
      ? h("div.cp-queue", rows.map(item))
      : empty(gold_list ? "No gold yet. Click a task's right answer to set it." : "Every task has gold."),
    h("footer", pager(page, page_size, total, turn)),
  );
}

function taskCard(app) {
  const { detail: task, overview } = app.views;
  const regions = overview.kind === "spans" || overview.kind === "boxes";
  // A double click must not decide the next task too.
  const decide = (answer, event) => {
    if (event?.detail > 1) return;
    app.set({ decided: task.task, members: null });
    app.send("decide", { task: task.task, answer });
  };
  const undo = (name) => () => {
    app.set({ decided: null });
    app.send("undo", { task: name });
  };
  const sure = `${percent(task.confidence)} ${task.probabilistic ? "sure" : "confidence"}`;
  const facts = [
    plural(task.n_votes, "vote"),
    !task.gold && sure,
    task.tied && "tied",
    !task.gold && task.action && `advice: ${task.action}`,
  ];
  const last = app.live && app.ui.decided !== task.task && app.ui.decided;
  const shown = task.content.map((each) =>
    each.kind === "text" ? h("blockquote", { dir: "auto", tabindex: 0 }, each.text) : taskImage(app, each),
  );
  return cardWith(
    h(
      "span.cp-pair",
      { "data-open": task.task },
      cut(`Task ${task.task}`),
      task.gold && badge(task.gold === "ours" ? "gold" : "gold in the project", "gold"),
    ),
    facts.filter(Boolean).join(" · "),
    [
      last && button(cut(`Undo task ${last}`), undo(last)),
      app.live && task.gold === "ours" && button("Remove gold", undo(task.task)),
    ],
    h(
      "div.cp-task",
      { key: task.task },
      regions
        ? regionViews(app, task, decide)
        : [shown.length > 0 && h("div.cp-content", shown), answerList(app, task, decide)],
    ),
    task.votes.length < task.n_votes &&
      h("p.cp-hint", `The first ${task.votes.length} of ${count(task.n_votes)} votes are shown.`),
  );
}

function goldFileCard(app) {
  const { n_decisions: n, unsaved } = app.views.body;
  const path = app.ui.goldPath ?? "gold.csv";
  const oninput = (event) => app.set({ goldPath: event.target.value });
  const state = n
    ? `${plural(n, "gold label")}${unsaved ? ", with changes that are not saved" : ""}.`
    : "Gold outlasts refits and pulls. Save it to outlast the kernel.";
  return cardWith("Gold file", state, [
    h("input", { type: "text", "aria-label": "Gold file", spellcheck: "false", value: path, oninput }),
    button("Load", () => app.send("load", { path })),
    button("Save", () => app.send("save", { path }), {
      disabled: !n,
      class: n && unsaved ? "cp-primary" : null,
    }),
  ]);
}
