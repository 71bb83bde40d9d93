"""What the rest of the crowd shows about each worker, for each kind of answer."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from .._core import count_pass
from .._core.arrays import Floats, Mask
from .._core.groups import mean_by, ratio, sum_by
from .._core.records import right_votes, surprises
from .._core.tally import column_sums
from ..aggregation import Fit, Runtime
from ..aggregation.passes import Passes
from ..votes import Votes
from .answers import count_alike

ROUNDS = 30
ROW_PRIOR = 4.0
"""Imagined votes that pull a worker's record on one class towards their overall accuracy."""
CROWD_PRIOR = 2.0
"""Imagined votes that pull a worker's accuracy towards the crowd's."""
SKILLS = np.linspace(0.1, 0.9, 9)
"""The skills that a worker who does not guess may have. 0 is guessing, 1 is always right."""
SKILL_PRIOR = 0.5
"""Imagined workers of each of those skills."""
SOME_PARTS = 0.1
"""The gain in similarity over chance that shows a worker to look at the tasks."""
RARE = 0.1
"""The odds that a worker guesses, before their votes are seen."""


class Evidence(NamedTuple):
    """By worker. Skill is how strongly their answers follow the truth, from 0 for guessing to 1.

    `trials` is the number of votes with a known truth that would tell as much about accuracy.
    `information` is one over the variance of the skill found for somebody who guesses.
    """

    accuracy: Floats
    trials: Floats
    skill: Floats
    information: Floats
    log_odds_of_guessing: Floats


def weigh_classes(votes: Votes, probas: Floats | None) -> Evidence:
    """Accuracy goes by the fit's chances. Skill needs each task's belief without one vote, which a small
    model of our own gives; it also stands in for a method that has no chances."""
    rows, count = (votes.starts, votes.worker, votes.label), votes.per_worker
    posterior, boost = _reference(votes, votes.soft_vote() if probas is None else np.array(probas, order="C"))
    chances = posterior if probas is None else np.ascontiguousarray(probas)
    right, variance = right_votes(*rows, chances, votes.n_workers)
    accuracy = right.sum(axis=1) / count
    # Where the truth is in doubt, a vote is only part of a trial (Louis 1982).
    centre = (accuracy * count + 0.5) / (count + 1)
    doubt = variance / (count * centre * (1 - centre))
    trials: Floats = np.clip(1 - doubt, 0.1, 1) * count

    # A worker of skill s gives a vote 1 + s * surprise times as often as a guesser with the same habits.
    surprise, information, likelihoods = surprises(*rows, posterior, boost, votes.answer_counts, SKILLS)
    return Evidence(accuracy, trials, ratio(surprise, information), information, _against([*likelihoods.T]))


def _reference(votes: Votes, start: Floats) -> tuple[Floats, Floats]:
    """Each worker has a hit rate and a false-alarm rate per class, which takes no classes x classes table.

    Returns the posterior, which overwrites `start`, and each worker's likelihood ratio for each answer.
    """
    passes = Passes(votes, Runtime(), start)
    count, answers = votes.per_worker[:, None], votes.answer_counts
    hits = right_votes(votes.starts, votes.worker, votes.label, start, votes.n_workers)[0]
    totals = column_sums(start)
    for _ in range(ROUNDS):
        met = np.zeros(answers.shape)
        count_pass(votes.starts, votes.worker, passes.posterior, met)
        crowd = (hits.sum() + 1.4) / (len(votes) + 2)
        accuracy = (hits.sum(axis=1, keepdims=True) + CROWD_PRIOR * crowd) / (count + CROWD_PRIOR)
        spread = ROW_PRIOR * (votes.n_classes - 1)
        hit_rate = (hits + ROW_PRIOR * accuracy) / (met + ROW_PRIOR)
        false_alarms = (answers - hits + ROW_PRIOR * (1 - accuracy)) / (count - met + spread)
        boost = hit_rate / false_alarms
        hits, totals, _, change = passes.boost(boost, totals + 1)
        if change < 1e-3:
            break
    return passes.posterior, boost


