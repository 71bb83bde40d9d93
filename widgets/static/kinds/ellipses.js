// Ellipses on an image: [x, y, radius x, radius y, class]. A turned one has an angle before its class.
import { imageLayers } from "../drawing/canvas.js";
import { outlineShape, turned } from "../drawing/outlines.js";
import { figure } from "../parts/format.js";

const CIRCLE = Array.from({ length: 64 }, (_, at) =>
  [Math.cos, Math.sin].map((part) => part((at * Math.PI) / 32)),
);

function points(ellipse) {
  const [x, y, wide, high, angle = 0] = ellipse.slice(0, -1);
  return turned(CIRCLE, [x, y], [wide, high], angle);
}

function place(ellipse) {
  const [x, y, wide, high, angle] = ellipse.slice(0, -1).map(figure);
  return `${x}, ${y}; radii ${wide} and ${high}${angle ? `, turned by ${angle}°` : ""}`;
}

export default function draw(app, task, decide) {
  return imageLayers(app, task, decide, { noun: "ellipse", place, points, shape: outlineShape(points) });
}
