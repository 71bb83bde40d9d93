"""How far to discount votes that share their errors, so that a confidence is the chance of being right."""

from collections.abc import Callable

import numpy as np
import scipy

from ...._core.arrays import Floats
from ...._core.residuals import shared_errors
from ....votes import Votes
from .members import KnowOrGuess, Settings
from .tables import sample_of_tasks

CORRELATIONS = np.array([0, *np.geomspace(0.01, 0.16, 17)])
"""What shared errors may leave of a correlation, once a fitted model has taken up what it can."""
SHARED_ODDS = 4.0
"""The odds that a crowd's errors are shared, before seeing its votes."""
GOLD_STEPS = 10


def chances_of_correlations(votes: Votes, model: KnowOrGuess) -> Floats:
    """The chance of each of CORRELATIONS, by how often two votes on a task stray from the model alike.

    A vote's residual is its answer as a one-hot row, less the model's chances for that worker given the true
    class. If votes are independent, the dot product of two residuals is zero on average.
    """
    tasks = np.flatnonzero(sample_of_tasks(votes))
    products, spreads = shared_errors(
        votes.starts, votes.worker, votes.label, tasks, model.opinion.belief, model.knowing, model.habit
    )
    # Each vote counts once. Short tasks count no more than usual ones, since agreeing may be why they got no
    # more votes.
    n_votes = votes.per_task[tasks]
    others = np.maximum(n_votes, np.quantile(n_votes, 0.9) if len(n_votes) else 2) - 1
    products, if_identical = products / others, (spreads / others).sum()

    expected, noise = CORRELATIONS * if_identical, 1 + (products**2).sum()
    log_ratios = expected * (products.sum() - expected / 2) / noise
    log_ratios[1:] += np.log(SHARED_ODDS / (len(CORRELATIONS) - 1))
    return scipy.special.softmax(log_ratios)


def expected_discount(chances: Floats, settings: Settings, gold_fit: Callable[[float], float]) -> float:
    """The posterior mean: no discount if errors are not shared, and the larger the more they are.

    `chances` are those of CORRELATIONS. `gold_fit` is the log chance of the fair gold under a discount.
    """
    usual = np.minimum(settings.discount + settings.discount_slope * CORRELATIONS, 0.95)[:, None]
    usual[0] = 0
    steps = np.arange(GOLD_STEPS + 1)
    prior = chances @ (scipy.special.binom(GOLD_STEPS, steps) * usual**steps * (1 - usual) ** steps[::-1])
    discounts = steps / GOLD_STEPS
    fits = np.array([gold_fit(discount) for discount in discounts])
    return float((scipy.special.softmax(np.log(np.maximum(prior, 1e-300)) + fits) * discounts).sum())
