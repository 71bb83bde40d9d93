"""What to look at next: the table of tasks."""

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from .._core.arrays import Floats
from ..aggregation import Fit
from ..aggregation.engine.fit import labelled_labels
from ..votes import Votes
from .agreement import task_agreement

ACTIONS = ACCEPT, ASK, REVIEW = "accept", "ask for another vote", "review"
MOST_VOTES = 9
"""A task that is still in doubt after this many votes needs a person's decision."""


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
        worth_asking = (worth_of_a_vote(votes, fit) >= 1 - target) & (votes.per_task < MOST_VOTES)
        codes = np.where(fit.confidence >= target, accept, np.where(worth_asking, ask, review))
    else:
        codes = np.where(votes.per_task < 2, ask, np.where(fit.tied, review, -1))
    codes[votes.gold.task] = accept
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(ACTIONS)), index=votes.tasks)


def worth_of_a_vote(votes: Votes, fit: Fit) -> Floats:
    """By task, in proportion to what one more vote is expected to add to its chance of being right.

    A vote can only mend a label that is wrong, and the more votes a task has, the less one more moves it.
    """
    doubt, n_votes = 1 - fit.confidence, np.maximum(votes.per_task, 1)  # models alone count as one vote
    if not fit.probabilistic:
        doubt = (doubt * n_votes + 0.5) / (n_votes + 1)  # a few votes that agree are not yet certainty
    return np.where(np.isnan(doubt), 1.0, doubt / np.sqrt(n_votes))


def next_votes(votes: Votes, fit: Fit, n: int) -> pd.Index:
    order = np.argsort(-worth_of_a_vote(votes, fit), kind="stable")
    return votes.tasks[order[~is_gold(votes)[order]][:n]]


def expected_errors(fit: Fit) -> float | None:
    """How many labels are wrong, going by their confidence."""
    return float(np.nansum(1 - fit.confidence)) if fit.probabilistic else None


def _entropy(votes: Votes, fit: Fit) -> Floats:
    """In bits: of the chances or shares of the classes; for sets, summed over the members."""
    if fit.scores is None:
        return np.full(votes.n_tasks, np.nan)
    scores = np.clip(fit.scores, 0, 1)
    nats = np.einsum("jc->j", scipy.special.entr(scores))
    if not votes.kind.categorical:
        nats += np.einsum("jc->j", scipy.special.entr(1 - scores))
    return nats / np.log(2)
