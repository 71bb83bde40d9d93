// Files on the kernel's machine that the decisions go to, or come from.
import { h } from "../parts/dom.js";
import { button, cardWith } from "../parts/elements.js";
import { feedback } from "../parts/feedback.js";
import { plural } from "../parts/format.js";

function pathField(app, label, name, value) {
  const oninput = (event) => app.set({ [name]: event.target.value });
  return h("input", { type: "text", "aria-label": label, spellcheck: "false", value, oninput });
}

export function goldFileCard(app) {
  const { n_decisions, unsaved, saved_as, journal } = app.views.body;
  const path = app.ui.goldPath ?? "gold.csv";
  const file =
    saved_as && (unsaved ? `, with changes that are not saved in ${saved_as}` : `, as in ${saved_as}`);
  const kept = journal
    ? `Each decision is also kept in ${journal}, and comes back when you open this data again.`
    : "Decisions end with the kernel unless you save them.";
  const send = (action) => () => app.send(action, { path }, { topic: "gold file" });
  return cardWith(
    "Gold file",
    `${plural(n_decisions, "gold label")}${file || ""}. ${kept}`,
    [
      pathField(app, "Gold file", "goldPath", path),
      button("Load", send("load")),
      button("Save", send("save"), { disabled: !n_decisions && !unsaved, class: unsaved && "cp-primary" }),
    ],
    feedback(app, "gold file"),
  );
}
