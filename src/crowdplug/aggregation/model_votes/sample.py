"""The tasks on which models can be checked, and ways to check them."""

from dataclasses import replace

import numpy as np

from ..._core.arrays import Counts, Floats, Mask
from ..._core.groups import starts_of
from ...votes import Gold, Votes

FEWEST_CHECKS = 10
SAME = 1 - 1e-9
"""The similarity from which two answers are one."""


def answered_by_models(votes: Votes) -> Mask:
    return votes.per_task > votes.people.per_task


def answered_by_people(votes: Votes) -> Mask:
    """Gold is a person's answer too."""
    answered = votes.people.per_task > 0
    answered[votes.gold.task] = True
    return answered


def sample_of(votes: Votes) -> Mask:
    return answered_by_models(votes) & answered_by_people(votes)


def by_checked_model(models: Votes, sample: Mask) -> Mask:
    """By vote, whether its model has any vote on the sample."""
    return np.bincount(models.worker, sample[models.task], models.n_workers)[models.worker] > 0


def answered_by_checked_models(models: Votes, sample: Mask) -> Mask:
    return np.bincount(models.task, by_checked_model(models, sample), models.n_tasks) > 0


def at_most(tasks: Mask, most: int) -> Mask:
    """No more than this many of these tasks, and the same ones on every run."""
    codes = np.flatnonzero(tasks)
    if len(codes) <= most:
        return tasks
    kept = np.zeros(len(tasks), bool)
    kept[np.random.default_rng(0).choice(codes, most, replace=False)] = True
    return kept


def on_tasks(models: Votes, tasks: Mask) -> Votes:
    """Unlike `select_tasks`, this keeps the code of every model."""
    rows, starts = tasks[models.task], starts_of(models.per_task[tasks])
    worker, label = models.worker[rows], models.label[rows]
    return Votes(models.kind, models.tasks[tasks], models.workers, models.classes, starts, worker, label)


def unanimous(people: Votes) -> Mask:
    """The tasks to which two people or more gave the same answer, and nobody another."""
    dissent = people.kind.similarities(people.label, people.label[people.starts[people.task]]) < SAME
    return (people.per_task > 1) & (np.bincount(people.task, dissent, people.n_tasks) == 0)


def hold_out(people: Votes, tasks: Mask) -> tuple[Votes, Counts]:
    """The votes without gold and without one vote of each of these tasks, and those votes' rows."""
    codes = np.flatnonzero(tasks)
    rows = people.starts[codes] + np.random.default_rng(0).integers(people.per_task[codes])
    kept = np.ones(len(people), bool)
    kept[rows] = False
    return replace(people.select(kept), gold=Gold(label=people.label[:0])), rows


def is_a_gain(gains: Floats) -> bool:
    """Whether their mean is above 0 by more than its standard error."""
    return len(gains) >= FEWEST_CHECKS and bool(gains.mean() > gains.std() / np.sqrt(len(gains)))
