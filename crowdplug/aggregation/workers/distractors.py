"""A model of how workers choose among many classes, with a cost that is linear in the number of votes.

Among thousands of classes, two random guesses almost never coincide. Wrong votes still do, because a task has
a distractor: a class that resembles the true one. So each task has a true class c, drawn from the class
shares, and a distractor d, drawn from the distribution of wrong votes. Worker w guesses with probability
g[w], and otherwise picks the distractor (a near miss) with probability m:

    P(w answers k | c, d) = (1 - g[w]) * ((1 - m) * (k == c) + m * (k == d)) + g[w] * habit[w, k]

On an ordinary task, m is the worker's own rate of near misses. On a hard task it is the same for everybody. A
guess is either the worker's favourite answer or a draw from the crowd's wrong votes. Without distractors,
this is MACE (Hovy et al. 2013). The likelihood factorises over c and d, and both factors are 1 for a class
without votes, so all such classes are summed as one. The rates are fitted by EM.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..._core.arrays import Counts, Floats
from ..._core.distractors import distractor_pass
from ..._core.groups import starts_of, sum_by
from ...votes import Votes
from ..engine.scores import SparseScores
from .classes import PRIOR_VOTES, ROUNDS
from .pooling import pooled

PRIOR_GUESSING, PRIOR_NEAR_MISS, PRIOR_HARD = 0.1, 0.15, 0.2
"""The prior means of the rates of guesses and of near misses, and of the share of hard tasks.

With two votes on a task, a near miss looks just like a guess, so these decide how much agreement is worth.
They favour near misses, because real errors mostly coincide. They were chosen by log loss on real votes, with
the classes multiplied as in `benchmarks/many_classes.py`.
"""
HARD_NEAR_MISS = 0.4
"""The rate of near misses on a hard task, which is also the upper limit of a worker's own rate."""
STRENGTHS = 4.0 ** np.arange(-3, 5)
"""The candidate strengths of the Dirichlet prior on the class shares, in pseudo-counts per class."""
SAMPLE_SIZE = 5000
"""The strength is chosen on a sample of about this many (task, class) pairs."""


def distractor_posterior(
    votes: Votes, shares: SparseScores, tick: Callable[[], None]
) -> tuple[SparseScores, Floats]:
    """Fit the model, given the vote `shares`. Every task must have a vote. `tick` is called every iteration.

    A candidate is a (task, class) pair with at least one vote. Returns the posterior, and what each
    candidate's probability would be if all workers had the crowd's rate of near misses.
    """
    task, code, candidate = shares.task, shares.code, shares.places(votes.task, votes.label)
    firsts, gold = starts_of(np.bincount(task)), np.full(votes.n_tasks, -1)
    known, places = votes.gold.task, shares.places(votes.gold.task, votes.gold.label)
    gold[known] = np.where(places < 0, firsts[known + 1], places) - firsts[known]

    # The distributions of classes and of errors are fixed at those of the votes, cubed as in `ClassPrior`. If
    # they were fitted, a bias in the answers could shrink a class's share to zero.
    plain = shares.value**3 / sum_by(task, shares.value**3)[task]
    plain = np.where(gold[task] < 0, plain, code == votes.gold_class[task])
    even = np.full(votes.n_classes, 1 / votes.n_classes)
    usual, prior = _class_shares(code, plain, [even])
    wrong = sum_by(candidate, 1 - plain[candidate])
    errors = _class_shares(code, wrong, [even, (even + usual) / 2, usual])[1]

    # A task's only vote says almost nothing about its worker, and counting it would slow convergence.
    checked = votes.informative[votes.task]
    counted = np.where(checked, votes.worker, votes.n_workers).astype(np.intp)
    worker = votes.worker.astype(np.intp)
    favoured, by_crowd = np.flatnonzero(votes.is_favourite), errors[candidate]

    def by_worker(values: Floats, rows: Counts | slice = slice(None)) -> Floats:
        return sum_by(counted[rows], values[rows], votes.n_workers + 1)[:-1]

    # EM stays near its start where the votes can't decide, so only half of the errors start as guesses.
    n_votes, not_guessed = by_worker(np.ones(len(votes))), (1 + plain[candidate]) / 2
    miss, hard = np.full(votes.n_workers, PRIOR_NEAR_MISS), PRIOR_HARD
    for _ in range(ROUNDS):
        guesses, repeats = by_worker(1 - not_guessed), by_worker(1 - not_guessed, favoured)
        guess = pooled(guesses, n_votes, PRIOR_GUESSING, PRIOR_VOTES).by_worker
        # Every worker has a most frequent answer, so the first guess of it is no evidence of a preference.
        habit = np.maximum(repeats - 1, 0) / (guesses + PRIOR_VOTES)
        guessing = (guess * (1 - habit))[worker] * by_crowd
        guessing[favoured] += (guess * habit)[worker[favoured]]
        misses = np.column_stack([miss, np.full(votes.n_workers, HARD_NEAR_MISS)])
        model = prior, errors, (1 - guess)[worker] / guessing, misses, np.array([1 - hard, hard])
        posterior, types, (not_guessed, ordinary, missed) = distractor_pass(
            votes.starts, votes.worker, candidate, firsts, gold, *model
        )
        found = pooled(by_worker(missed), by_worker(ordinary), PRIOR_NEAR_MISS, PRIOR_VOTES)
        miss = np.minimum(found.by_worker, HARD_NEAR_MISS)
        hard = pooled(1 - types[votes.informative, 0], np.ones(votes.informative.sum()), PRIOR_HARD).crowd
        tick()
    misses[:, 0] = found.crowd
    if_alike = distractor_pass(votes.starts, votes.worker, candidate, firsts, gold, *model)[0]
    return replace(shares, usual=usual).with_probabilities(posterior), if_alike


def _class_shares(code: Counts, counts: Floats, means: list[Floats]) -> tuple[Floats, Floats]:
    """Estimate the class shares from the candidates' counts: by class, and leave-one-out by candidate.

    The mean and the strength of the Dirichlet prior are chosen by leave-one-out likelihood.
    """
    totals = sum_by(code, counts, len(means[0]))
    others, total = np.maximum(totals[code] - counts, 0), totals.sum()
    some = slice(None, None, 1 + len(code) // SAMPLE_SIZE)

    def log_likelihood(alpha: Floats) -> float:
        return float(counts[some] @ np.log((others[some] + alpha[code[some]]) / (total + alpha.sum())))

    alpha = max((len(mean) * strength * mean for mean in means for strength in STRENGTHS), key=log_likelihood)
    return (totals + alpha) / (total + alpha.sum()), (others + alpha[code]) / (total + alpha.sum())
