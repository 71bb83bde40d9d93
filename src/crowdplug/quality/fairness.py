"""Whether a worker's record can be held against them, given how their work was dealt out and checked."""

import numpy as np
import pandas as pd
import scipy

from .._core.arrays import Codes, Floats, Mask
from .._core.groups import sum_by
from .._core.records import colleagues_leads
from ..votes import Votes
from .answers import answer_codes, count_alike

RARELY = 0.05
STANDARD_ERRORS = 2.5
ENOUGH_GOLD = 10


def usual_answer(votes: Votes) -> Mask:
    """By vote, whether it is its worker's commonest answer."""
    if votes.kind.categorical:
        return votes.label == votes.answer_counts.argmax(axis=1).astype(np.int32)[votes.worker]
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


def could_do_better(votes: Votes, suspects: Mask) -> Mask:
    """Those of the suspects whose record counts against them. Nobody's answers follow the tasks where these
    are all of one class, or all too hard.

    So a worker must agree less than their colleagues do, or have tasks on which the others agree beyond
    chance, or have met gold.
    """
    if not suspects.any():
        return suspects
    alike = count_alike(votes)
    found = _clearly_positive(*colleagues_leads(votes.starts, votes.worker, alike, votes.n_workers))
    if (unsettled := suspects & ~found).any():
        # Only their tasks are needed, which in a large crowd are few.
        theirs = np.bincount(votes.task[unsettled[votes.worker]], minlength=votes.n_tasks) > 0
        part = votes.select_tasks(theirs)
        others = _others_agree(part, alike[np.repeat(theirs, votes.per_task)])
        on_gold = sum_by(part.worker, np.isin(part.task, part.gold.task)) >= ENOUGH_GOLD
        found[votes.workers.get_indexer(part.workers)] |= others | on_gold
    return suspects & found


def _others_agree(votes: Votes, alike: Codes) -> Mask:
    """By worker, whether the others on their tasks agree beyond chance."""
    n_others = votes.per_task[votes.task] - 1
    paired = n_others > 1
    pairs = (sum_by(votes.task, alike)[votes.task] - 2 * alike) / np.maximum(n_others * (n_others - 1), 1)
    beyond = paired * (pairs - _chance_agreement(votes, paired)[votes.worker])
    return _clearly_positive(sum_by(votes.worker, beyond), sum_by(votes.worker, beyond**2))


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


def _clearly_positive(totals: Floats, squares: Floats) -> Mask:
    return totals > STANDARD_ERRORS * np.sqrt(squares)
