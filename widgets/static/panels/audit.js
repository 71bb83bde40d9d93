// The audit's progress and result, above the Review panel.
import { h } from "../parts/dom.js";
import { cardWith, meter } from "../parts/elements.js";
import { count } from "../parts/format.js";

export function auditCard(app, resize) {
  const { size, drawn, answered, findings, fewest } = app.views.body.audit;
  const onchange = ({ target }) => target.reportValidity() && resize(Number(target.value));
  const field = h("input.cp-short", { type: "number", min: 1, required: true, value: size, onchange });
  return cardWith(
    "Audit",
    "Answer a random sample in its order, without seeing the consensus. A task that you skip counts as wrong.",
    [
      meter(drawn && answered / drawn, `${count(answered)} of ${count(drawn)}`),
      h("label.cp-pair.cp-label", "Sample size", field),
    ],
    h(
      "div",
      { "data-audit": answered },
      findings.length
        ? findings.map((line) => h("p", line))
        : h("p.cp-hint", `The measured accuracy appears here after about ${count(fewest)} answers.`),
    ),
  );
}
