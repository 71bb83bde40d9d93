// A task's image. The kernel sends those that it can fetch; any other address waits for a click.
import { h } from "./dom.js";
import { shorten } from "./format.js";
import { button } from "./parts.js";

/** {source} once the image may be shown, and otherwise {notice}, to show in its place. */
export function imageState(app, { key, address }) {
  const image = app.image(key, address === null);
  if (image?.data) return { source: image.data, key };
  const notice = (text, ...rest) => ({
    notice: h("div.cp-placeholder", h("span.cp-hint.cp-wrap", text), rest),
  });
  if (image?.error) return notice(`The image could not be loaded: ${image.error}`);
  if (address === null)
    return notice(app.live ? "Fetching the image…" : "This image is left out, to keep the report small.");
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address))
    return notice(`No connected server has this image: ${shorten(address, 120)}`);
  return notice(
    shorten(address, 120),
    button(`Load from ${new URL(address).host}`, () => app.putImage(key, { data: address })),
  );
}

export function picture(app, { source, key }, onload) {
  const onerror = () => app.putImage(key, { error: "it is missing, or is no image." });
  return h("img", {
    key,
    referrerpolicy: "no-referrer",
    alt: "The task's image",
    onerror,
    onload,
    src: source,
  });
}

export function taskImage(app, content) {
  const state = imageState(app, content);
  return state.notice ?? picture(app, state);
}
