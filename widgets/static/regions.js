// Each annotator's spans or boxes, beside the consensus.
import { h } from "./dom.js";
import { LETTER, extent } from "./axes.js";
import { classColour, figure, known, percent, plural, shortNames, workerName } from "./format.js";
import { imageState, picture } from "./images.js";
import { badge, button, cut } from "./parts.js";

export function regionViews(app, task, decide) {
  const { kind, classes } = app.views.overview;
  const names = shortNames(task.votes.map((vote) => vote.worker));
  const candidates = new Map(task.regions.map((found) => [JSON.stringify(found.region), found]));
  const consensus = [
    ...(task.label ?? []).map((region) => ({
      region,
      kept: true,
      ...(task.gold ? {} : candidates.get(JSON.stringify(region))),
    })),
    ...(task.gold ? [] : task.regions.filter((found) => !found.kept)),
  ];
  const layers = [
    {
      title: badge(task.gold ? "gold" : "consensus", task.gold ? "gold" : "accent"),
      answer: task.label,
      regions: consensus,
      name: "consensus",
    },
    ...task.votes.map(({ worker, answer }, at) => ({
      title: cut(workerName(names[at])),
      answer,
      regions: answer.map((region) => ({ region, kept: true })),
      name: worker,
    })),
  ];
  const drawer = (kind === "spans" ? spanDrawer : boxDrawer)(app, task, layers);
  const layer = ({ title, answer, regions, name }, at) =>
    h(
      "figure.cp-layer",
      { class: at === 0 && "cp-best", "data-layer": name },
      h(
        "figcaption.cp-row",
        h("strong.cp-pair", title),
        h(
          "span.cp-hint.cp-grow",
          answer?.length
            ? kind === "spans"
              ? plural(answer.length, "span")
              : `× ${answer.length}`
            : kind === "spans"
              ? "nothing marked"
              : "none",
        ),
        app.live && answer && button("Make gold", (event) => decide(answer, event), { class: "cp-small" }),
      ),
      drawer.draw(regions, at === 0),
    );
  const used = [
    ...new Set(layers.flatMap(({ regions }) => regions.map(({ region }) => region.at(-1)))),
  ].sort();
  const keys = used.map((name) =>
    h("span", { style: classColour(classes, name) }, h("i.cp-key-class"), name),
  );
  return [
    drawer.notice,
    h(
      "div.cp-legend.cp-start",
      keys,
      consensus.some((each) => !each.kept) && h("span", h("i.cp-key-dropped"), "marked by some, but dropped"),
    ),
    h(`div.cp-layers.cp-${kind}`, layers.map(layer)),
  ];
}

function regionTip({ region, kept, confidence, n_votes }) {
  const place =
    region.length === 3 ? `${region[0]} to ${region[1]}` : region.slice(0, 4).map(figure).join(", ");
  const verdict =
    known(confidence) &&
    `${kept ? "kept" : "dropped"}, ${percent(confidence)} sure; ${plural(n_votes, "vote")}`;
  return [region.at(-1), place, verdict].filter(Boolean).join("\n");
}

function regionProps(app, found) {
  const tip = regionTip(found);
  return {
    class: !found.kept && "cp-dropped",
    style: classColour(app.views.overview.classes, found.region.at(-1)),
    "data-tip": tip,
    "aria-label": tip,
    "data-region": found.region.join(" "),
  };
}

// Spans

function spanDrawer(app, task, layers) {
  const text = task.content.find((each) => each.kind === "text")?.text;
  const end = Math.max(1, ...layers.flatMap(({ regions }) => regions.map(({ region }) => region[1])));
  const letters = text === undefined ? null : [...text]; // offsets count code points
  if (letters && letters.length >= end)
    return {
      draw: (regions, main) =>
        h(
          "p.cp-marked",
          { dir: "auto", tabindex: 0, onscroll: scrollTogether },
          markedText(app, letters, regions, main),
        ),
    };
  const why = letters
    ? "The text is too long to show with its spans"
    : "There is no text to show (pass texts=)";
  return {
    notice: h("p.cp-hint", `${why}, so the spans are drawn by offset, from 0 to ${end}.`),
    draw: (regions) => spanTrack(app, regions, end),
  };
}

/** Long texts scroll as one, led by the copy in hand, so that the same passage stays in view in all. */
function scrollTogether({ target }) {
  if (!target.matches(":hover, :focus-within")) return;
  const room = (text) => text.scrollHeight - text.clientHeight;
  for (const other of target.closest(".cp-layers").querySelectorAll(".cp-marked")) {
    if (other !== target) other.scrollTop = (target.scrollTop / room(target)) * room(other);
  }
}

