// A field in which the reviewer corrects the consensus by hand.
import { h } from "../parts/dom.js";
import { keyCap } from "../parts/elements.js";

/** `tag` is "input" or "textarea". */
export function typedAnswer(app, task, decide, tag, name) {
  if (!app.live) return null;
  const onsubmit = (event) => {
    event.preventDefault();
    decide(event.target.elements.answer.value);
  };
  const props = { name: "answer", value: task.label, required: true, dir: "auto", "aria-label": name };
  const field = h(tag, { ...props, ...(tag === "input" ? { type: "text" } : { rows: 3 }), "data-key": "t" });
  return h("form.cp-row.cp-typed", { onsubmit }, keyCap("t"), field, h("button.cp-button", "Make it gold"));
}
