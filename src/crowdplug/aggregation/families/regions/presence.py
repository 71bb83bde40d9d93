"""Which sites are real regions."""

import numpy as np
import scipy

from ...._core.arrays import Counts, Floats, Mask
from ...._core.regions import count_believed
from .dependence import Dependence
from .detection import Detection, Leaning, Meetings
from .matching import Marks, similar_pairs
from .sites import Sites

TRUST_IN_MARKS = 0.15, 0.7
"""The weight of the account with few false alarms, in a crowd without lapses and in one with them."""
TYPICAL_MEETING, MOST_MEETING = 0.02, 0.25
MARKS_COMPARED = 200
MAJORITY_SLOPE = 8.0


class Presence:
    """The average of two accounts of the votes, one with few misses and one with few false alarms.

    With two or three votes a task, either can fit as well as the other. With more, they come to agree.
    """

    def __init__(self, sites: Sites, dependence: Dependence) -> None:
        self.sites, self.dependence = sites, dependence
        meetings = _chance_meetings(sites)
        self.accounts = [Detection(sites, meetings, dependence, leaning) for leaning in Leaning]
        misses = np.interp(dependence.lapses, (0, 1), TRUST_IN_MARKS)
        self.weights = 1 - misses, misses

    def _average(self, values: list[Floats]) -> Floats:
        return self.weights[0] * values[0] + self.weights[1] * values[1]

    @property
    def real(self) -> Floats:
        """Where some voters follow one source, nobody's record can be trusted, and the share decides."""
        sites = self.sites
        n_votes = sites.votes.per_task[sites.task]
        by_share = scipy.special.expit(MAJORITY_SLOPE * ((sites.size - 0.25) / n_votes - 0.5))
        by_share *= 1 - self.accounts[0].by_chance
        distrust = self.dependence.by_task[sites.task] * (sites.known == 0)
        by_model = self._average([account.real for account in self.accounts])
        # Nothing contradicts a lone vote, and the tasks that were checked may be no fair sample.
        least = 0.5 * ((n_votes == 1) & (sites.known == 0))
        return np.clip((1 - distrust) * by_model + distrust * by_share, least, 1)

    @property
    def log_likelihood(self) -> float:
        return sum(w * each.log_likelihood for w, each in zip(self.weights, self.accounts, strict=True))

    def step(self) -> None:
        for account in self.accounts:
            account.step()

    def worker_columns(self) -> dict[str, Floats]:
        sites = self.sites
        return {
            "miss_rate": self._average([account.miss_rates() for account in self.accounts]),
            "false_alarms": sites.by_worker(1 - self.real[sites.site]) / sites.votes.per_worker,
        }

    def nothing_missed(self) -> Floats:
        """By task. It is the lower of the two accounts' chances, since a label that is accepted must hold."""
        return np.min([account.nothing_missed() for account in self.accounts], axis=0)

    def believed_by_others(self, ruled_out: Mask) -> tuple[Mask, Counts]:
        """Without a vote's own say: whether each mark's site is real, and each vote's count of real sites."""
        sites, votes = self.sites, self.sites.votes
        odds = np.hstack([account.odds for account in self.accounts])
        reality = np.hstack([account.reality for account in self.accounts])
        chance = np.hstack([w * each.chance for w, each in zip(self.weights, self.accounts, strict=True)])
        chance *= np.where(sites.known[:, None], sites.known[:, None], 2 * reality - 1) * ~ruled_out[:, None]
        count = count_believed(votes.starts, votes.worker, sites.task_sites, chance, 1 + odds)
        terms = chance[sites.site] * (1 + odds)[sites.worker]
        believed = ((terms / odds[sites.worker]).sum(axis=1) > 0) & sites.witnessed[sites.site]
        # The kernel took every site for one that the vote missed. That is put right for those it marked.
        correction = believed.astype(np.int64) - (terms.sum(axis=1) > 0)
        return believed, count + np.bincount(sites.vote, correction, len(votes)).astype(np.int64)


def _chance_meetings(sites: Sites) -> Meetings:
    """False alarms meet about as often as the doubtful marks of different tasks would."""
    doubtful = np.flatnonzero(np.where(sites.known, ~sites.gold, ~sites.majority)[sites.site])
    task = np.unique(sites.task[sites.site[doubtful]], return_inverse=True)[1].astype(np.int32)
    sample = np.flatnonzero(np.arange(len(task)) % (1 + np.bincount(task) // MARKS_COMPARED)[task] == 0)
    marks = Marks(task, sites.shape[doubtful], sites.mark_label[doubtful]).take(sample)
    counts = np.bincount(marks.task)
    i, j, _ = similar_pairs(
        sites.geometry, marks, marks._replace(task=(marks.task + 1) % max(len(counts), 1))
    )
    rate = (len(i) + 2) / (counts @ np.roll(counts, 1) + 2 / TYPICAL_MEETING)
    same_class = (marks.label[i] == marks.label[j]).sum()
    return Meetings(min(float(rate), MOST_MEETING), (same_class + 1) / (len(i) + 2))
