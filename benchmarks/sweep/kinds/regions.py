"""Regions of every kind. A worker overlooks some, invents some, misnames some, and draws all a little off.

The baseline keeps what more than half of the voters mark, and a tie goes the way of the first answer. Long
spans, and votes that give everything a class, are counted and scored by character, moment or pixel.
"""

from collections import Counter
from functools import partial

import numpy as np

from ..projects import Marked, Plan, Project, log_uniform
from .shapes import SHAPES, WORD, Shape, pixels

MOMENTS = 600


class Marks(list):
    """A task's regions, with its size. Only the baseline and the scores look at that."""

    def __init__(self, regions, side):
        super().__init__(regions)
        self.side = side


def _marked(hits: Counter, claimed: Counter, true: Counter) -> Marked:
    sizes = claimed.total() + true.total()
    return Marked(2 * hits.total() / sizes if sizes else 1.0, 2 * hits.total() == sizes, hits, claimed, true)


def by_region(shape: Shape, label, truth: Marks, least: float = 0.5) -> Marked:
    free, hits = [(shape.read(each[:-1], truth.side), each[-1]) for each in truth], Counter()
    for *place, name in label:
        read = shape.read(place, truth.side)
        fits = [shape.overlap(read, other) if name == its else 0 for other, its in free]
        if max(fits, default=0) >= least:
            hits[free.pop(fits.index(max(fits)))[1]] += 1
    return _marked(hits, Counter(each[-1] for each in label), Counter(each[-1] for each in truth))


def majority_by_region(shape: Shape, answers: list[Marks]) -> list:
    """A mark joins the group of its class whose first mark it overlaps most, if its vote has none there."""
    groups: list[tuple[object, object, dict]] = []
    for turn, answer in enumerate(answers):
        for *place, name in answer:
            read = shape.read(place, answer.side)
            fits = [
                shape.overlap(read, at) if its == name and turn not in by else 0 for at, its, by in groups
            ]
            if max(fits, default=0) >= 0.3:
                groups[fits.index(max(fits))][2][turn] = tuple(place)
            else:
                groups.append((read, name, {turn: tuple(place)}))
    kept = [(name, by) for _, name, by in groups if 2 * len(by) + (0 in by) > len(answers)]
    return [(*shape.middle(list(by.values())), name) for name, by in kept]


def _covered(kind: str, regions, side) -> dict:
    """By class, which characters, moments or pixels have it."""
    at = np.arange(WORD * side) if kind == "spans" else (np.arange(MOMENTS) + 0.5) * side / MOMENTS
    cover: dict = {}
    for *place, name in regions:
        inside = pixels(place) if kind == "masks" else (place[0] <= at) & (at < place[1])
        cover[name] = cover.get(name, False) | inside
    return cover


def by_amount(kind: str, label, truth: Marks) -> Marked:
    """Whether the whole label is right still goes by its regions."""
    ours, true = _covered(kind, label, truth.side), _covered(kind, truth, truth.side)
    both = {name: ours[name] & true[name] for name in ours.keys() & true}
    amounts = (Counter({name: int(at.sum()) for name, at in each.items()}) for each in (both, ours, true))
    return _marked(*amounts)._replace(right=by_region(SHAPES[kind], label, truth, _least(kind)).right)


def _least(kind: str) -> float:
    return 1 if kind == "spans" else 0.5


def _regions_of(kind: str, cover: dict, side) -> list:
    if kind == "masks":
        return [(inside, name) for name, inside in cover.items() if inside.any()]
    step = 1 if kind == "spans" else side / MOMENTS
    edges = {name: np.flatnonzero(np.diff(at, prepend=False, append=False)) for name, at in cover.items()}
    return [(*pair, name) for name, at in edges.items() for pair in (step * at.reshape(-1, 2)).tolist()]


def majority_by_amount(kind: str, full: bool, answers: list[Marks]) -> list:
    """Under full cover, the commonest class wins."""
    counts: dict = {}
    for turn, answer in enumerate(answers):
        for name, inside in _covered(kind, answer, answer.side).items():
            counts[name] = counts.get(name, 0) + inside * (2 + (turn == 0))
    best = np.argmax(list(counts.values()), axis=0) if full else None
    cover = {name: best == k if full else n > len(answers) for k, (name, n) in enumerate(counts.items())}
    return _regions_of(kind, cover, answers[0].side)


