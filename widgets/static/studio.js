// The Label Studio panel: connect, pull, preview and push.
import { h } from "./dom.js";
import { count, plural } from "./format.js";
import { badge, button, cardWith, empty, select, stack, stat } from "./parts.js";

export function studioPanel(app) {
  return stack(connectStep(app), pullStep(app), pushStep(app));
}

const stepTitle = (number, title, done) =>
  h("span.cp-pair", h("span.cp-step", { class: done && "cp-done" }, done ? "✓" : number), title);
const field = (label, input) => h("label.cp-field", h("span.cp-label", label), input);

function connectStep(app) {
  const { url, connected, token_in_environment, working } = app.views.body;
  if (connected) {
    return cardWith(
      stepTitle(1, "Connect", true),
      `Connected to ${url}`,
      button("Change server", () => app.send("disconnect"), { disabled: working }),
    );
  }
  // The token goes from its field into one message, and is kept nowhere in the page or the widget's state.
  const onsubmit = (event) => {
    event.preventDefault();
    const { address, token } = event.target.elements;
    app.send("connect", { url: address.value, token: token.value });
    token.value = "";
  };
  const placeholder = token_in_environment ? "from LABEL_STUDIO_API_KEY" : "from Account & Settings";
  return cardWith(
    stepTitle(1, "Connect"),
    "The token goes to the kernel once. It is never saved in the notebook.",
    null,
    h(
      "form.cp-form",
      { onsubmit },
      field(
        "Server",
        h("input", {
          type: "text",
          name: "address",
          placeholder: "http://localhost:8080",
          spellcheck: "false",
          value: url,
        }),
      ),
      field("Token", h("input", { type: "password", name: "token", autocomplete: "off", placeholder })),
      h("button.cp-button.cp-primary", { disabled: working }, "Connect"),
    ),
  );
}

function pullStep(app) {
  const { connected, projects, pulled, working } = app.views.body;
  const title = stepTitle(2, "Pull", Boolean(pulled));
  if (!connected) return cardWith(title, "Pick a project and fetch its annotations.");
  if (!projects.length)
    return cardWith(
      title,
      null,
      null,
      empty(working ? "Pulling…" : "This server has no project that the token can see."),
    );
  const chosen = [app.ui.project, pulled?.id, projects[0][0]].find((id) =>
    projects.some(([each]) => each === id),
  );
  const options = projects.map(([id, name, tasks, annotations]) => [
    id,
    `${name} (#${id}): ${plural(tasks, "task")}, ${plural(annotations, "annotation")}`,
  ]);
  const again = pulled?.id === chosen;
  return cardWith(
    title,
    pulled
      ? `Pulled ${pulled.title}, with ${pulled.controls.join(", ")}. Your gold and exclusions outlast a new pull.`
      : "Pick a project and fetch its annotations.",
    null,
    h(
      "div.cp-form",
      field(
        "Project",
        select("Project", options, chosen, (id) => app.set({ project: Number(id) })),
      ),
      button(again ? "Pull again" : "Pull", () => app.send("pull", { project: chosen }), {
        disabled: working,
        class: again ? null : "cp-primary",
      }),
    ),
  );
}

function pushStep(app) {
  const { pulled, push, asks, working } = app.views.body;
  const title = stepTitle(3, "Push", push?.done);
  const hint = "The consensus becomes predictions, on finished tasks only. Annotations are never changed.";
  if (!pulled) return cardWith(title, hint);
  const onsubmit = (event) => {
    event.preventDefault();
    const { least, replace } = event.target.elements;
    app.set({ previewStale: false });
    app.send("preview", {
      min_votes: least.value ? Number(least.value) : null,
      replace: Boolean(replace?.checked),
    });
  };
  const ready = push && !push.done && !app.ui.previewStale;
  const changes = ready && push.created + push.updated + push.withdrawn + push.duplicates;
  return cardWith(
    title,
    hint,
    push && badge(push.done ? "pushed" : "preview", push.done ? "good" : "accent"),
    h(
      "form.cp-form",
      { onsubmit, oninput: () => app.set({ previewStale: true }) },
      field(
        "Votes that finish a task",
        h("input", { type: "number", name: "least", min: 1, placeholder: "the project's overlap" }),
      ),
      h("button.cp-button", { disabled: working, class: ready ? null : "cp-primary" }, "Preview push"),
      button("Push", () => app.send("push"), {
        disabled: working || !changes,
        class: changes ? "cp-primary" : null,
      }),
      asks.includes("replace") &&
        h(
          "label.cp-row.cp-wide",
          h("input", { type: "checkbox", name: "replace" }),
          "Replace the earlier push, though it had other gold, exclusions or reviewers",
        ),
    ),
    push && [
      h("div.cp-stats", { "data-push": push.done ? "done" : "preview" }, pushCounts(push)),
      push.notes.map((note) => h("p.cp-hint", note)),
    ],
  );
}

function pushCounts(push) {
  const titles = push.done ? ["Created", "Updated", "Withdrawn"] : ["To create", "To update", "To withdraw"];
  return ["created", "updated", "withdrawn", "unchanged", "held"].map((name, at) =>
    stat([...titles, "Unchanged", "Held back"][at], count(push[name]), null, name),
  );
}
