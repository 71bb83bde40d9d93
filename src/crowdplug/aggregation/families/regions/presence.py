"""Which sites are real, by each worker's misses and false alarms."""

import numpy as np

from ...._core.arrays import Counts, Floats, Mask
from ...._core.regions import count_believed, weigh_sites
from .sites import Sites

TYPICAL_ODDS = np.array([0.03, 2 / np.e**2, 2, 2 * np.e**2])
"""A worker's odds of marking each type of site before we know them: a decoy, then faint, plain and obvious
regions. Without faint regions, all that most workers miss would pass for false alarms."""

TYPICAL_MIX = np.array([0.1 / TYPICAL_ODDS[0], 1 / 3, 1 / 3, 1 / 3])
"""Sites of each type per real region: about one false alarm to ten regions."""

MOST_TEMPTATION = 4.0
"""In a crowd that scatters marks, many meet by chance. Decoys may then be this much more tempting, and no
more, so that they stay apart from faint regions."""

HABIT_PRIOR = 2.0
MIX_PRIOR = 10.0
MANY_VOTES = 30


class Presence:
    """A mixture over the types of site. A worker has one factor for real regions, and one for decoys."""

    def __init__(self, sites: Sites) -> None:
        votes = sites.votes
        self.sites = sites
        self.crowd = 0.0
        self.keenness = np.zeros(votes.n_workers)
        self.rashness = np.ones(votes.n_workers)
        # Many votes make the first weighing all but final, so it must already allow for chance meetings.
        self.temptation = MOST_TEMPTATION ** (1 - 1 / (1 + len(votes) / votes.n_tasks / MANY_VOTES))
        self.mix = TYPICAL_MIX.copy()
        self.class_mix = np.ones((votes.n_classes, len(TYPICAL_MIX)))
        self._weigh()

    @property
    def odds(self) -> Floats:
        """Workers x types."""
        odds = np.exp(self.crowd + self.keenness)[:, None] * TYPICAL_ODDS
        odds[:, 0] = self.temptation * self.rashness * TYPICAL_ODDS[0]
        return odds

    @property
    def real(self) -> Floats:
        return np.clip(1 - self.chance[:, 0], 0, 1)

    def step(self) -> None:
        """Move each factor towards where the marks made are the marks expected, and weigh the sites again."""
        odds, made = self.odds, self._made
        expected = self._faced * odds / (1 + odds)
        surplus = (made - expected)[:, 1:].sum(axis=1)
        information = (expected / (1 + odds))[:, 1:].sum(axis=1)
        # One Newton step on the crowd's and the workers' log odds together, under normal priors.
        own, stiffness = surplus - HABIT_PRIOR * self.keenness, information + HABIT_PRIOR
        pull = surplus.sum() - HABIT_PRIOR * self.crowd - (information * own / stiffness).sum()
        shared = np.clip(pull / (HABIT_PRIOR * (1 + (information / stiffness).sum())), -1, 1)
        self.crowd += shared
        self.keenness += np.clip((own - information * shared) / stiffness, -1, 1)
        self.rashness = (made[:, 0] + HABIT_PRIOR) / (expected[:, 0] / self.rashness + HABIT_PRIOR)
        self.rashness /= np.average(self.rashness, weights=self.sites.votes.per_worker)
        lure = (made[:, 0].sum() + HABIT_PRIOR) / (expected[:, 0].sum() / self.temptation + HABIT_PRIOR)
        self.temptation = np.clip(lure, 1, MOST_TEMPTATION)

        found = np.stack(
            [np.bincount(self.sites.label, c, len(self.class_mix)) for c in self.chance.T], axis=1
        )
        growth = (found.sum(axis=0) + MIX_PRIOR) / (
            self._expected.sum(axis=0) + MIX_PRIOR * self.mix / TYPICAL_MIX
        )
        self.mix *= growth
        self.mix /= self.mix[1:].sum()
        self.class_mix = (found + MIX_PRIOR) / (self._expected * growth / self.class_mix + MIX_PRIOR)
        self._weigh()

    def _weigh(self) -> None:
        sites, votes = self.sites, self.sites.votes
        self.chance, self._made, self._faced, self._expected, self.log_likelihood = weigh_sites(
            votes.starts,
            votes.worker,
            sites.task_sites,
            sites.site_marks,
            sites.worker,
            sites.label,
            sites.known,
            self.odds,
            self.mix * self.class_mix,
        )

    def _miss_rates(self) -> Floats:
        """Workers x real types."""
        return 1 / (1 + self.odds[:, 1:])

    def habits(self) -> dict[str, Floats]:
        false_alarms = self._made[:, 0] / self.sites.votes.per_worker
        return {"miss_rate": self._miss_rates() @ self._real_mix(), "false_alarms": false_alarms}

    def _real_mix(self) -> Floats:
        faced = self._faced[:, 1:].sum(axis=0) + TYPICAL_MIX[1:]
        return faced / faced.sum()

    def nothing_missed(self) -> Floats:
        """For a task on which nobody marked anything, the chance that it has no region."""
        votes = self.sites.votes
        all_miss = np.exp(np.add.reduceat(np.log(self._miss_rates())[votes.worker], votes.starts[:-1]))
        per_task = (self.real.sum() + 1) / (votes.n_tasks + 1)
        return np.exp(-per_task * all_miss @ self._real_mix())

    def believed_by_others(self, ruled_out: Mask) -> tuple[Mask, Counts]:
        """Without a vote's own say: whether each mark's site is real, and each vote's count of real sites."""
        sites, votes, odds = self.sites, self.sites.votes, self.odds
        chance = np.where(ruled_out[:, None], 0, self.chance)
        undo_miss = (1 + odds) * np.where(np.arange(len(TYPICAL_ODDS)) > 0, 1, -1)
        count = count_believed(votes.starts, votes.worker, sites.task_sites, chance, undo_miss)
        terms = chance[sites.site] * undo_miss[sites.worker]
        believed = ((terms / odds[sites.worker]).sum(axis=1) > 0) & sites.witnessed[sites.site]
        # The kernel took every site for one that the vote missed. That is put right for those it marked.
        correction = believed.astype(np.int64) - (terms.sum(axis=1) > 0)
        return believed, count + np.bincount(sites.vote, correction, len(votes)).astype(np.int64)
