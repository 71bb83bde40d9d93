// Imports ES modules that are held as text, since neither a widget nor a one-page report can fetch files.

/** `sources` holds each module's text by its path. Gives the entry's exports. */
export function link(sources, entry) {
  const addresses = new Map();

  // A blob has no folder, so each relative import is pointed at the blob of the module that it names.
  function addressOf(path) {
    if (!addresses.has(path)) {
      const imported = (relative) => new URL(relative, `file:///${path}`).pathname.slice(1);
      const source = sources[path].replace(/(?<= from ")\.[^"]+(?=";$)/gm, (to) => addressOf(imported(to)));
      const named = `${source}\n//# sourceURL=crowdplug/${path}`;
      addresses.set(path, URL.createObjectURL(new Blob([named], { type: "text/javascript" })));
    }
    return addresses.get(path);
  }

  return import(addressOf(entry)).finally(() => addresses.forEach((address) => URL.revokeObjectURL(address)));
}
