"""How far a crowd's mistakes come together, where the models of single workers take each to be on its own."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from ...._core.arrays import Floats
from .sites import Sites

USUAL_CORRELATION = 0.15
"""That of two mistakes in real crowds, which is assumed until the votes show less."""
PRIOR_MISTAKES = 10.0
USUAL_DISPERSION = 2.5
"""How many times as unevenly as by chance the lone marks of real crowds fall among a task's votes."""
SHARED_SLIPS, SHARED_MISSES = 2.2, 0.25
"""The factors for `unseen` that fit real crowds: for a wrong class or place, and for a miss."""
LAPSES = 1.4, 2.2
"""The dispersions from which lapses begin to count, and count fully."""
FEWEST_VOTES, MOST_VOTES = 4, 40
"""A pair of workers is judged against at least two other votes. Larger tasks have too many pairs."""
BLOC = 0.1, 0.2
"""By how much a pair's correlation must surely exceed the crowd's to begin to count, and to count fully."""
SURELY_SHARED = 0.02, 0.08
"""The same for the correlation of the whole crowd."""
COPIES = 0.02, 0.08, 0.95, 1.0
"""The shares of copied marks from which they begin to point to a source, fully do, and cease to."""


class Dependence(NamedTuple):
    """Each is 0 for independent mistakes and at most 1.

    Attributes
    ----------
    shared
        How far mistakes gather on the same tasks and regions. Some are then made by everybody.
    lapses
        How far the marks that others lack come in bursts, as when a voter stops half way through a task.
    by_task, by_worker
        How far the voters' records are to be distrusted, because some of them may follow one source.
    """

    shared: float
    lapses: float
    by_task: Floats
    by_worker: Floats

    def unseen(self, rate: float, factor: float) -> float:
        """How often all voters make one mistake, and so leave no trace of it, if each makes it at `rate`."""
        return self.shared * min(factor * rate**1.5, 0.2)


class Correlation(NamedTuple):
    """A correlation of mistakes, and the number of mistakes on which it rests."""

    found: float
    evidence: float

    def likely(self) -> float:
        return (self.evidence * self.found + PRIOR_MISTAKES * USUAL_CORRELATION) / (
            self.evidence + PRIOR_MISTAKES
        )

    def at_least(self) -> float:
        return self.found - 1 / np.sqrt(self.evidence + 1)


def measure_dependence(sites: Sites) -> Dependence:
    dispersion, within_tasks = _dispersion(sites), _within_tasks(sites)
    between_workers, bloc = _between_workers(sites)
    lapses = float(np.interp(dispersion, LAPSES, (0, 1)))
    shared = max(within_tasks.likely(), between_workers.likely() * (between_workers.evidence > 0))
    # Lapses explain why few found a real region. Without them, mistakes that gather point to a source.
    unexplained = np.interp(max(within_tasks.at_least(), between_workers.at_least()), SURELY_SHARED, (0, 1))
    # Where every shape is repeated exactly, they were picked from a list rather than drawn.
    copied = float(np.interp(_copies(sites), COPIES, (0, 1, 1, 0)))
    shared = max(shared, copied * USUAL_CORRELATION)
    by_task = np.maximum(bloc, max(copied, float(unexplained) * max(1 - 2 * lapses, 0)))
    by_worker = sites.voters.T @ by_task / sites.votes.per_worker
    return Dependence(float(np.clip(shared / USUAL_CORRELATION, lapses, 1)), lapses, by_task, by_worker)


def _copies(sites: Sites) -> float:
    """The share of hand-drawn marks, beyond each site's first, that repeat another exactly."""
    if not sites.geometry.freehand:
        return 0.0
    repeats = pd.DataFrame(sites.shape).assign(site=sites.site).duplicated().sum()
    return float(repeats / max(len(sites.site) - np.count_nonzero(sites.size), 1))


