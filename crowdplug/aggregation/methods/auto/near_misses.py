"""Calibration for near misses: wrong votes that gather on the classes that resemble the true one.

A model that spreads errors over K classes expects two wrong votes to coincide once in K - 1 times. With many
classes it then takes any two votes that agree for proof. The distractor model makes no such assumption.
"""

import numpy as np

from ...._core.arrays import Counts, Floats
from ...._core.groups import normalised, sum_by
from ....votes import Votes
from ...engine.runtime import Runtime
from ...engine.scores import SparseScores
from ...workers.classes import ROUNDS, KnowOrGuess
from ...workers.distractors import distractor_posterior
from ...workers.pooling import PRIOR_TRIALS
from ...workers.residuals import sample_of_tasks

DISCOUNT = 0.35
"""A task's n votes count as n ** (1 - DISCOUNT) independent ones.

It was chosen by log loss on real votes, with the classes multiplied as in `benchmarks/many_classes.py`.
"""
MIN_WEIGHT = 0.05
"""The distractor model is not worth fitting for a smaller weight. It is a round figure, set for speed."""


def near_miss_weight(votes: Votes, model: KnowOrGuess) -> float:
    """The distractor model's weight, which grows as the errors are more concentrated.

    Two classes need none of this, and the models for ordinal classes already expect near misses. Squaring
    keeps the weight small for mild concentration, which the confusion matrices learn better.
    """
    return 0 if votes.n_classes < 3 or votes.kind.ordered else _concentration(votes, model) ** 2


def with_near_misses(
    votes: Votes, probs: Floats, weight: float, task_prior: Floats | None, runtime: Runtime
) -> Floats:
    """Average `probs` with the distractor model's, which get this `weight`."""
    if weight < MIN_WEIGHT:
        return probs
    found = distractor_posterior(votes, SparseScores.of_votes(votes), runtime.ticker("auto", ROUNDS))
    other = calibrated_distractors(*found, votes.per_task).rows(np.arange(votes.n_tasks))
    if task_prior is not None:
        other *= task_prior / task_prior.mean(axis=0)
    # The model always keeps a little for the classes without votes, and a task may have none of those.
    return probs + weight * (normalised(other) - probs)


def calibrated_distractors(posterior: SparseScores, if_alike: Floats, n_votes: Counts) -> SparseScores:
    """Calibrate what `distractor_posterior` returns, to allow for errors that workers share.

    Workers who share a bias seem never to miss, so the posterior is averaged with that for equal workers.
    The result is tempered as it is for few classes, with the classes that got no vote counted as one.
    """
    task, mean, power = posterior.task, (posterior.value + if_alike) / 2, n_votes**-DISCOUNT
    voted, others = mean ** power[task], np.maximum(1 - sum_by(task, mean), 0) ** power
    return posterior.with_probabilities(voted / (sum_by(task, voted) + others)[task])


def _concentration(votes: Votes, model: KnowOrGuess) -> float:
    """The share of repeated confusions that the model's guesses don't explain, from 0 to 1.

    Take two tasks on which a class was contested. The confusion is repeated if its rival was the same on
    both. A pair of classes counts 4 times the product of their vote shares, which is 1 for an even split.
    """
    shares = votes.shares()[sample_of_tasks(votes)]
    shares = 2 * shares[shares.max(axis=1) < 1]
    squares, contested, differ = shares**2, shares * (2 - shares), 1 - np.eye(votes.n_classes)
    confusions = np.einsum("ja,jb->ab", shares, shares) * differ
    # Both counts leave out the pairs of a task with itself.
    repeated = (confusions**2).sum() - (squares.sum(axis=1) ** 2 - (squares**2).sum(axis=1)).sum()
    possible = (contested.sum(axis=0) ** 2).sum() - (contested**2).sum()

    workload = votes.per_worker / len(votes)
    guesses = np.einsum("w,wk->k", workload * (1 - model.competence), model.guess_dist)
    answers = (1 - guesses.sum()) * np.eye(votes.n_classes) + guesses
    by_chance = np.einsum("c,ca,cb->ab", model.posterior.probs.mean(axis=0), answers, answers) * differ
    expected = possible * (by_chance**2).sum() / (by_chance.sum(axis=1) ** 2).sum()
    # Each pair of tasks was counted four times: in both orders, and for both of its classes.
    return max(float((repeated - expected) / (repeated + 4 * PRIOR_TRIALS)), 0)
