// Outlines on an image: [[[x, y], ...], class].
import { imageLayers } from "../drawing/canvas.js";
import { outlineShape } from "../drawing/outlines.js";
import { plural } from "../parts/format.js";

const points = ([outline]) => outline;
const place = ([outline]) => plural(outline.length, "point");

export default function draw(app, task, decide) {
  return imageLayers(app, task, decide, { noun: "outline", place, points, shape: outlineShape(points) });
}
