"""How far to discount votes that share their errors, so that a confidence is the chance of being right."""

from collections.abc import Callable

import numpy as np
import scipy

from ...._core.arrays import Counts, Floats
from ....votes import Votes
from .members import KnowOrGuess, sample_of_tasks

SHARED_ODDS = 4.0
"""The odds that a crowd's errors are shared, before seeing its votes."""
CORRELATIONS = np.array([0.01, 0.02, 0.04, 0.08])
"""What shared errors leave of a correlation, once a fitted model has taken up what it can."""
GOLD_STEPS = 10


def discounted(belief: Floats, n_votes: Counts, discount: float, total: float) -> Floats:
    """As if n votes were n ** (1 - discount), in rows that sum to `total`. The order of the classes stays."""
    chances = np.maximum(belief, 1e-300)
    chances **= n_votes[:, None] ** -float(discount)
    chances *= total / np.einsum("jc->j", chances)[:, None]
    return chances


def chance_of_shared_errors(votes: Votes, model: KnowOrGuess) -> float:
    """Weigh the evidence that two votes on a task stray from the model in the same direction.

    A vote's residual is its answer as a one-hot row, less the model's chances for that worker given the true
    class. If votes are independent, the dot product of two residuals is zero on average.
    """
    sampled = sample_of_tasks(votes)
    rows, n_votes, belief = sampled[votes.task], votes.per_task[sampled], model.opinion.belief[sampled]

    def by_task(values: Floats) -> Floats:
        return np.add.reduceat(values, n_votes.cumsum() - n_votes)

    def mean_square(offset: Floats, knowing: Floats, truth: Floats) -> Floats:
        """E |offset - knowing * one_hot(class)|^2."""
        return np.einsum("nk,nk->n", offset, offset - 2 * knowing[:, None] * truth) + knowing**2

    knowing, truth = model.knowing[votes.worker[rows]], np.repeat(belief, n_votes, axis=0)
    offset = (knowing[:, None] - 1) * model.habit[votes.worker[rows]]
    variance = np.maximum(1 - mean_square(offset, knowing, truth), 0)
    offset[np.arange(len(offset)), votes.label[rows]] += 1
    # Sums over pairs, as the square of the sum less the sum of squares; scaled so that each vote counts once.
    products = mean_square(by_task(offset), by_task(knowing), belief) - by_task(
        mean_square(offset, knowing, truth)
    )
    products /= n_votes - 1
    if_identical = ((by_task(np.sqrt(variance)) ** 2 - by_task(variance)) / (n_votes - 1)).sum()

    expected, noise = CORRELATIONS * if_identical, 1 + (products**2).sum()
    log_ratios = expected * (products.sum() - expected / 2) / noise
    return float(scipy.special.expit(scipy.special.logsumexp(log_ratios, b=SHARED_ODDS / len(CORRELATIONS))))


def expected_discount(usual: float, shared: float, gold_fit: Callable[[float], float]) -> float:
    """The posterior mean: no discount if errors are not shared, about the usual one if they are.

    `gold_fit` is the log chance of the fair gold under a discount.
    """
    steps = np.arange(GOLD_STEPS + 1)
    prior = shared * scipy.special.binom(GOLD_STEPS, steps) * usual**steps * (1 - usual) ** steps[::-1]
    prior[0] += 1 - shared
    discounts = steps / GOLD_STEPS
    fits = np.array([gold_fit(discount) for discount in discounts])
    return float((scipy.special.softmax(np.log(np.maximum(prior, 1e-300)) + fits) * discounts).sum())
