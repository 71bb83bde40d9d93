"""`auto` for many classes, where a table by class and worker or by class and task would be nearly empty."""

from dataclasses import replace

import numpy as np

from ...._core.arrays import Codes, Floats, Mask
from ...._core.groups import sum_by
from ....votes import Votes
from ...engine.fit import Fit
from ...engine.runtime import Runtime
from ...engine.scores import SparseScores
from ...workers.classes import ROUNDS
from ...workers.distractors import distractor_posterior
from .camps import divided, smaller_camp
from .decision import CLEAR_ODDS
from .near_misses import calibrated_distractors


def fit_many_classes(votes: Votes, runtime: Runtime) -> Fit:
    """Fit the distractor model. The label is always a class that got a vote.

    As with few classes, the majority stands unless the evidence is clear, and all votes count equally on the
    tasks that divide two camps.
    """
    shares = SparseScores.of_votes(votes)
    posterior, if_alike = distractor_posterior(votes, shares, runtime.ticker("auto", ROUNDS))
    task, probs = shares.task, calibrated_distractors(posterior, if_alike, votes.per_task)
    if (camp := smaller_camp(votes)) is not None:
        is_divided, even = divided(votes, camp)[task], shares.value**2 / sum_by(task, shares.value**2)[task]
        for each in posterior, probs:
            each.value = np.where(is_divided, even * sum_by(task, each.value)[task], each.value)

    is_leading = shares.value == shares.winners()[1][task]
    labels = _decide(posterior, if_alike, is_leading)
    confidence = probs.at(np.arange(votes.n_tasks), labels).clip(0, 1)
    is_rival = is_leading & (shares.code != labels[task]) & (confidence[task] < CLEAR_ODDS * probs.value)
    tied = (sum_by(task, is_rival) > 0) & (sum_by(task, is_leading) > 1)
    return Fit(labels, confidence, tied, sparse=probs, n_iter=ROUNDS)


def _decide(probs: SparseScores, if_alike: Floats, is_leading: Mask) -> Codes:
    """Choose the most probable of the classes with most votes, unless another beats it by `CLEAR_ODDS`.

    It must also do so under equal rates of near misses (`if_alike`), because workers who share a bias look
    like workers who never miss. The odds must not come from the prior either, or rare classes would lose
    their contested tasks.
    """
    task, usual = probs.task, probs.usual
    majority = replace(probs, value=is_leading * (probs.value + 1e-300)).winners()[0][task]
    is_majority = probs.code == majority
    is_clear = if_alike > CLEAR_ODDS * if_alike[is_majority][task]
    required_odds = CLEAR_ODDS * np.maximum(usual[probs.code] / usual[majority], 1)
    score = np.where(is_majority, probs.value + 1e-300, is_clear * probs.value / required_odds)
    return replace(probs, value=score).winners()[0]
