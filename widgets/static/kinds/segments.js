// Stretches of time: [start, end, class]. All layers share one axis, so that edges compare by eye.
import { allRegions, regionLayers } from "../drawing/layers.js";
import { extent, linear } from "../parts/axes.js";
import { h } from "../parts/dom.js";
import { className, tick } from "../parts/format.js";

const LANE = 20; // in pixels, as are the next two
const AXIS = 16;
const DOT = 5;
const MOST_LANES = 8;

export default function draw(app, task, decide) {
  const regions = allRegions(task);
  const [low, high] = extent(
    regions.flatMap((segment) => segment.slice(0, 2)),
    0.03,
  );
  const scale = task.dated ? dates(low, high) : linear(low, high);
  const across = (time) => 100 * scale.share(time);
  // Each class has a lane, since segments of different classes may overlap.
  const classes = [...new Set(regions.map((segment) => className(segment.at(-1))))].sort();
  const lanes = Math.min(Math.max(classes.length, 1), MOST_LANES) * LANE;
  const ticks = regions.length
    ? scale.ticks(task.dated ? 4 : 7).filter((t) => Math.abs(across(t) - 50) < 48)
    : [];

  const segment = ({ region: [start, end], name, kept, sure, props }) => {
    const [x, width] = [across(start), across(end) - across(start)];
    const y = (classes.indexOf(name) % MOST_LANES) * LANE;
    const own = { tabindex: -1, ...props };
    if (start === end) return h("circle.cp-region", { cx: `${x}%`, cy: y + LANE / 2, r: DOT, ...own });
    // The label is in a frame of the bar's size, which cuts it off.
    const box = { x: `${x}%`, width: `${Math.max(width, 0.2)}%`, y: y + 2, height: LANE - 4 };
    return [
      h("rect.cp-region", { ...box, rx: 2, ...own }),
      kept && width > 5 && h("svg", box, h("text", { x: 4, y: 12 }, `${sure} ${name}`.trim())),
    ];
  };
  const timeline = (marks, isConsensus) =>
    h(
      "svg.cp-lanes",
      {
        width: "100%",
        height: lanes + (isConsensus ? AXIS : 0),
        tabindex: 0,
        role: "group",
        "aria-label": "Segments",
      },
      h("rect", { width: "100%", height: lanes, rx: 4 }),
      ticks.map((time) => [
        h("line", { x1: `${across(time)}%`, x2: `${across(time)}%`, y2: lanes }),
        isConsensus && h("text.cp-time", { x: `${across(time)}%`, y: lanes + 13 }, scale.format(time)),
      ]),
      marks.map(segment),
    );
  const exact = (time) => (task.dated ? stamp(time).replace(".000", "") : tick(Number(time.toFixed(3))));
  const place = ([start, end]) => (start === end ? `at ${exact(start)}` : `${exact(start)} to ${exact(end)}`);
  const notice =
    task.dated && regions.length > 0 && h("p.cp-hint", `From ${stamp(low).slice(0, 16)}, in UTC.`);
  return regionLayers(app, task, decide, { noun: "segment", place, notice, draw: timeline });
}

const stamp = (seconds) => new Date(Math.round(1000 * seconds)).toISOString().replace("T", " ").slice(0, -1);

/** An axis of seconds since 1970, with ticks on whole days, hours, minutes or seconds. */
function dates(low, high) {
  const unit = [86400, 3600, 60].find((seconds) => high - low > 3 * seconds) ?? 1;
  const [from, to] = { 86400: [0, 10], 3600: [5, 16], 60: [11, 16], 1: [11, high - low > 3 ? 19 : 23] }[unit];
  const inUnits = linear(low / unit, high / unit, tick, high - low > 3);
  return {
    share: (time) => inUnits.share(time / unit),
    ticks: (most) => inUnits.ticks(most).map((value) => value * unit),
    format: (time) => stamp(time).slice(from, to),
  };
}
