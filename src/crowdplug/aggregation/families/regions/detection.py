"""Hits, misses and false alarms: one account of why each site has the marks that it has."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np
import scipy

from ...._core.arrays import Floats
from ...._core.regions import weigh_sites
from .dependence import SHARED_MISSES, Dependence
from .sites import Sites

VISIBILITY = np.linspace(-2, 2, 5), np.array([1, 4, 6, 4, 1]) / 16
"""The types of region, from faint to obvious: standard deviations of the log odds of a hit, and shares."""
CROWDING = np.array([0.25, 1, 3, 8]), np.array([0.36, 0.48, 0.14, 0.02])
"""The types of spot where false alarms fall: how often they meet there, against the average, and shares."""
N_SPOTS, N_TYPES = len(CROWDING[0]), len(CROWDING[0]) + len(VISIBILITY[0])
REPEATS = 0.55
"""The further marks that a marked spot of that mix has, per false alarm that falls on the average spot."""
IS_SPOT = np.arange(N_TYPES) < N_SPOTS
MEETING_PRIOR = 3.0

TOO_FAINT = 0.18
"""What this share of the voters would mark is as likely as not to be no region at all."""
SHARPNESS = 4.0, 1.5
"""How fast that doubt fades with the log odds of a hit, where mistakes are independent and where shared."""
GROWTH = 0.5
"""The share of false alarms that grows with the number of regions in a task."""

TYPICAL_LOG_ODDS, TYPICAL_SPREAD = 0.7, 1.3
CROWD_PRIOR = np.array([0.3, 2.0])
"""The precisions of the normal priors on those two."""
SPREADS = 0.3, 3.0
"""The widest spread of visibility, where mistakes are independent and where they are shared."""
TYPICAL_FALSE_ALARMS = 0.1
"""False alarms per mark."""
WORKER_PRIOR = 1.0
"""The precision of a worker's offset, and how many false alarms pull their rate towards the crowd's."""
TYPICAL_AGREEMENT = 0.8
CLASS_PRIOR = 10.0
SIZE_VARIANCES = 0.01, 10.0


class Leaning(Enum):
    """What a mark that others lack is put down to, where the votes allow both."""

    FALSE_ALARMS = auto()
    MISSES = auto()


class Meetings(NamedTuple):
    """How often two false alarms of a task fall on one spot, and how often they then have one class."""

    rate: float
    same_class: float


class Detection:
    """Each task has a Poisson number of regions, and each vote a Poisson number of false alarms.

    A worker hits a region by their own log odds plus the region's visibility. False alarms fall on spots,
    where some meet by chance. Every task is counted, also those with one vote or no mark, so it does no harm
    if the number of votes depends on the answers.

    Attributes
    ----------
    chance : (sites, types)
        The types are the spots, and then the regions.
    """

    def __init__(self, sites: Sites, meetings: Meetings, dependence: Dependence, leaning: Leaning) -> None:
        votes, to_misses = sites.votes, leaning is Leaning.MISSES
        self.sites, self.dependence, self.leaning = sites, dependence, leaning
        self.meeting, self.same_class = meetings
        # The mistakes of the other sort are counted short, by little more than chance would explain.
        self.discount = (
            min(0.02 + 1 / np.sqrt(len(sites.site) + 1), 0.1) + 0.1 * dependence.lapses * to_misses
        )
        self.offsets = np.zeros(votes.n_workers)
        self.class_shares = np.ones((votes.n_classes, N_TYPES))
        self.size_variance = 1.0
        # Beside a site's most typical mark, these many agree with it and these many don't.
        alike = np.maximum(sites.n_agreeing - 1, 0)
        self.likeness = np.stack([alike, np.maximum(sites.size - 1, 0) - alike], axis=1).astype(np.float64)
        # In a crowd with lapses, a region that few found is also one on which they differ.
        self.likeness *= 1 - dependence.lapses

        # The fit starts at the end to which it leans, since the votes may never move it from there.
        n_votes = votes.per_task[sites.task]
        real = np.where(sites.known, sites.gold, 4 * sites.size >= n_votes if to_misses else sites.majority)
        checked = votes.informative[sites.task]
        hits, faced = sites.size[real & checked].sum(), n_votes[real & checked].sum()
        self.log_odds = float(np.log((hits + 6) / (faced - hits + 3)))
        self.spread = max(dependence.shared * TYPICAL_SPREAD * to_misses, SPREADS[0])
        self.regions_per_task = (real.sum() + 1) / votes.n_tasks
        false_alarms = 1.01 * sites.size[checked].sum() - hits + 0.3
        self.false_alarms = np.full(
            votes.n_workers, false_alarms / max(votes.per_task @ votes.informative, 3)
        )
        self.found = real * 1.0
        self._learn_meetings(1 - self.found)
        self._learn_agreement()
        self._weigh()

    @property
    def odds(self) -> Floats:
        """Workers x types: the odds of marking a site of a typical task."""
        hits = np.exp(self.log_odds + self.offsets[:, None] + self.spread * VISIBILITY[0])
        return np.hstack(
            [np.expm1(np.minimum(np.outer(self.false_alarms, self.meeting * CROWDING[0]), 3)), hits]
        )

    @property
    def reality(self) -> Floats:
        """The chance that a site of each type is a real region."""
        hits = self.odds[:, N_SPOTS:]
        share = self.sites.votes.per_worker @ (hits / (1 + hits)) / len(self.sites.votes)
        above = scipy.special.logit(share) - scipy.special.logit(TOO_FAINT)
        sharpness = np.interp(self.dependence.shared, (0, 1), SHARPNESS)
        return np.concatenate([np.zeros(N_SPOTS), scipy.special.expit(sharpness * above)])

    @property
    def real(self) -> Floats:
        return np.where(self.sites.known, self.sites.gold, self.chance @ self.reality)

    @property
    def by_chance(self) -> Floats:
        """The chance that a site's marks are false alarms."""
        return self.chance @ (1.0 * IS_SPOT)

    def miss_rates(self) -> Floats:
        shares = VISIBILITY[1] * self.reality[N_SPOTS:]
        return 1 / (1 + self.odds[:, N_SPOTS:]) @ shares / shares.sum()

    def nothing_missed(self) -> Floats:
        """The chance that a task has no region that all its voters missed."""
        miss_rate = float(np.average(self.miss_rates(), weights=self.sites.votes.per_worker))
        hidden = self.dependence.unseen(miss_rate, SHARED_MISSES) * self.regions_per_task * self.size
        return np.exp(-self._unmarked @ self.reality - hidden)

    def step(self) -> None:
        sites, votes = self.sites, self.sites.votes
        made = sites.marks.T @ self.chance
        listed = sites.by_task(self.chance)
        faced = sites.voters.T @ (listed + self._unmarked)
        self._learn_hits(made[:, N_SPOTS:], faced[:, N_SPOTS:])
        self._learn_false_alarms(made[:, :N_SPOTS].sum(axis=1))
        self._learn_meetings(self.by_chance)
        self._learn_sizes(listed[:, N_SPOTS:].sum(axis=1))
        found = sites.by_label(self.chance)
        found += CLASS_PRIOR * votes.n_classes * found.sum(axis=1, keepdims=True) / len(sites) + 1e-9
        self.class_shares = found / found.sum(axis=0)
        self._learn_agreement()
        self._weigh()

    def _learn_hits(self, hits: Floats, faced: Floats) -> None:
        """One Newton step on the crowd's log odds, their spread and the workers' offsets together."""
        if self.leaning is Leaning.FALSE_ALARMS:
            faced = faced - self.discount * (faced - hits)
        rate = scipy.special.expit(np.log(self.odds[:, N_SPOTS:]))
        surplus, information = hits - faced * rate, faced * rate * (1 - rate)
        design = np.stack([np.ones(len(VISIBILITY[0])), VISIBILITY[0]], axis=1)
        own, stiffness = (
            surplus.sum(axis=1) - WORKER_PRIOR * self.offsets,
            information.sum(axis=1) + WORKER_PRIOR,
        )
        link = information @ design / stiffness[:, None]
        shared = self.dependence.shared
        pull = surplus.sum(axis=0) @ design - own @ link
        pull -= CROWD_PRIOR * (self.log_odds - TYPICAL_LOG_ODDS, self.spread - shared * TYPICAL_SPREAD)
        curvature = design.T * information.sum(axis=0) @ design - link.T * stiffness @ link
        move = np.clip(np.linalg.solve(curvature + np.diag(CROWD_PRIOR), pull), -1, 1)
        self.log_odds += move[0]
        self.spread = float(np.clip(self.spread + move[1], 0.1, np.interp(shared, (0, 1), SPREADS)))
        self.offsets += np.clip(own / stiffness - link @ move, -1, 1)

    def _learn_false_alarms(self, made: Floats) -> None:
        sites = self.sites
        if self.leaning is Leaning.MISSES:
            made = made * (1 - self.discount)
        # Two false alarms of one vote on one spot show as one.
        shown = self._shown * (1 - GROWTH + GROWTH * self.size)[sites.votes.task]
        room = np.bincount(sites.votes.worker, shown)
        typical = TYPICAL_FALSE_ALARMS * (len(sites.site) + 1) / len(sites.votes)
        crowd = (made.sum() + 0.5) / (room.sum() + 0.5 / typical)
        self.false_alarms = (made + WORKER_PRIOR) / (room + WORKER_PRIOR / crowd)

    def _learn_meetings(self, by_chance: Floats) -> None:
        """In a short text, false alarms meet more often. That shows in how many each spot of it has."""
        sites = self.sites
        spots, repeats = sites.by_task(
            by_chance[:, None] * np.stack([sites.size > 0, np.maximum(sites.size - 1, 0)], axis=1)
        ).T
        expected = REPEATS * spots * self.meeting * (sites.voters @ self.false_alarms)
        self.task_meeting = np.minimum(
            self.meeting * (repeats + MEETING_PRIOR) / (expected + MEETING_PRIOR), 1
        )

    def _learn_agreement(self) -> None:
        """How often the marks of a spot agree, and those of a region. The first is only by chance."""
        alike, unlike = self.likeness.T @ np.stack([1 - self.found, self.found], axis=1)
        expected = np.array([self.same_class / 2, TYPICAL_AGREEMENT])
        on_spots, on_regions = (alike + CLASS_PRIOR * expected) / (alike + unlike + CLASS_PRIOR)
        self.agreement = np.where(IS_SPOT, min(on_spots, self.same_class), on_regions)

    def _learn_sizes(self, found: Floats) -> None:
        """A task's size scales its number of regions. Sizes follow a gamma distribution of mean 1."""
        self.regions_per_task = (found.sum() + 1e-3) / (self.size * self._seen).sum()
        expected = self.regions_per_task * self._seen
        self.found = self.chance @ (1.0 - IS_SPOT)
        doubt = (self.found * (1 - self.found)).sum()
        excess = ((found - expected) ** 2 - found).sum() + doubt
        self.size_variance = np.clip((excess + 1) / ((expected**2).sum() + 2), *SIZE_VARIANCES)

    def _weigh(self) -> None:
        sites, votes, odds, reality = self.sites, self.sites.votes, self.odds[:, N_SPOTS:], self.reality
        meeting = np.outer(self.task_meeting, CROWDING[0])
        log_nobody = -np.hstack(
            [(sites.voters @ self.false_alarms)[:, None] * meeting, sites.voters @ np.log1p(odds)]
        )
        nobody = np.exp(log_nobody)
        # Gold lists every real region, so on its tasks only the others can go unseen.
        nobody[votes.gold.task] *= 1 - reality
        self._seen = 1 - nobody[:, N_SPOTS:] @ VISIBILITY[1]
        found = 1 / self.size_variance + np.bincount(sites.task, self.found, votes.n_tasks)
        expected = 1 / self.size_variance + self.regions_per_task * self._seen
        self.size = found / expected

        spots = np.outer(1 - GROWTH + GROWTH * self.size, CROWDING[1]) / meeting
        rates = np.hstack([spots, np.outer(self.size, self.regions_per_task * VISIBILITY[1])])
        self._unmarked = rates * nobody
        # A site is no evidence of the size of its own task.
        self.chance = self._log_prior((found[sites.task] - self.found) / expected[sites.task], reality)
        log_odds = np.hstack([self._weigh_spots(), np.log(odds).take(votes.worker, axis=0)])
        evidence = weigh_sites(sites.site_marks, sites.vote, log_odds, sites.task, log_nobody, self.chance)
        self.log_likelihood = float(evidence - (rates - self._unmarked).sum())

    def _log_prior(self, size: Floats, reality: Floats) -> Floats:
        """Sites x types, by the size of each site's task, its class, and how alike its marks are."""
        sites = self.sites
        as_spot = np.log((1 - GROWTH + GROWTH * size) / self.task_meeting[sites.task])
        as_region = np.log(size * self.regions_per_task)
        by_type = np.vstack([IS_SPOT, ~IS_SPOT, np.log([self.agreement, 1 - self.agreement])])
        prior = np.column_stack([as_spot, as_region, self.likeness]) @ by_type
        shares = np.concatenate([CROWDING[1] / CROWDING[0], VISIBILITY[1]])
        prior += np.log(shares * self.class_shares).take(sites.label, axis=0)
        with np.errstate(divide="ignore"):
            prior[sites.known > 0] += np.log(reality)
            prior[sites.known < 0] += np.log(1 - reality)
        return prior

    def _weigh_spots(self) -> Floats:
        """Votes x types of spot: the log odds of a mark. It also notes how many false alarms show."""
        votes = self.sites.votes
        rates = np.outer(self.false_alarms[votes.worker] * self.task_meeting[votes.task], CROWDING[0])
        marked = -np.expm1(-rates)
        self._shown = marked / rates @ CROWDING[1]
        return rates + np.log(marked)
