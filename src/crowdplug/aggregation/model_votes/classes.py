"""Models beside people, where an answer is one class."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy

from ..._core.arrays import Floats, Mask
from ...votes import Votes
from ..engine.fit import Fit
from .people import People
from .regression import Regression, validated
from .sample import (
    FEWEST_CHECKS,
    answered_by_checked_models,
    answered_by_models,
    answered_by_people,
    at_most,
    on_tasks,
    sample_of,
    unanimous,
)

MOST_TASKS, MOST_CELLS = 20_000, 1_000_000
"""The regression learns from no more tasks, or tasks x classes, than these."""
ONLY_JUST = 1.01


class Chances(NamedTuple):
    """Our own, by task of the sample and class: of the truth `without` the models and with them, and of the
    `next_vote` by a person."""

    without: Floats
    joint: Floats
    next_vote: Floats


def join_classes(votes: Votes, own: Fit) -> Fit:
    """`own` is the fit of the people's votes."""
    assert own.scores is not None
    sample, models = sample_of(votes), replace(votes.select(votes.by_model), models=frozenset())
    scores, labels, tied = own.scores.copy(), own.labels.copy(), own.tied.copy()
    alone, backed = answered_by_models(votes) & ~sample, answered_by_checked_models(models, sample)
    if sample.any():
        regression, ours = _learn(votes, models, sample, own.scores)
        scores[alone & backed] = np.exp(regression.logs(on_tasks(models, alone & backed)))
        is_enough = sample.sum() >= FEWEST_CHECKS
        if own.probabilistic and is_enough:
            moved = _moved(scores[sample], ours.without, ours.joint)
            scores[sample] = _defended(moved, own.labels[sample], ours, unanimous(votes.people)[sample])
            best = Fit.from_scores(scores[sample])
        else:  # the people's scores stand, and the models break their ties
            top = np.isclose(scores[sample], scores[sample].max(axis=1, keepdims=True), rtol=1e-12, atol=0)
            best = Fit.from_scores(top * (1 + (ours.joint if is_enough else _unchecked(models, sample))))
        labels[sample], tied[sample] = best.labels, best.tied
    if (alone & ~backed).any():
        scores[alone & ~backed] = _unchecked(models, alone & ~backed)
    best = Fit.from_scores(scores[alone])
    labels[alone], tied[alone] = best.labels, best.tied
    confidence = np.where(sample | alone, scores[np.arange(votes.n_tasks), labels], own.confidence)
    return replace(own, labels=labels, confidence=confidence, tied=tied, scores=scores)


def _unchecked(models: Votes, tasks: Mask) -> Floats:
    """The chances of the classes on these tasks, with nothing learnt about the models."""
    own = on_tasks(models, tasks)
    return np.exp(Regression(own, np.zeros(own.n_workers, np.int64)).logs(own))


def _learn(votes: Votes, models: Votes, sample: Mask, scores: Floats) -> tuple[Regression, Chances]:
    """First how far to trust the people, then what the models' votes say. `scores` are the method's."""
    by_people = answered_by_people(votes)
    people = People(votes.people.select_tasks(by_people))
    people.learn_from_each_other()
    lesson = at_most(sample, min(MOST_TASKS, MOST_CELLS // models.n_classes))
    n_checked = np.bincount(models.worker[sample[models.task]], minlength=models.n_workers)
    first = Regression(models, n_checked)
    first.fit(on_tasks(models, lesson), people.evidence()[lesson[by_people]])
    people.take_credit(first.logs(on_tasks(models, by_people)))

    evidence = people.best_evidence(scores[by_people])
    regression = validated(models, n_checked, lesson, evidence[lesson[by_people]])
    regression.fit(on_tasks(models, lesson), evidence[lesson[by_people]])
    evidence, logs = evidence[sample[by_people]], regression.logs(on_tasks(models, sample))
    usual = scipy.special.logsumexp(logs, axis=0)
    without, joint = (scipy.special.softmax(evidence + prior, axis=1) for prior in (usual, logs))
    return regression, Chances(without, joint, people.next_vote(joint))


def _moved(chances: Floats, before: Floats, after: Floats) -> Floats:
    """The method's chances, moved as the models move ours from `before` to `after`.

    A class that loses a share of its chance there loses the same share here, to the classes that gain. Where
    the models change nothing for us, they thus change nothing for a method that is less sure than we are.
    """
    lost = chances * np.maximum(before - after, 0) / np.maximum(before, 1e-300)
    gains = np.maximum(after - before, 0) + 1e-300
    return chances - lost + lost.sum(axis=1, keepdims=True) * gains / gains.sum(axis=1, keepdims=True)


def _defended(chances: Floats, label: np.ndarray, ours: Chances, stays: Mask) -> Floats:
    """The label also `stays`, if only just, where we find it truer, or likelier from one more person."""
    rows, winner = np.arange(len(chances)), chances.argmax(axis=1)
    for witness in ours.joint, ours.next_vote:
        stays = stays | (witness[rows, label] > witness[rows, winner])
    rows = rows[stays & (winner != label)]
    chances[rows, label[rows]] = ONLY_JUST * chances[rows, winner[rows]]
    return chances / chances.sum(axis=1, keepdims=True)
