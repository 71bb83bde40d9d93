// Rectangles on an image: [left, top, right, bottom, class].
import { imageLayers } from "../drawing/canvas.js";
import { LETTER } from "../parts/axes.js";
import { h } from "../parts/dom.js";
import { figure } from "../parts/format.js";

const CONSENSUS_WIDTH = 380; // in pixels, roughly

const points = (box) => [box.slice(0, 2), box.slice(2, 4)];
const place = (box) => box.slice(0, -1).map(figure).join(", ");

function shape({ region, kept, name, sure, props }, locate, isConsensus) {
  const [[left, top], [right, bottom]] = points(region).map(locate);
  const corner = { x: `${left}%`, y: `${top}%` };
  // A label that would outgrow its box is left to the tooltip.
  const fits = (text) => text.length * LETTER < (CONSENSUS_WIDTH * (right - left)) / 100;
  const label = isConsensus && kept && [`${name} ${sure}`, sure].find(fits);
  return h(
    "g",
    h("rect.cp-region", {
      ...corner,
      width: `${right - left}%`,
      height: `${bottom - top}%`,
      tabindex: -1,
      ...props,
    }),
    label && h("text.cp-halo", { ...corner, dx: 4, dy: 14 }, label),
  );
}

export default function draw(app, task, decide) {
  return imageLayers(app, task, decide, { noun: "box", place, points, shape });
}
