"""What to look at next: the table of tasks."""

import numpy as np
import pandas as pd
import scipy

from .._core.arrays import Floats, Mask
from ..aggregation import Fit
from ..aggregation.engine.fit import labelled_labels
from ..votes import Votes
from .agreement import task_agreement
from .audit import Audit

ACTIONS = ACCEPT, ASK, REVIEW = "accept", "ask for another vote", "review"
MOST_VOTES = 9
"""A task that is still in doubt after this many votes needs a person's decision."""


def task_table(votes: Votes, fit: Fit, actions: pd.Series) -> pd.DataFrame:
    columns = {
        "label": labelled_labels(votes, fit),
        "confidence": fit.confidence,
        "n_votes": votes.per_task,
        "tied": fit.tied,
        "gold": is_gold(votes),
        "entropy": _entropy(votes, fit),
        "agreement": task_agreement(votes),
        "action": actions,
    }
    return pd.DataFrame({**columns, **fit.task_columns}, index=votes.tasks)


def is_gold(votes: Votes) -> Mask:
    known = np.zeros(votes.n_tasks, bool)
    known[votes.gold.task] = True
    return known


def actions(votes: Votes, fit: Fit, target: float, audit: Audit | None = None) -> pd.Series:
    """One of ACTIONS per task. It is missing where it would take a share of the votes for a chance.

    After an audit, only what that accepts is accepted. More votes don't mend what a crowd is sure of.
    """
    accept, ask, review = np.arange(3, dtype=np.int8)
    if fit.probabilistic:
        worth_asking = np.isnan(fit.confidence) | could_settle(votes, fit, target, MOST_VOTES)
        codes = np.where(fit.confidence >= target, accept, np.where(worth_asking, ask, review))
    else:
        codes = np.where(votes.per_task < 2, ask, np.where(fit.tied, review, -1))
    if audit:
        is_open = ((codes == ask) | votes.tasks.isin(votes.unfinished)) & ~votes.tasks.isin(audit.wrong)
        codes = np.where(votes.tasks.isin(audit.accepted), accept, np.where(is_open, ask, review))
    codes[votes.gold.task] = accept
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(ACTIONS)), index=votes.tasks)


def worth_of_a_vote(votes: Votes, fit: Fit) -> Floats:
    """By task, from 0 to 1, and 2 for one without a label: how likely one more vote is to mend the label.

    That takes a close rival, and the more votes a task has, the less one more moves it.
    """
    sure, n_votes = fit.confidence, np.maximum(votes.per_task, 1)  # models alone count as one vote
    rival = 1 - sure
    if not fit.probabilistic:
        rival = (rival * n_votes + 0.5) / (n_votes + 1)  # a few votes that agree are not yet certainty
        sure = 1 - rival
    elif votes.kind.categorical and fit.scores is not None and votes.n_classes > 2:
        rival = np.partition(fit.scores, -2, axis=1)[:, -2]
    return np.where(np.isnan(sure), 2.0, rival / np.maximum(sure, rival) / np.sqrt(n_votes))


def could_settle(votes: Votes, fit: Fit, target: float, most: int) -> Mask:
    """The tasks that `most` votes in all could bring to the target, or else to another label."""
    lead, n_votes = scipy.special.logit(np.clip(fit.confidence, 1e-6, 1 - 1e-6)), votes.per_task
    learnt = (n_votes > 0) & ~is_gold(votes) & (lead > 0)
    # A good vote adds as much to the log odds as each does on the clearer tasks.
    step = np.quantile(lead[learnt] / n_votes[learnt], 0.9) if learnt.any() else 1.0
    reach = step * (most - n_votes)
    return (reach > 0) & ((lead + reach >= scipy.special.logit(target)) | (lead < reach))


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
