"""Whether a worker's record can be held against them, given how their work was dealt out and checked."""

import numpy as np
import pandas as pd
import scipy

from .._core.arrays import Mask
from ..votes import Votes
from .answers import answer_codes, sum_by

RARELY = 0.05
STANDARD_ERRORS = 2.5
ENOUGH_GOLD = 10


def usual_answer(votes: Votes) -> Mask:
    """By vote, whether it is its worker's commonest answer."""
    codes, size = answer_codes(votes)
    cells, counts = np.unique(votes.worker * np.int64(size) + codes, return_counts=True)
    top = pd.Series(counts).groupby(cells // size).idxmax().to_numpy()
    return codes == (cells[top] % size)[votes.worker]


def checked_for_their_answer(votes: Votes, checked: Mask) -> Mask:
    """The workers who get a second look only after some answers. Their checked votes are no fair sample."""
    if checked.all():
        return np.zeros(votes.n_workers, bool)
    usual = usual_answer(votes)
    among_checked, among_others = (
        sum_by(votes.worker, usual & part) / np.maximum(sum_by(votes.worker, part), 1)
        for part in (checked, ~checked)
    )
    one_sided = np.minimum(among_checked, 1 - among_checked) <= RARELY
    enough = sum_by(votes.worker, ~checked) >= ENOUGH_GOLD
    return enough & one_sided & (np.abs(among_checked - among_others) > 0.5)


def could_do_better(votes: Votes) -> Mask:
    """Nobody's answers follow the tasks where these are all of one class, or all too hard.

    So a worker must agree less than their colleagues do, or have tasks on which the others agree beyond
    chance, or have met gold.
    """
    codes, size = answer_codes(votes)
    worker, task, n_others = votes.worker, votes.task, votes.per_task[votes.task] - 1
    _, group, counts = np.unique(task * np.int64(size) + codes, return_inverse=True, return_counts=True)
    alike = counts[group] - 1

    agreed = alike / np.maximum(n_others, 1)
    usually = (sum_by(worker, agreed) / np.maximum(sum_by(worker, n_others > 0), 1))[worker]
    lead = (sum_by(task, usually)[task] - usually) / np.maximum(n_others, 1) - agreed

    paired = n_others > 1
    among_others = (sum_by(task, alike)[task] - 2 * alike) / np.maximum(n_others * (n_others - 1), 1)
    beyond_chance = paired * (among_others - _chance_agreement(votes, paired)[worker])

    on_gold = sum_by(worker, np.isin(task, votes.gold.task))
    return _clearly_positive(votes, lead) | _clearly_positive(votes, beyond_chance) | (on_gold >= ENOUGH_GOLD)


def _chance_agreement(votes: Votes, counted: Mask) -> np.ndarray:
    """By worker, how often two answers match that others gave on any two of their tasks."""
    codes, size = answer_codes(votes)
    weight = counted / np.maximum(votes.per_task[votes.task] - 1, 1)
    answers = scipy.sparse.csr_array((np.ones(len(votes)), (votes.task, codes)), (votes.n_tasks, size))
    tasks = scipy.sparse.csr_array((weight, (votes.worker, votes.task)), (votes.n_workers, votes.n_tasks))
    others = tasks @ answers - scipy.sparse.csr_array(
        (weight, (votes.worker, codes)), (votes.n_workers, size)
    )
    return np.ravel((others * others).sum(axis=1)) / np.maximum(sum_by(votes.worker, counted), 1) ** 2


def _clearly_positive(votes: Votes, per_vote: np.ndarray) -> Mask:
    return sum_by(votes.worker, per_vote) > STANDARD_ERRORS * np.sqrt(sum_by(votes.worker, per_vote**2))
