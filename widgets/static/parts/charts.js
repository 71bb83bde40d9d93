// Bars, heat maps and intervals.
import { h } from "./dom.js";
import { LETTER, figureFrame, linear, mark } from "./axes.js";
import { fixed, known, percent, plural, range, toldApart } from "./format.js";

const SMALLEST_CELL = 12; // pixels, under which the names would overlap

/** The bars of a histogram from 0 to 1. `look(low)` may give a bar another class. */
export function histogramBars(counts, noun, x, y, look = () => null) {
  const step = 1 / counts.length;
  return counts.map((n, at) => {
    const [low, high] = [at * step, (at + 1) * step];
    const height = n && Math.max(1.5, y(0) - y(n));
    const place = {
      x: x(low) + 1,
      width: Math.max(1, x(high) - x(low) - 2),
      y: y(0) - height,
      height,
      rx: 1.5,
    };
    const tip = mark(`${plural(n, noun)}\nfrom ${percent(low)} to ${percent(high)}`);
    return h("rect.cp-bar", { ...place, class: look(low), ...(n ? tip : {}) });
  });
}

/** `cell(row, column)` gives {share, text, tip, onclick}; a share of null is a blank. */
export function heatMap({
  label,
  width,
  names,
  rowTitle,
  columnTitle,
  cell,
  largest = 58,
  ends = ["0%", "100%"],
}) {
  const n = names.length;
  const room = Math.min(width / 4, width - n * SMALLEST_CELL - 50);
  const texts = toldApart(names, Math.max(6, Math.floor(room / LETTER)));
  const longest = Math.max(...texts.map((text) => [...text].length));
  const gutter = longest * (LETTER + 0.5) + 10 + (rowTitle ? 18 : 0);
  const overhang = Math.max(22, (longest * LETTER) / 2 - 10); // of the last slanted name
  const across = Math.min(1.5 * largest, (width - gutter - overhang) / n);
  const down = Math.min(across, largest, Math.max(16, 230 / n));
  const slanted = longest * LETTER > across - 4;
  const top = (columnTitle ? 18 : 0) + (slanted ? longest * LETTER * 0.88 + 16 : 20);
  const left = gutter + Math.max(0, (width - 2 * gutter - n * across) / 2);
  const [centre, bottom] = [left + (n * across) / 2, top + n * down];

  const labels = texts.map((text, at) => {
    const x = left + (at + 0.5) * across;
    return [
      h("text.cp-end", { x: left - 6, y: top + (at + 0.5) * down + 4 }, text),
      slanted
        ? h("text", { transform: `translate(${x + 2} ${top - 6}) rotate(-60)` }, text)
        : h("text.cp-middle", { x, y: top - 7 }, text),
    ];
  });
  const cells = range(n).map((row) =>
    range(n).map((at) => {
      const { share, text, tip, onclick } = cell(row, at);
      const [x, y] = [left + at * across, top + row * down];
      const place = { x: x + 1, y: y + 1, width: across - 2, height: down - 2, rx: Math.min(4, down / 6) };
      const fits = text && across >= text.length * LETTER + 4 && down >= 16;
      return h(
        "g",
        h("rect.cp-cell", {
          ...place,
          class: known(share) ? null : "cp-blank",
          style: heat(share),
          ...(tip ? mark(tip, { onclick }) : {}),
        }),
        fits &&
          h(
            "text.cp-middle.cp-value",
            {
              x: x + across / 2,
              y: y + down / 2 + 4,
              class: !known(share) ? "cp-weak" : share > 0.75 ? "cp-on-dark" : null,
            },
            text,
          ),
      );
    }),
  );
  const key = [
    h("text.cp-end", { x: centre - 56, y: bottom + 20 }, ends[0]),
    [0, 1, 2, 3, 4].map((at) =>
      h("rect.cp-cell", {
        x: centre - 50 + 20 * at,
        y: bottom + 12,
        width: 20,
        height: 8,
        style: heat(at / 4),
      }),
    ),
    h("text", { x: centre + 56, y: bottom + 20 }, ends[1]),
  ];
  const titles = [
    columnTitle && h("text.cp-middle.cp-title", { x: centre, y: 11 }, columnTitle),
    rowTitle &&
      h(
        "text.cp-middle.cp-title",
        { transform: `translate(${left - gutter + 11} ${(top + bottom) / 2}) rotate(-90)` },
        rowTitle,
      ),
  ];
  const svg = figureFrame(
    label,
    width,
    bottom + 26,
    h("g", { "aria-hidden": true }, labels, titles, key),
    h("g", cells),
  );
  svg.props["data-stride"] = n;
  return svg;
}

const heat = (share) =>
  known(share) ? `--heat: ${(5 + 95 * Math.min(1, Math.max(0, share))).toFixed(0)}%` : null;

/** A row for each {title, value, low, high}, on a scale that ends at 1. */
export function intervalRows(label, width, rows, xTitle) {
  const letters = Math.min(
    Math.max(...rows.map((row) => row.title.length)),
    Math.floor(width / 2.2 / LETTER),
  );
  const [left, right, step] = [letters * (LETTER - 0.4) + 24, width - 48, 30];
  const lowest = Math.max(-1, Math.min(0, ...rows.map((row) => row.low ?? row.value ?? 0)));
  const scale = linear(lowest, 1);
  const x = (value) => left + Math.min(1, Math.max(0, scale.share(value))) * (right - left);
  const bottom = rows.length * step + 4;
  const grid = scale
    .ticks(Math.floor((right - left) / 38))
    .map((tick) => [
      h(tick === 0 ? "line.cp-axis" : "line.cp-grid", { x1: x(tick), x2: x(tick), y1: 0, y2: bottom }),
      h("text.cp-middle", { x: x(tick), y: bottom + 15 }, scale.format(tick)),
    ]);
  const titles = toldApart(
    rows.map((row) => row.title),
    letters,
  );
  const drawn = rows.map(({ title, value, low, high, note }, at) => {
    const y = (at + 0.5) * step;
    const tip = [title, fixed(value) + (known(low) ? `, from ${fixed(low)} to ${fixed(high)}` : ""), note]
      .filter(Boolean)
      .join("\n");
    return h(
      "g",
      h("text.cp-end.cp-value", { x: left - 12, y: y + 4 }, titles[at]),
      known(low) && h("line.cp-interval", { x1: x(low), x2: x(high), y1: y, y2: y }),
      known(value) && h("circle.cp-dot", { cx: x(value), cy: y, r: 5, ...mark(tip) }),
      h("text.cp-end.cp-value.cp-strong", { x: width - 6, y: y + 4 }, fixed(value)),
    );
  });
  const title = h("text.cp-middle.cp-title", { x: (left + right) / 2, y: bottom + 33 }, xTitle);
  return figureFrame(label, width, bottom + 38, h("g", { "aria-hidden": true }, grid, title), h("g", drawn));
}