def _dispersion(sites: Sites) -> float:
    """False alarms would fall on a task's votes by each worker's own rate, with a dispersion of 1."""
    votes = sites.votes
    several = (votes.per_task > 1)[votes.task]
    lone = np.bincount(sites.vote, ~sites.majority[sites.site], len(votes))
    usual = (lone.sum() + 1) / (several.sum() + 1)
    elsewhere, n_votes = (np.bincount(votes.worker, x)[votes.worker] - x for x in (lone, several * 1.0))
    rate = (elsewhere + 2 * usual) / (n_votes + 2)
    share, total = rate / np.bincount(votes.task, rate)[votes.task], np.bincount(votes.task, lone)[votes.task]
    found, by_chance = ((lone - total * share) ** 2).sum(), (total * share * (1 - share)).sum()
    return float((found + 2 * USUAL_DISPERSION) / (by_chance + 2))


def _within_tasks(sites: Sites) -> Correlation:
    """The correlation, between the majority's regions of one task, of the share of votes that dissent."""
    n_votes = sites.votes.per_task[sites.task]
    which = sites.majority & (n_votes > 1)
    task, n_votes = sites.task[which], n_votes[which]
    n_agreeing = sites.n_agreeing[which]
    # A task that happens to get the weaker workers has more dissent on every region, which says nothing.
    faced = sites.voters.T @ np.bincount(task, minlength=sites.votes.n_tasks)
    crowd = (n_agreeing.sum() + 1) / (n_votes.sum() + 1)
    usual = (sites.by_worker(sites.agrees & which[sites.site]) + PRIOR_MISTAKES * crowd) / (
        faced + PRIOR_MISTAKES
    )
    dissent = ((sites.voters @ usual)[task] - n_agreeing) / n_votes
    dissent -= (np.bincount(n_votes, dissent) / np.maximum(np.bincount(n_votes), 1))[n_votes]
    others = np.bincount(task)[task] - 1
    covariance = dissent @ (np.bincount(task, dissent)[task] - dissent)
    evidence = (others > 0) @ (n_votes - n_agreeing)
    return Correlation(float(covariance / (dissent**2 @ others + 1e-9)), int(evidence))


def _between_workers(sites: Sites) -> tuple[Correlation, Floats]:
    """The correlation of two workers' mistakes, and how surely each task has a pair with far more.

    A pair is judged on the sites that most of the other voters agree on.
    """
    votes, task_bloc = sites.votes, np.zeros(sites.votes.n_tasks)
    size, n_votes = sites.n_agreeing, votes.per_task[sites.task]
    needed = np.maximum((n_votes - 1) // 2, 2)
    judged = np.flatnonzero((n_votes >= FEWEST_VOTES) & (n_votes <= MOST_VOTES) & (size >= needed))
    faced, right = sites.voters[sites.task[judged]].sign(), sites.marks_among(sites.agrees)[judged].sign()
    wrong = faced - right
    first, second = scipy.sparse.triu(faced.T @ faced, 1).nonzero()
    if not len(first):
        return Correlation(0, 0), task_bloc

    def count(a: scipy.sparse.csr_array, b: scipy.sparse.csr_array, own: int) -> Floats:
        others_agree = (size - own >= needed)[judged].astype(np.float64)
        return scipy.sparse.csr_array((a.T * others_agree) @ b)[first, second]

    both, only_first, only_second = count(wrong, wrong, 0), count(wrong, right, 1), count(right, wrong, 1)
    n = np.maximum(both + only_first + only_second + count(right, right, 2), 1)
    a, b = (both + only_first) / n, (both + only_second) / n
    covariance, scale = both - n * a * b, n * np.sqrt(a * (1 - a) * b * (1 - b))
    pooled, correlation = covariance.sum() / (scale.sum() + 1), covariance / (scale + 1)

    # The sites of one task go wrong together, so it is tasks that count as evidence.
    shared_tasks = sites.voters[np.unique(sites.task[judged])].sign()
    n_tasks = scipy.sparse.csr_array(shared_tasks.T @ shared_tasks)[first, second]
    usual = max(float(np.average(np.minimum(correlation, pooled), weights=n)), 0)
    excess = correlation - usual - 2 / np.sqrt(np.minimum(n_tasks, n))
    bloc = np.interp(excess, BLOC, (0, 1))
    by_voter = sites.voters.sign().tocsc()
    for pair in np.flatnonzero(bloc):
        together = by_voter[:, [first[pair], second[pair]]].sum(axis=1) == 2
        task_bloc = np.maximum(task_bloc, bloc[pair] * together)
    return Correlation(pooled, wrong.sum()), task_bloc
