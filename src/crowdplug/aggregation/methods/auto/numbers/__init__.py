"""`auto` for numbers: the median where answers are exact, and otherwise a model of each worker's errors."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ....._core.arrays import Floats, Mask
from .....votes import Gold, Votes
from ....engine.fit import Fit
from ....engine.runtime import Runtime
from ....numeric import number_fit
from ..members import round_reporter
from .gold import Correction, crowd_correction
from .middle import Middle, middle_of, repeats, without_slips
from .scale import LARGEST, Scale, fitted_scale
from .workers import ROUNDS, established_biases, fit_workers, task_medians

EXACT_SHARE = 1 / 3
"""From this share of votes that repeat another exactly, an odd vote is a slip and no measurement."""
RATING_SHARE = 2 / 3
"""On a rating scale, agreement comes easily, and counts only from this share of the votes."""
FRACTIONS = 0.15
"""Answers are still taken for counts with this share of fractions among those that are not 0."""
HEAPED = 0.1
"""A value with this share of all votes, such as 0 for "none", is an answer of its own that no bias moves."""


class Answers(NamedTuple):
    """A value for each task, with the workers' columns and the rounds of the model that gave it, if any."""

    values: Floats
    columns: dict[str, Floats]
    n_iter: int


def blend_numbers(votes: Votes, runtime: Runtime) -> Fit:
    scale = fitted_scale(votes.label, middle_of(votes, Scale()).vote[votes.task])
    middle = middle_of(votes, scale)
    fair = votes.gold[~votes.gold.reviewed]
    tick = round_reporter(runtime, 2 * ROUNDS * (1 + bool(len(fair))))

    def answers(gold: Gold) -> Answers:
        sound = without_slips(replace(votes, gold=gold), scale, middle)
        centre = middle_of(sound, scale)
        if _is_exact(sound, centre, RATING_SHARE if scale.end else EXACT_SHARE):
            settled = [middle.vote == middle.median, centre.clear]
            return Answers(np.select(settled, [middle.vote, centre.vote], centre.median), {}, 0)
        return _measured(sound, scale, centre, tick)

    correction = Correction()
    if len(fair):
        correction = crowd_correction(answers(fair[:0]).values[fair.task], fair.label)
    values, columns, n_iter = answers(replace(votes.gold, label=correction.undo(votes.gold.label)))
    typical, values = np.median(values, keepdims=True), correction.apply(values)
    values = _within_limits(votes, values if scale.end else _as_counts(votes, middle, values))

    fit = number_fit(votes, values)
    if columns:
        columns["bias"] += typical - correction.apply(typical)
    # The model has no figures for a worker who was never checked, or whose every vote was a slip.
    columns = {name: np.where(np.isnan(own), fit.worker_columns[name], own) for name, own in columns.items()}
    confidence = number_fit(_on(scale, votes), scale.forward(values)).confidence
    return replace(
        fit, confidence=confidence, worker_columns={**fit.worker_columns, **columns}, n_iter=n_iter
    )


def _is_exact(votes: Votes, middle: Middle, share: float) -> bool:
    """Whether workers often give the very same number, as when they copy it. Tasks at the commonest value
    are left aside unless there is nothing else, since anybody can agree on "none"."""
    same, others = np.maximum(repeats(votes, middle.vote) - 1, 0), votes.per_task - 1
    counted = middle.vote != pd.Series(middle.vote).mode()[0]
    counted |= not others[counted].any()
    return same[counted].sum() >= share * others[counted].sum()


def _measured(votes: Votes, scale: Scale, middle: Middle, tick: Callable[[], None]) -> Answers:
    """The average of two models of the workers, on the scale where errors are of one size."""
    sign = scale.signs(middle.vote)
    level, start = _on(scale, votes, sign), scale.forward(sign * middle.vote)
    strays = np.abs(level.label - start[votes.task])
    centre, unit = np.median(start), 1.5 * np.median(strays[strays > 0])

    def standard(values: Floats) -> Floats:
        return np.clip((values - centre) / unit, -LARGEST, LARGEST)

    def restored(values: Floats) -> Floats:
        return sign * scale.back(centre + unit * values)

    level = replace(
        level, label=standard(level.label), gold=replace(level.gold, label=standard(level.gold.label))
    )
    lone, agreed = votes.per_task == 1, repeats(votes, middle.vote)
    heaped = _heaped(votes, middle.vote)
    learn = ~lone & ~(heaped & (agreed == votes.per_task))
    learn[votes.gold.task] = True
    stretched, scattered = (
        fit_workers(level, standard(start), learn[votes.task], tick, gains) for gains in (True, False)
    )

    # An answer leaves the range of its own votes only as far as their workers' biases are established.
    bias = established_biases(level, scattered, learn[votes.task])[votes.worker]
    both, first = np.sort([level.label, level.label - bias], axis=0), votes.starts[:-1]
    low, high = np.minimum.reduceat(both[0], first), np.maximum.reduceat(both[1], first)
    values = np.where(lone, (level.label - bias)[first], (stretched.values + scattered.values) / 2)
    # Two votes of equal weight meet at their plain mean, on any scale.
    values += standard(scale.forward(sign * middle.median)) - task_medians(level, level.label)
    values = restored(np.clip(values, low, high))

    # Where the scale has no end to run into, votes that agree exactly are no coincidence.
    enough = np.maximum(RATING_SHARE * votes.per_task, 2) if scale.end else 2
    stays = np.where(
        lone,
        (low == high) | heaped,
        (agreed >= enough) & (middle.clear | (middle.vote == middle.median)),
    )
    length = np.where(
        np.bincount(votes.worker, learn[votes.task], votes.n_workers), unit * scale.slope(middle.vote), np.nan
    )
    columns = {"bias": length * scattered.bias, "noise": length * np.sqrt(scattered.variance)}
    return Answers(np.where(stays, middle.vote, values), columns, 2 * ROUNDS)


def _on(scale: Scale, votes: Votes, sign: Floats | None = None) -> Votes:
    """The votes and gold on this scale, each first multiplied by its task's sign."""
    sign = np.ones(votes.n_tasks) if sign is None else sign
    gold = replace(votes.gold, label=scale.forward(sign[votes.gold.task] * votes.gold.label))
    return replace(votes, label=scale.forward(sign[votes.task] * votes.label), gold=gold)


def _heaped(votes: Votes, values: Floats) -> Mask:
    given, counts = np.unique(votes.label, return_counts=True)
    return np.isin(values, given[counts >= max(HEAPED * len(votes), 2)])


def _as_counts(votes: Votes, middle: Middle, values: Floats) -> Floats:
    """Counts were rounded when they were given, so they leave the median only by a whole step."""
    if (votes.label % 1 > 0).sum() > FRACTIONS * np.count_nonzero(votes.label):
        return values
    whole = np.where(np.abs(values - middle.median) < 0.75, middle.median, values.round() + 0.0)
    return np.where(middle.vote % 1, values, whole)


def _within_limits(votes: Votes, values: Floats) -> Floats:
    """An extreme that was given more than once may be a limit, such as 0 for a count, so it is not passed."""
    given = np.concatenate([votes.label, votes.gold.label])
    for end, keep_within in (given.min(), np.maximum), (given.max(), np.minimum):
        if (given == end).sum() > 1:
            values = keep_within(values, end)
    return values
