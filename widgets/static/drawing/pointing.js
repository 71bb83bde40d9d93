// Lighting up the regions of the consensus that a row is about.

/** The props of a row that lights these regions while it has the pointer or the focus. */
export function pointingAt(regions) {
  const places = regions.map((region) => region.join(" "));
  const light = (isOn) => (event) => {
    for (const each of event.currentTarget.closest(".cp-task").querySelectorAll(".cp-best [data-region]")) {
      each.classList.toggle("cp-lit", isOn && places.includes(each.dataset.region));
    }
  };
  return {
    tabindex: 0,
    onmouseenter: light(true),
    onmouseleave: light(false),
    onfocus: light(true),
    onblur: light(false),
  };
}
