// Rectangles on an image: [left, top, right, bottom, class]. A turned one has an angle, and may have an aspect.
import { imageLayers } from "../drawing/canvas.js";
import { outlineShape, turned } from "../drawing/outlines.js";
import { figure } from "../parts/format.js";

const SQUARE = [
  [-1, -1],
  [1, -1],
  [1, 1],
  [-1, 1],
];

function points(box) {
  const [left, top, right, bottom, angle = 0, aspect = 1] = box.slice(0, -1);
  const centre = [(aspect * (left + right)) / 2, (top + bottom) / 2];
  const half = [(aspect * (right - left)) / 2, (bottom - top) / 2];
  return turned(SQUARE, centre, half, angle).map(([x, y]) => [x / aspect, y]);
}

const place = (box) =>
  box.slice(0, 4).map(figure).join(", ") + (box.length > 5 ? `, turned by ${figure(box[4])}°` : "");

export default function draw(app, task, decide) {
  return imageLayers(app, task, decide, { noun: "box", place, points, shape: outlineShape(points) });
}
