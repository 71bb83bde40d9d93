// A task's image. The kernel sends those that it can fetch; any other address waits for a click.
import { h } from "../parts/dom.js";
import { shorten } from "../parts/format.js";
import { button } from "../parts/elements.js";

/** {source} once the image may be shown, and otherwise {notice}, to show in its place. */
export function imageState(app, { key, address }) {
  const image = app.image(key, address === null);
  if (image?.data) return { source: image.data, key };
  const notice = (text, ...rest) => ({
    notice: h("div.cp-placeholder", h("span.cp-hint.cp-wrap", text), rest),
  });
  if (image?.error) {
    const retry = (app.live || address !== null) && button("Try again", () => app.putImage(key, null));
    return notice(`The image could not be loaded: ${image.error}`, retry);
  }
  // For an image in cloud storage, the server answers with an address there.
  const outside = image?.address ?? address;
  if (outside === null)
    return notice(app.live ? "Fetching the image…" : "This image is left out, to keep the report small.");
  if (!/^https?:\/\//i.test(outside) || !URL.canParse(outside))
    return notice(`No connected server has this image: ${shorten(outside, 120)}`);
  return notice(
    shorten(outside, 120),
    button(`Load from ${new URL(outside).host}`, () => app.putImage(key, { data: outside })),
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
