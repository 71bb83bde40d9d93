"""How much say each of auto's models gets."""

from collections.abc import Sequence

import numpy as np
import scipy

from ...._core.arrays import Floats
from ...._core.groups import sum_by
from ....votes import Votes
from .members import Opinion
from .mixes import called_in
from .tables import Residuals, normalised, on_tasks, residuals, sample_of_tasks

STACKING_TASKS = 2**15
STACKING_ROUNDS = 50
STACKING_PRIOR = 2.0
DIFFERENT, CLEARLY_DIFFERENT = 2.5, 50.0
"""In standard errors, as `workers_differ` gives them."""
HEAD_START = 8.0
"""The log chance by which a freer model must predict better. Judging workers by their other tasks does not
quite stop it from fitting noise."""


def stacked(opinions: Sequence[Opinion], tasks: np.ndarray) -> Floats:
    """Subtypes get the weight that they earn by predicting held-out tasks. The others share the rest evenly.

    Predicting votes is not knowing the truth: the model with more freedom nearly always predicts better, and
    the simpler one is there for when that freedom misleads.
    """
    weights = np.full(len(opinions), 1 / len(opinions))
    if len(opinions) < 3:
        return weights
    tasks = tasks[:: 1 + len(tasks) // STACKING_TASKS]
    fits = scipy.special.softmax(np.array([opinion.fit[tasks] for opinion in opinions]), axis=0)
    for _ in range(STACKING_ROUNDS):
        earned = np.einsum("mj,j->m", fits, 1 / np.einsum("m,mj->j", weights, fits))
        weights = normalised(weights * earned + STACKING_PRIOR)
    weights[:2] = weights[:2].mean()
    return weights


def workers_differ(votes: Votes) -> float:
    """By how many standard errors workers differ on the same tasks: in the classes that they give, or in how
    often they are in the majority. Neither depends on which tasks a worker was dealt. Those who are called
    in for second looks are left out, as they see another worker's answer only when it was unusual."""
    second_looks = called_in(votes, votes)
    peers = votes.select(~second_looks) if second_looks.any() else votes
    if not (sampled := sample_of_tasks(peers)).any():
        return 0.0
    part = on_tasks(peers, sampled)
    shares = part.shares()
    leaning = residuals(part, -shares, np.ones(part.n_tasks))
    support = shares[part.task, part.label] - np.einsum("jc,jc->j", shares, shares)[part.task]
    totals, squares = sum_by(part.worker, support), sum_by(part.worker, support**2)
    supported = Residuals(totals**2 - squares, squares, (squares.sum() / len(part)) ** 2)
    return max(_consistency(each, len(part)) for each in (leaning, supported))


def _consistency(found: Residuals, n_votes: int) -> float:
    """The score test that a worker's residuals on two tasks point the same way."""
    own = found.squares
    if own.sum() < 1e-9:
        return 0.0
    variance = 2 * found.squared_covariance / (own.sum() / n_votes) ** 2 * ((own / (own + 1)) ** 2).sum()
    return float((found.products / (own + 1)).sum() / np.sqrt(variance))


def chance_of_even_errors(
    votes: Votes, differences: float, even: Opinion, others: Sequence[Opinion]
) -> float:
    """Workers are taken to be alike and unbiased if that predicts the votes about as well; or if nothing
    tells them apart, and it does not predict far worse."""
    tasks = np.ones(votes.n_tasks, bool)
    loss = max(other.fit_with_gold(votes, tasks) for other in others) - even.fit_with_gold(votes, tasks)
    log_odds = (HEAD_START - loss) / 2
    if not votes.kind.ordered:  # on a scale, errors stay near the truth even if the workers are alike
        tolerated = 2 * HEAD_START + 0.08 * votes.n_tasks
        log_odds = max(log_odds, min(2 * (DIFFERENT - differences), (tolerated - loss) / 2))
    return float(scipy.special.expit(log_odds))
