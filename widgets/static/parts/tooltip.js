// One tooltip for all charts, and arrow keys to walk from mark to mark.

export function addTooltips(root) {
  const tip = Object.assign(document.createElement("div"), { className: "cp-tooltip", hidden: true });
  root.append(tip);

  function show({ target }) {
    const text = target.dataset?.tip;
    tip.hidden = !text;
    if (!text) return;
    tip.textContent = text;
    const [at, frame] = [target.getBoundingClientRect(), root.getBoundingClientRect()];
    const left = at.left + at.width / 2 - frame.left - tip.offsetWidth / 2;
    const above = at.top - frame.top - tip.offsetHeight - 8;
    tip.style.left = `${Math.max(4, Math.min(left, frame.width - tip.offsetWidth - 4))}px`;
    tip.style.top = `${above < 0 ? at.bottom - frame.top + 8 : above}px`;
  }

  for (const name of ["pointerover", "focusin"]) root.addEventListener(name, show);
  for (const name of ["pointerleave", "focusout"]) root.addEventListener(name, () => (tip.hidden = true));
  root.addEventListener("keydown", (event) => {
    if (event.key === "Escape") tip.hidden = true;
    if (walkMarks(event)) event.preventDefault();
  });
}

function walkMarks({ target, key }) {
  const svg = target.closest("svg");
  if (!svg) return false;
  if (target !== svg && (key === "Enter" || key === " ")) {
    target.dispatchEvent(new MouseEvent("click", { bubbles: true }));
    return true;
  }
  const marks = [...svg.querySelectorAll("[data-tip]")];
  if ("order" in (marks[0]?.dataset ?? {})) marks.sort((a, b) => a.dataset.order - b.dataset.order);
  const [at, stride] = [marks.indexOf(target), Number(svg.dataset.stride ?? 1)];
  const step = { ArrowRight: 1, ArrowLeft: -1, ArrowDown: stride, ArrowUp: -stride }[key];
  const next = { Home: 0, End: marks.length - 1 }[key] ?? (step && (at < 0 ? 0 : at + step));
  marks[next]?.focus();
  return next !== undefined;
}