/** The text, cut at every edge. A piece is wrapped once for each span that covers it, so spans may nest and cross. */
function markedText(app, letters, regions, main) {
  const edges = [
    ...new Set([0, letters.length, ...regions.flatMap(({ region }) => region.slice(0, 2))]),
  ].sort((a, b) => a - b);
  const shortestFirst = [...regions].sort((a, b) => a.region[1] - a.region[0] - (b.region[1] - b.region[0]));
  return edges.slice(1).map((end, at) => {
    const covering = shortestFirst.filter(({ region }) => region[0] <= edges[at] && end <= region[1]);
    return covering.reduce((inner, found) => {
      const last = found.region[1] === end;
      const tag =
        last &&
        found.kept &&
        h("small", found.region[2], main && known(found.confidence) && ` ${percent(found.confidence)}`);
      return h("mark.cp-span", { ...regionProps(app, found), tabindex: main && last ? 0 : null }, inner, tag);
    }, letters.slice(edges[at], end).join(""));
  });
}

function spanTrack(app, regions, end) {
  const bar = (found) => {
    const [start, stop] = found.region.map((offset) => `${(100 * offset) / end}%`);
    return h("rect.cp-box", {
      x: start,
      width: `${parseFloat(stop) - parseFloat(start)}%`,
      y: 3,
      height: 16,
      rx: 2,
      tabindex: -1,
      ...regionProps(app, found),
    });
  };
  return h(
    "svg.cp-offsets",
    { width: "100%", height: 22, tabindex: 0, role: "group", "aria-label": "Spans" },
    regions.map(bar),
  );
}

// Boxes

/** The left, top, width and height of the picture, in the boxes' own units. */
function boxFrame(boxes, inPercent, imageSize) {
  if (inPercent) return [0, 0, 100, 100];
  const [[left, right], [top, bottom]] = [0, 1].map((at) =>
    extent(
      boxes.flatMap((box) => [box[at], box[at + 2]]),
      0,
    ),
  );
  // A table's boxes are pixels, or shares if none passes 1.
  if (imageSize) return Math.max(right, bottom) <= 1 ? [0, 0, 1, 1] : [0, 0, ...imageSize];
  const room = 0.05 * Math.max(right - left, bottom - top) || 1;
  return [left - room, top - room, right - left + 2 * room, bottom - top + 2 * room];
}

function boxDrawer(app, task, layers) {
  const content = task.content.find((each) => each.kind === "image");
  const state = content ? imageState(app, content) : {};
  const natural = state.source && app.ui[`size ${state.key}`];
  const boxes = layers.flatMap(({ regions }) => regions.map(({ region }) => region));
  const [left, top, width, height] = boxFrame(boxes, task.percent, natural);
  const ratio = Math.min(
    8,
    Math.max(1 / 8, natural ? natural[0] / natural[1] : task.percent ? 4 / 3 : width / height),
  );
  const onload = ({ target }) =>
    natural || app.set({ [`size ${state.key}`]: [target.naturalWidth, target.naturalHeight] });
  const [across, down] = [(value) => `${(100 * value) / width}%`, (value) => `${(100 * value) / height}%`];

  const box = (found, main) => {
    const [x1, y1, x2, y2, name] = found.region;
    // The consensus is about 380 pixels wide. A label that would outgrow its box is left to the tooltip.
    const sure = known(found.confidence) ? percent(found.confidence) : "";
    const fits = (text) => text.length * LETTER < (380 * (x2 - x1)) / width;
    const label = main && found.kept && [`${name} ${sure}`, sure].find(fits);
    return h(
      "g",
      h("rect.cp-box", {
        x: across(x1 - left),
        y: down(y1 - top),
        width: across(x2 - x1),
        height: down(y2 - y1),
        tabindex: -1,
        ...regionProps(app, found),
      }),
      label && h("text.cp-halo", { x: across(x1 - left), y: down(y1 - top), dx: 4, dy: 14 }, label),
    );
  };
  const area = ({ region: [x1, y1, x2, y2] }) => (x2 - x1) * (y2 - y1);
  const draw = (regions, main) =>
    h(
      "div.cp-canvas",
      { style: `--ratio: ${ratio}` },
      state.source && picture(app, state, onload),
      h(
        "svg",
        { tabindex: 0, role: "group", "aria-label": "Boxes" },
        [...regions].sort((a, b) => area(b) - area(a)).map((found) => box(found, main)),
      ),
    );
  return { notice: state.notice, draw };
}