def weigh_numbers(votes: Votes) -> Evidence:
    """Skill is the correlation with gold, or with the mean of the others.

    It goes by ranks, or one mistyped number would drown the record of everybody on its task.
    """
    ranks = pd.Series(np.concatenate([votes.label, votes.gold.label])).rank().to_numpy()
    own = ranks[: len(votes)]
    others = ratio(sum_by(votes.task, own)[votes.task] - own, votes.per_task[votes.task] - 1)
    truth = np.full(votes.n_tasks, np.nan)
    truth[votes.gold.task] = ranks[len(votes) :]
    others = np.where(np.isnan(truth[votes.task]), others, truth[votes.task])
    own, others = (x - mean_by(votes.worker, x, votes.n_workers)[votes.worker] for x in (own, others))
    scale = np.sqrt(sum_by(votes.worker, own**2)) * np.sqrt(sum_by(votes.worker, others**2))
    skill = np.nan_to_num(ratio(sum_by(votes.worker, own * others), scale))
    # Where the checked tasks are much alike, nobody's answers can follow them, and little can be told.
    unit = float(np.clip(np.average(skill, weights=votes.per_worker) / SKILLS.mean(), 1e-9, 1))
    nothing = np.full(votes.n_workers, np.nan)
    information = (votes.per_worker - 1).astype(np.float64) * unit**2
    return _from_skill(nothing, nothing, skill / unit, information)


def weigh_structures(votes: Votes, fit: Fit, judged: Mask) -> Evidence:
    """Accuracy is the mean similarity of a worker's answers to their tasks' labels.

    A guesser's answer is as similar to any other task's label, so skill is how much better it fits its own.
    """
    rows = np.flatnonzero(judged)
    rows = rows[np.argsort(votes.worker[rows], kind="stable")]
    worker, size = votes.worker[rows], votes.n_workers
    count = np.bincount(worker, minlength=size)
    first = (count.cumsum() - count)[worker]
    truth = fit.labels[votes.task[rows]]
    score = votes.kind.similarities(votes.label[rows], truth)
    next_truth = truth[first + (np.arange(len(rows)) - first + 1) % count[worker]]
    chance = votes.kind.similarities(votes.label[rows], next_truth)
    gain = score - chance
    # Whole answers seldom match even for good workers, so skill is measured against the crowd's gain.
    unit = max(float(gain.mean()), 1e-9) / SKILLS.mean() if len(rows) else 1.0
    skill = mean_by(worker, gain, size)
    variance = (sum_by(worker, (gain - skill[worker]) ** 2, size) + 1) / (count + 1)
    evidence = _from_skill(
        mean_by(worker, score, size),
        count.astype(np.float64),
        np.nan_to_num(skill) / unit,
        count * unit**2 / variance,
    )
    if not votes.kind.graded:
        return evidence
    # Chance hardly ever gives the parts of a label, so a worker who finds some may be poor but is no guesser.
    unlike = truth != next_truth
    finds_parts = mean_by(worker[unlike], gain[unlike], size) > SOME_PARTS
    return evidence._replace(
        log_odds_of_guessing=np.where(finds_parts, -np.inf, evidence.log_odds_of_guessing)
    )


def made_by_others(votes: Votes, fit: Fit) -> Mask:
    """Leave out votes on tied tasks, and those that are the only vote for their task's label."""
    sole = (count_alike(votes) == 0) & (votes.label == fit.labels[votes.task])
    return np.isin(votes.task, votes.gold.task) | ~(sole | fit.tied[votes.task])


def _from_skill(accuracy: Floats, trials: Floats, skill: Floats, information: Floats) -> Evidence:
    likelihoods = [information * (skill**2 - (skill - s) ** 2) / 2 for s in SKILLS]
    # Guessers are rare, so a worker must also be clearly worse than one of middling skill.
    clearly_worse = np.log(RARE) - likelihoods[len(SKILLS) // 2]
    return Evidence(accuracy, trials, skill, information, np.minimum(_against(likelihoods), clearly_worse))


def _against(log_likelihoods: list[Floats]) -> Floats:
    """The log odds of guessing, from the log likelihood of each of SKILLS over that of guessing.

    How common each skill is comes from the crowd, so a hard job gives weak workers the benefit of the doubt.
    """
    table = np.stack([np.zeros_like(log_likelihoods[0]), *log_likelihoods], axis=1)
    shares = np.full(len(SKILLS), 1 / len(SKILLS))
    for _ in range(10):
        found = scipy.special.softmax(table + np.log([1, *shares]), axis=1)[:, 1:].sum(axis=0) + SKILL_PRIOR
        shares = found / found.sum()
    return -scipy.special.logsumexp(table[:, 1:] + np.log(shares), axis=1)
