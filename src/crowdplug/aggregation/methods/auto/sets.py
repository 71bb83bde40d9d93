"""`auto` for sets: the answers to a question for each class, joined by how many classes a task tends to have.

Where people pick the one class that fits best, each class can lack a majority, and yet one of them is right.
"""

from dataclasses import replace

import numpy as np
import scipy

from ...._core.arrays import Floats, Mask
from ...._core.groups import sum_by
from ....votes import Votes
from ...engine.fit import Fit

PRIOR_VOTES = 10.0
"""Imagined votes of each size, which keep a rare size from counting for much."""
MOST_SIZES = 24
SPLIT_LOG_ODDS = -0.7
"""The most that being common can do for a class which one of two voters ticked."""
CHUNK_CELLS = 2**22


def join_classes(votes: Votes, apart: Fit) -> Fit:
    assert apart.scores is not None
    if not votes.n_classes:
        return apart
    code = {name: position for position, name in enumerate(votes.classes)}
    sizes = np.fromiter(map(len, votes.label), np.int64, len(votes))
    ticked = np.array([code[name] for answer in votes.label for name in answer], np.int64)
    cells = np.repeat(votes.task, sizes) * np.int64(votes.n_classes) + ticked
    ticks = sum_by(cells, np.ones(len(cells)), apart.scores.size).reshape(apart.scores.shape)

    chances = np.clip(_without_favour(votes, ticks, apart.scores), 1e-12, 1 - 1e-12)
    weights = _size_weights(sizes, ticks.sum(axis=0) / len(votes))
    by_class = (chances > 0.5) & ~np.isclose(chances, 0.5, rtol=1e-9, atol=0)
    labels = _as_sets(votes, by_class)
    # A set that half of the voters gave stands, or a stray tick would pass for the class that a task needs.
    given = 2 * np.bincount(votes.task, votes.label == labels[votes.task]) >= votes.per_task
    likeliest, tied = _likeliest(chances, weights, ticks > 0)
    chosen = np.where(given[:, None], by_class, likeliest)

    step = 1 + CHUNK_CELLS // (votes.n_classes * len(weights))
    parts = [_joined(chances[start : start + step], weights) for start in range(0, votes.n_tasks, step)]
    total, joined = (np.concatenate(part) for part in zip(*parts, strict=True))
    weight = weights[np.minimum(chosen.sum(axis=1), len(weights) - 1)]
    return replace(
        apart,
        labels=_as_sets(votes, chosen),
        confidence=np.minimum(np.where(chosen, chances, 1 - chances).prod(axis=1) * weight / total, 1),
        tied=apart.tied | (tied & ~given),
        scores=np.where(apart.scores > 0, joined, 0),
    )


def _without_favour(votes: Votes, ticks: Floats, chances: Floats) -> Floats:
    """Two votes can't tell a miss from a stray tick, so a class does not win their tie by being common."""
    split = (votes.per_task[:, None] == 2) & (ticks == 1) & (chances > 0.5 + 1e-9)
    usual = scipy.special.logit(np.clip(chances.mean(axis=0), 1e-9, 1 - 1e-9))
    odds = np.exp(np.minimum(SPLIT_LOG_ODDS - usual, 0))
    return np.where(split, chances * odds / (chances * odds + 1 - chances), chances)


def _size_weights(sizes: np.ndarray, tick_rates: Floats) -> Floats:
    """How much commoner each size of vote is than if classes were ticked independently. The last size stands
    for all larger ones too."""
    n_sizes = min(sizes.max() + 2, MOST_SIZES)
    expected = np.eye(1, n_sizes)
    for rate in tick_rates:
        expected = _with_class(expected, rate)
    found = np.bincount(np.minimum(sizes, n_sizes - 1), minlength=n_sizes)
    return (found + PRIOR_VOTES) / (len(sizes) * expected[0] + PRIOR_VOTES)


def _with_class(by_size: Floats, chance: Floats | float) -> Floats:
    """Tasks x sizes: the chance of each size, with one more class that may be present."""
    larger = by_size * (1 - chance)
    larger[:, 1:] += by_size[:, :-1] * chance
    larger[:, -1:] += by_size[:, -1:] * chance
    return larger


def _joined(chances: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each task's mean weight, and each class's chance once sets are weighed by size (forward-backward)."""
    before = [np.repeat(np.eye(1, len(weights)), len(chances), axis=0)]
    for chance in chances.T[:-1]:
        before.append(_with_class(before[-1], chance[:, None]))
    after, present = np.broadcast_to(weights, before[0].shape), np.empty_like(chances)
    for column in reversed(range(chances.shape[1])):
        chance, if_present = chances[:, [column]], np.hstack([after[:, 1:], after[:, -1:]])
        present[:, column] = chance[:, 0] * np.einsum("js,js->j", before[column], if_present)
        after = chance * if_present + (1 - chance) * after
    return after[:, 0], np.minimum(present / after[:, :1], 1)


def _likeliest(chances: Floats, weights: Floats, ticked: Mask) -> tuple[Mask, Mask]:
    """The likeliest set of classes that somebody ticked, and whether a class outside it is as likely."""
    log_odds = np.where(ticked | (chances > 0.5), scipy.special.logit(chances), -1e9).round(9)
    order = np.argsort(-log_odds, axis=1, kind="stable")
    ranked = np.pad(np.take_along_axis(log_odds, order, axis=1), ((0, 0), (1, 0)))
    sizes = np.minimum(np.arange(ranked.shape[1]), len(weights) - 1)
    size = (ranked.cumsum(axis=1) + np.log(weights[sizes])).argmax(axis=1)
    chosen = order.argsort(axis=1) < size[:, None]
    last = ranked[np.arange(len(size)), size][:, None]
    return chosen, (size > 0) & ((log_odds == last) & ~chosen).any(axis=1)


def _as_sets(votes: Votes, chosen: Mask) -> np.ndarray:
    names = votes.classes.tolist()
    return np.fromiter((frozenset(names[c] for c in np.flatnonzero(row)) for row in chosen), dtype=object)
