// Points on an image: [x, y, class].
import { imageLayers } from "../drawing/canvas.js";
import { h } from "../parts/dom.js";
import { figure } from "../parts/format.js";

const RADIUS = 5; // in pixels

const points = (point) => [point.slice(0, 2)];
const place = (point) => point.slice(0, 2).map(figure).join(", ");

function shape({ region, kept, sure, props }, locate, isConsensus) {
  const [x, y] = locate(region);
  // Points lie close together, so a class shows only as a colour and in the tooltip.
  const label = isConsensus && kept && sure;
  return h(
    "g",
    h("circle.cp-region", { cx: `${x}%`, cy: `${y}%`, r: RADIUS, tabindex: -1, ...props }),
    label &&
      h(
        "text.cp-halo",
        { x: `${x}%`, y: `${y}%`, dy: y < 10 ? 4 * RADIUS : -2 * RADIUS, "text-anchor": "middle" },
        label,
      ),
  );
}

export default function draw(app, task, decide) {
  return imageLayers(app, task, decide, { noun: "point", place, points, shape });
}
