"""Models beside people, where an answer is a number."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..._core.arrays import Floats, Mask
from ...votes import Votes
from ..engine.fit import Fit
from .sample import (
    FEWEST_CHECKS,
    answered_by_checked_models,
    answered_by_models,
    hold_out,
    is_a_gain,
    sample_of,
    unanimous,
)

WORTHS = np.array([0.125, 0.25, 0.5, 1, 2, 4])
"""How many people the models together may count as."""
PENALTIES = 10.0 ** np.arange(-2, 3)


def join_numbers(votes: Votes, own: Fit) -> Fit:
    """`own` is the fit of the people's votes."""
    people, voted, sample = votes.people, answered_by_models(votes), sample_of(votes)
    models = votes.select(votes.by_model)
    table = np.full((votes.n_tasks, models.n_workers), np.nan)
    table[models.task, models.worker] = models.label
    panel, spread = np.full((2, votes.n_tasks), np.nan)
    panel[voted] = _panel(table[voted], own.labels[voted], sample[voted])
    spread[voted] = np.nanstd(table[voted], axis=1)

    checked = sample & (people.per_task > 1)
    rest, rows = hold_out(people, checked)
    others = pd.Series(rest.label).groupby(rest.task).median().to_numpy()[checked[rest.per_task > 0]]
    held, count = people.label[rows], rest.per_task[checked]
    errors = np.abs(others + WORTHS[:, None] / (WORTHS[:, None] + count) * (panel[checked] - others) - held)
    best = errors.sum(axis=1).argmin()

    labels, confidence, alone = own.labels.copy(), own.confidence.copy(), voted & ~sample
    if is_a_gain(np.abs(others - held) - errors[best]):
        moved = sample & ~unanimous(people)
        labels[moved] += WORTHS[best] / (WORTHS[best] + people.per_task[moved]) * (panel - labels)[moved]
    labels[alone] = panel[alone]
    unchecked = alone & ~answered_by_checked_models(models, sample)
    labels[unchecked] = np.nanmedian(table[unchecked], axis=1) if unchecked.any() else 0
    if len(people) and not (people.label % 1).any():  # counts and ratings stay whole
        labels = np.where(labels == own.labels, labels, labels.round() + 0.0)
    confidence[alone] = 1 / (1 + _relative_error(people, panel, checked) * _relative_doubt(spread)[alone])
    confidence[unchecked] = np.minimum(confidence[unchecked], 0.5)  # that of a lone person
    return replace(own, labels=labels, confidence=confidence, tied=own.tied.copy())


def _panel(table: Floats, truth: Floats, known: Mask) -> Floats:
    """The models' one answer to each task, from a table of tasks x models.

    It is their median, one model's answer, or a regression on them all, whichever is nearest to the people.
    On the sample the regression leaves out the task that it predicts, so that it can be judged there.
    """
    middle = np.nanmedian(table, axis=1)
    if known.sum() < FEWEST_CHECKS:
        return middle
    table = np.where(np.isnan(table), middle[:, None], table)
    candidates = [middle, *table.T, *_regressions(table, middle, truth, known)]
    return min(candidates, key=lambda answers: np.abs(answers - truth)[known].sum())


def _regressions(table: Floats, middle: Floats, truth: Floats, known: Mask) -> list[Floats]:
    """Ridge regressions that correct the median, for each of the penalties."""
    # A wild answer counts as one at the edge of what the sample shows.
    apart = table - middle[:, None]
    apart = np.clip(apart, *np.quantile(apart[known], [0.01, 0.99], axis=0))
    features = np.column_stack([middle, apart])
    features = (features - features[known].mean(axis=0)) / (middle[known].std() or 1.0)
    features = np.column_stack([np.ones(len(table)), features])
    seen, gaps = features[known], (truth - middle)[known]
    limits = min(truth[known].min(), middle.min()), max(truth[known].max(), middle.max())
    found = []
    for penalty in PENALTIES:
        inverse = np.linalg.inv(seen.T @ seen + np.diag([0.01] + [penalty] * (seen.shape[1] - 1)))
        correction = features @ (inverse @ (seen.T @ gaps))
        leverage = np.einsum("jf,jf->j", seen @ inverse, seen)
        correction[known] = (correction[known] - leverage * gaps) / (1 - leverage)
        found.append(np.clip(middle + correction, *limits))
    return found


def _relative_error(people: Votes, panel: Floats, checked: Mask) -> float:
    """The panel's squared error, in units of one person's. Without the means to tell, it is one person's."""
    if checked.sum() < FEWEST_CHECKS:
        return 1.0
    rows = checked[people.task]
    noise = pd.Series(people.label[rows]).groupby(people.task[rows]).var().mean()
    missed = np.mean((people.label[rows] - panel[people.task[rows]]) ** 2)
    if not noise:
        return np.inf if missed else 0.0
    return float(max(missed / noise - 1, 1 / np.sqrt(checked.sum())))


def _relative_doubt(spread: Floats) -> Floats:
    """1 on the average task, and more where the models differ more."""
    squares = (spread / (np.nanmax(spread) or 1.0)) ** 2
    return (1 + squares / usual) / 2 if (usual := np.nanmean(squares)) else np.ones(len(spread))