def _shares(rng, traits, fewest=1) -> np.ndarray:
    shares = rng.uniform(0.3, 1) ** np.arange(max(fewest, rng.choice([1, 2, 3, 4, 8])))
    if len(shares) > 1 and rng.random() < 0.4:
        shares[-1] = log_uniform(rng, 0.01, 0.1) * shares[:-1].sum()
    traits.append(f"{len(shares)} classes, the rarest {shares.min() / shares.sum():.1%}")
    return shares / shares.sum()


def _plan(rng, kind, most_tasks, per_task) -> Plan:
    plan = Plan.draw(rng, min(most_tasks, SHAPES[kind].most_marks // 3))
    room = max(20, int(SHAPES[kind].most_marks / (max(per_task, 1) * plan.n_votes)))
    return Plan(min(plan.n_tasks, room), plan.n_workers, plan.n_votes, plan.dealing)


def _boxes(rng, count, across, down) -> np.ndarray:
    """Each in a cell of its own, in reading order."""
    cells = np.sort(rng.permutation(across * down)[:count])
    sides = rng.uniform(0.4, 0.9, (len(cells), 2))
    corners = np.column_stack([cells % across, cells // across]) + rng.random(sides.shape) * (1 - sides)
    return np.hstack([corners, corners + sides]) / [across, down, across, down]


def _in_pieces(rng, kind, region) -> list:
    if kind == "tracks":
        keys, cut = region[0], rng.integers(2, len(region[0]) - 1)
        return [(keys[: cut + rng.integers(2)], region[1]), (keys[cut:], region[1])]
    start, end, name = region
    cut = start + WORD * int(rng.uniform(0.3, 0.7) * (end - start) / WORD)
    return [(start, cut - 1, name), (cut, end, name)] if cut > start else [region]


def scattered(kind: str, rng, most_tasks) -> Project:
    """Regions with room between them."""
    shape, long = SHAPES[kind], kind == "spans" and rng.random() < 0.35
    style = str(rng.choice(["a few a task", "mostly empty", "crowded"], p=[0.5, 0.3, 0.2]))
    mean = rng.uniform(8, 16) if style == "crowded" and not long else rng.uniform(1, 4)
    busy = rng.uniform(0.05, 0.3) if style == "mostly empty" else 1
    plan = _plan(rng, kind, most_tasks, mean * busy)
    traits = [str(plan), style]
    shares, guesses = _shares(rng, traits), plan.guessers(rng, traits)
    grid = (6 if long else 36 if kind == "spans" else 20, 1) if kind in ("spans", "segments") else (5, 5)

    def sometimes(trait, chance):
        drawn = rng.random() < chance
        traits.extend([trait] * drawn)
        return drawn

    mixed = sometimes("mixed sizes", 0.3 * (kind not in ("spans", "masks")))
    stacked = sometimes("stacked classes", 0.2 * (kind == "boxes" and len(shares) > 1))
    faint, quitting = sometimes("faint regions", 0.3), sometimes("some stop half way", 0.2)
    splitting = sometimes("some split", 0.5 * (long or kind == "tracks")) * rng.uniform(
        0, 0.4, plan.n_workers
    )
    errors = {"both": ((0.03, 0.3), (0.02, 0.2)), "misses": ((0.2, 0.5), (1e-4, 0.005))}
    errors["false alarms"] = (0.005, 0.04), (0.1, 0.6)
    rates = [log_uniform(rng, *ends) for ends in errors[rng.choice(list(errors), p=[0.5, 0.3, 0.2])]]
    rates += [log_uniform(rng, 0.005, 0.15), log_uniform(rng, 0.1, 0.25) if long else rng.uniform(0.02, 0.1)]
    care = rng.lognormal(0, rng.choice([0, 0.4]), (4, plan.n_workers))
    miss, stray, slip, shake = np.minimum(care * np.c_[rates], [[0.7], [1], [0.3], [0.3 if long else 0.13]])
    traits.append("misses {:.2f}, strays {:.3f}, slips {:.2f}, shake {:.2f}".format(*rates))
    traits += ["long spans"] * long + ["unequal"] * bool(care.std())
    sides = (shape.side * (rng.choice([0.5, 6.25], plan.n_tasks) if mixed else np.ones(plan.n_tasks))).astype(
        int
    )

    def things(count):
        """Each has a box, its classes, and how easily it is overlooked."""
        names = partial(rng.choice, len(shares), replace=False, p=shares)
        return [
            (box, names(1 + (stacked and rng.random() < 0.3)), rng.gamma(1) if faint else 1)
            for box in _boxes(rng, count, *grid)
        ]

    def drawn(task, found):
        side = int(sides[task])
        return Marks(
            [(*shape.draw(box, side), f"class {k}") for box, names, _ in found for k in sorted(set(names))],
            side,
        )

    scenes = [things(rng.poisson(mean) * (rng.random() < busy)) for _ in range(plan.n_tasks)]

    def answer(task, worker):
        if guesses[worker]:
            return drawn(task, things(rng.poisson(mean * busy)))
        scene, seen = scenes[task], []
        stop = rng.integers(len(scene) + 1) if quitting and worker % 2 and rng.random() < 0.4 else None
        for box, names, hardness in scene[:stop]:
            if rng.random() > miss[worker] * hardness:
                off = rng.normal(0, shake[worker], 4) * np.tile(box[2:] - box[:2], 2)
                moved = np.sort(np.clip(box + off, 0, 1).reshape(2, 2), axis=0).ravel()
                said = [rng.integers(len(shares)) if rng.random() < slip[worker] else k for k in names]
                seen.append((moved, said, 0))
        marks = drawn(task, seen + things(rng.poisson(stray[worker] * mean * busy)))
        split = [_in_pieces(rng, kind, m) if rng.random() < splitting[worker] else [m] for m in marks]
        return Marks([piece for pieces in split for piece in pieces], marks.side)

    mark = partial(by_amount, kind) if long else partial(by_region, shape, least=_least(kind))
    baseline = partial(majority_by_amount, kind, False) if long else partial(majority_by_region, shape)
    frame = plan.votes(rng, answer, lambda given: not given, lambda one, other: mark(one, other).right)
    texts = {"texts": dict.fromkeys(range(plan.n_tasks), "word " * shape.side)}
    options = texts if kind == "spans" and sometimes("texts", 0.7) else {}
    truth = [drawn(task, scene) for task, scene in enumerate(scenes)]
    return Project(frame, truth, baseline, mark, options, traits, not faint, not guesses.any())


def full_cover(kind: str, rng, most_tasks) -> Project:
    """Every moment or pixel has the class of the nearest centre. Workers move and misname the centres."""
    n_parts, together = round(log_uniform(rng, 3, 40)), rng.choice([1, 4])
    plan, side = _plan(rng, kind, most_tasks, n_parts), 48 if kind == "masks" else 60
    traits = [str(plan), f"full cover in {n_parts} parts, {together} to a region"]
    shares, guesses = _shares(rng, traits, fewest=2), plan.guessers(rng, traits)
    care = rng.lognormal(0, rng.choice([0, 0.4]), (2, plan.n_workers))
    slip, shake = np.minimum(care * [[log_uniform(rng, 0.02, 0.3)], [log_uniform(rng, 0.003, 0.03)]], 0.45)
    traits.append(f"slips {slip.mean():.2f} ± {slip.std():.2f}, shake {shake.mean():.3f}")
    at = np.indices((side, side) if kind == "masks" else (MOMENTS,))
    at = np.moveaxis(at / at.shape[1], 0, -1)
    centres = rng.random((plan.n_tasks, n_parts, at.shape[-1]))
    classes = rng.choice(len(shares), (plan.n_tasks, n_parts), p=shares)
    # A part has the class of the nearest leading part, so one slip can fall inside a true region.
    gaps = np.square(centres[:, :, None] - centres[:, None, ::together]).sum(axis=-1)
    classes = np.take_along_axis(classes, gaps.argmin(axis=-1), axis=1)

    def drawn(places, names):
        painted = names[np.square(at[..., None, :] - places).sum(axis=-1).argmin(axis=-1)]
        return Marks(_regions_of(kind, {f"class {k}": painted == k for k in np.unique(names)}, side), side)

    def answer(task, worker):
        slips = rng.random(n_parts) < (1 if guesses[worker] else slip[worker])
        names = np.where(slips, rng.integers(len(shares), size=n_parts), classes[task])
        return drawn(rng.normal(centres[task], shake[worker]), names)

    mark = partial(by_amount, kind)
    frame = plan.votes(rng, answer, lambda given: len(given) < 3, lambda one, other: mark(one, other).right)
    truth, baseline = [*map(drawn, centres, classes)], partial(majority_by_amount, kind, True)
    return Project(frame, truth, baseline, mark, {}, traits, True, not guesses.any())


def regions(kind: str, rng, most_tasks) -> Project:
    full = kind in ("segments", "masks") and rng.random() < 0.35
    return (full_cover if full else scattered)(kind, rng, most_tasks)


GENERATORS = {kind: partial(regions, kind) for kind in SHAPES}
