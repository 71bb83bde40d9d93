"""What to look at next: the table of tasks."""

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from .._core.arrays import Floats
from ..aggregation import Fit
from ..aggregation.engine.fit import labelled_labels
from ..votes import CLASS_KINDS, Votes
from .agreement import task_agreement

ACTIONS = ACCEPT, ASK, REVIEW = "accept", "ask for another vote", "review"


def task_table(votes: Votes, fit: Fit, target: float) -> pd.DataFrame:
    columns = {
        "label": labelled_labels(votes, fit),
        "confidence": fit.confidence,
        "n_votes": votes.per_task,
        "tied": fit.tied,
        "gold": is_gold(votes),
        "entropy": _entropy(votes, fit),
        "agreement": task_agreement(votes),
        "action": actions(votes, fit, target),
    }
    return pd.DataFrame({**columns, **fit.task_columns}, index=votes.tasks)


def is_gold(votes: Votes) -> NDArray[np.bool_]:
    known = np.zeros(votes.n_tasks, bool)
    known[votes.gold.task] = True
    return known


def actions(votes: Votes, fit: Fit, target: float) -> pd.Series:
    """One of ACTIONS per task. It is missing where it would take a share of the votes for a chance."""
    accept, ask, review = np.arange(3, dtype=np.int8)
    if fit.probabilistic:
        # Asking is worthwhile if one more vote for the label would settle the task.
        doubt = (1 - fit.confidence) / _odds_per_vote(votes, fit)
        within_reach = fit.confidence >= target * (fit.confidence + doubt)
        codes = np.where(
            fit.confidence >= target, accept, np.where(within_reach | (votes.per_task < 2), ask, review)
        )
    else:
        codes = np.where(votes.per_task < 2, ask, np.where(fit.tied, review, -1))
    codes[votes.gold.task] = accept
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(ACTIONS)), index=votes.tasks)


def expected_errors(fit: Fit) -> float | None:
    """How many labels are wrong, going by their confidence."""
    return float(np.nansum(1 - fit.confidence)) if fit.probabilistic else None


def _odds_per_vote(votes: Votes, fit: Fit) -> float:
    """How much a typical vote multiplies the odds of its answer."""
    right = np.mean(votes.label == np.repeat(fit.labels, votes.per_task))
    right = float(np.clip(right, 0.6, 0.95))
    return right / (1 - right)


def _entropy(votes: Votes, fit: Fit) -> Floats:
    """In bits: of the chances or shares of the classes; for sets, summed over the members."""
    if fit.scores is None:
        return np.full(votes.n_tasks, np.nan)
    scores = np.clip(fit.scores, 0, 1)
    nats = np.einsum("jc->j", scipy.special.entr(scores))
    if votes.kind not in CLASS_KINDS:
        nats += np.einsum("jc->j", scipy.special.entr(1 - scores))
    return nats / np.log(2)
