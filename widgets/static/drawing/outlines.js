// Areas on the image: their outlines, and the labels in them.
import { extent, LETTER } from "../parts/axes.js";
import { h } from "../parts/dom.js";

const CONSENSUS_WIDTH = 380; // in pixels, roughly

/** A figure around the origin, stretched to these half sides, turned clockwise by degrees, and moved. */
export function turned(figure, [x, y], [wide, high], angle) {
  const [cos, sin] = [Math.cos, Math.sin].map((part) => part((angle * Math.PI) / 180));
  return figure.map(([u, v]) => [x + u * wide * cos - v * high * sin, y + u * wide * sin + v * high * cos]);
}

/** Paths take no percentages, so they go in a picture of their own that is 100 by 100. */
export const inPercent = (...paths) =>
  h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, paths);

/** The class and confidence of a kept region, just under the highest of these points. */
export function areaLabel({ kept, name, sure }, located, isConsensus) {
  const [[left, right], [top, bottom]] = [0, 1].map((axis) =>
    extent(
      located.map((point) => point[axis]),
      0,
    ),
  );
  // A label that would outgrow its region is left to the tooltip.
  const fits = (text) => text.length * LETTER < (CONSENSUS_WIDTH * (right - left)) / 100;
  const label = isConsensus && kept && [`${name} ${sure}`, sure].find(fits);
  const highest = located.filter(([, y]) => y - top <= (bottom - top) / 8).map(([x]) => x);
  const x = highest.reduce((sum, each) => sum + each) / highest.length;
  return label && h("text.cp-halo.cp-middle", { x: `${x}%`, y: `${top}%`, dy: 14 }, label);
}

/** A `shape` for `imageLayers`, from the function that gives a region's outline. */
export const outlineShape = (points) => (mark, locate, isConsensus) => {
  const located = points(mark.region).map(locate);
  return h(
    "g",
    inPercent(h("polygon.cp-region", { points: located.join(" "), tabindex: -1, ...mark.props })),
    areaLabel(mark, located, isConsensus),
  );
};
