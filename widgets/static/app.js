// The page as a function of the views that Python made. The notebook and the report differ only in their host.
import { h, patch } from "./dom.js";
import { footnotes, headline, messages, tabBar, titleBar } from "./header.js";
import { empty } from "./parts.js";
import { addTooltips } from "./tooltip.js";

// These match the style sheets: charts are drawn to the pixel, so that their text is never scaled.
const [PAGE_PADDING, CARD_PADDING, GAP, TWO_COLUMNS, QUEUE_WIDTH] = [14, 15, 12, 660, 270];
const KEPT_IMAGES = 20;

/** `host` has `live`, `views()`, `send(message)` and `canOpen(task)`. `panels` draw the tabs, by name. */
export function mount(element, host, panels) {
  const root = Object.assign(document.createElement("div"), { className: "cp" });
  const page = root.appendChild(document.createElement("div"));
  // A notebook takes plain keys as commands: arrows would leave a slider, and "dd" would delete the cell.
  root.addEventListener("keydown", (event) => event.ctrlKey || event.metaKey || event.stopPropagation());
  element.append(root);
  addTooltips(root);

  const images = new Map(Object.entries(host.images ?? {}));
  let [lastSent, place, scheduled] = [null, null, false];
  let kept = { inputs: [] };
  const app = {
    live: host.live,
    canOpen: host.canOpen,
    ui: {}, // what only this view cares about, such as the order of a table
    pending: {}, // what the user chose and the kernel has not confirmed yet
    set(changes) {
      Object.assign(app.ui, changes);
      redraw();
    },
    send(action, fields = {}, pending = {}) {
      const { source, control } = app.views.frame;
      lastSent = Math.random().toString(36).slice(2);
      Object.assign(app.pending, pending);
      post({ do: action, id: lastSent, at: source === undefined ? null : [source, control], ...fields });
      redraw();
    },
    unlessSame(inputs, make) {
      if (!inputs.every((input, at) => input === kept.inputs[at])) kept = { inputs, made: make() };
      return kept.made;
    },
    image(key, fetchable) {
      if (fetchable && host.live && !images.has(key)) {
        images.set(key, null);
        post({ do: "image", task: app.views.detail.task });
      }
      return images.get(key);
    },
    putImage(key, image) {
      images.set(key, image);
      if (host.live && images.size > KEPT_IMAGES) images.delete(images.keys().next().value);
      redraw();
    },
  };

  function post(message) {
    try {
      host.send(message);
    } catch (error) {
      if (!host.live) throw error;
      [lastSent, app.pending, app.ui.cutOff] = [null, {}, true];
    }
  }

  function draw() {
    scheduled = false;
    app.views = host.views();
    const { frame, status, overview, body, detail, settings } = app.views;
    if (!frame || !status) return patch(page, [empty(status?.error || "Starting…")]);
    if (status.seen === lastSent || !host.live) [lastSent, app.pending] = [null, {}];
    if (place !== (place = `${frame.source} ${frame.control}`))
      Object.assign(app.ui, { decided: null, members: null, sort: undefined, workerPage: 0 });
    for (const [key, image] of images)
      if (!image && !detail?.content?.some((each) => each.key === key)) images.delete(key);
    app.waiting = lastSent !== null;
    app.width = widths(root.clientWidth || 900);
    root.classList.toggle("cp-two", app.width.two);
    root.style.setProperty("--cell", `${Math.round(app.width.column / 3.4)}px`);
    root.setAttribute("aria-busy", app.waiting || Boolean(status.doing));
    const ready = body || (!frame.trouble && settings && ["method", "priors"].includes(frame.tab));
    const nothing = frame.trouble
      ? `This panel can't be drawn. ${frame.trouble}`
      : status.doing
        ? `${status.doing}…`
        : settings
          ? "No fit has succeeded yet. Try another method."
          : "There is no data yet. Pull a project in the Label Studio panel.";
    patch(page, [
      titleBar(app),
      h("div", overview && frame.tabs.length > 1 && headline(app)),
      tabBar(app),
      messages(app),
      h(
        "div.cp-body",
        { key: frame.tab, role: "tabpanel", "data-tab": frame.tab },
        ready ? panels[frame.tab](app) : empty(nothing),
      ),
      footnotes(app),
    ]);
  }

  function redraw() {
    if (!scheduled) queueMicrotask(draw);
    scheduled = true;
  }

  let drawnWidth = 0;
  const observer = new ResizeObserver(
    () => drawnWidth !== (drawnWidth = root.clientWidth) && requestAnimationFrame(redraw),
  );
  observer.observe(root);
  redraw();
  return { redraw, putImage: app.putImage, stop: () => observer.disconnect() };
}

function widths(whole) {
  const inner = whole - 2 * PAGE_PADDING;
  const two = inner >= TWO_COLUMNS;
  const within = (outer) => Math.max(220, Math.floor(outer - 2 * CARD_PADDING));
  return {
    two,
    column: within(two ? (inner - GAP) / 2 : inner),
    task: within(two ? inner - GAP - QUEUE_WIDTH : inner),
  };
}
