"""The models that `auto` blends. Each judges a task's workers by their other tasks alone."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from ...._core import count_pass
from ...._core.arrays import Floats, Mask
from ...._core.ensemble import knowing_pass, subtype_pass
from ....votes import Votes
from ...engine.runtime import Progress, Runtime
from ...families.sweeps import Chunk, sweep
from .mixes import Mixes, usual_shares
from .tables import logs_of, normalised, sums

KNOWING = 0.6
"""How often a worker knows the answer, before any vote is seen. Otherwise they answer as the crowd does."""
ALIKE_VOTES = 60.0
"""How many votes pull a worker's skill towards the crowd's, where workers are taken to be alike."""


@dataclass(frozen=True)
class Settings:
    """The constants that were chosen on public data. benchmarks/auto.py chooses them again without each set.

    Attributes
    ----------
    rounds
        Of each model. Long fits drift towards classes that explain the votes well but mean something else.
    prior_votes
        How many votes pull a worker's skill towards the crowd's, and the crowd's towards `KNOWING`. As many
        for each class pull a worker's habit towards the crowd's.
    crowd_votes
        How many votes for each class pull the crowd's habit and confusions towards plain guessing.
    row_votes
        How many votes pull each row of a worker's confusion matrix towards what is expected of them.
    subtypes
        Into how many subtypes the third model splits each class.
    anchor_tasks
        How many tasks pull the class shares towards those of the raw votes.
    discount, discount_slope
        Where errors are shared, n votes count as n ** (1 - d), with d = discount + slope * their correlation.
    plain_weight
        Where errors are shared, the part of the result that is a plain weighted vote.
    """

    rounds: int = 20
    prior_votes: float = 15.0
    crowd_votes: float = 50.0
    row_votes: float = 10.0
    subtypes: int = 3
    anchor_tasks: float = 1000.0
    discount: float = 0.3
    discount_slope: float = 3.5
    plain_weight: float = 0.15


class Opinion(NamedTuple):
    """A model's chances (tasks x classes), blind to each task's own gold; the log chance of each task's
    votes; and the shares of the classes."""

    belief: Floats
    fit: Floats
    class_shares: Floats

    def fit_with_gold(self, votes: Votes, tasks: Mask) -> float:
        """The log chance of these tasks' votes and gold."""
        gold = votes.gold[tasks[votes.gold.task]]
        return float(self.fit[tasks].sum() + logs_of(self.belief[gold.task, gold.label]).sum())


class KnowOrGuess(NamedTuple):
    """That model's opinion, how often each worker knows, and what they answer when they don't."""

    opinion: Opinion
    knowing: Floats
    habit: Floats


def round_reporter(runtime: Runtime, n_rounds: int) -> Callable[[], None]:
    """Reports the rounds of all models as those of one fit."""
    rounds = count(1)
    return lambda: runtime.report(Progress("auto", 1, 1, next(rounds), n_rounds))


def _borne_out(votes: Votes, knowing: float) -> float:
    """The part of a vote's weight that agreement bears out: under 1 if the hard tasks got more votes."""
    n_votes, n_classes = votes.per_task, votes.n_classes
    if not (several := n_votes > 1).any():
        return 1.0
    shares, n_votes = votes.shares()[several], n_votes[several]
    agreement = np.mean((n_votes * np.einsum("jc,jc->j", shares, shares) - 1) / (n_votes - 1))
    shown = np.sqrt(np.clip((n_classes * agreement - 1) / (n_classes - 1), 0, knowing**2))
    shown_weight, weight = (np.log1p(n_classes * k / (1 - k)) for k in (shown, knowing))
    return float(max(shown_weight / weight, 0.25))


class Members:
    """Fits the models to one set of votes. `tick` is called after every round.

    Every task counts, also one with a single vote: leaving those out would bias the fit wherever the number
    of votes depends on the answers. `know_or_guess` comes first, and settles which classes to expect.
    """

    def __init__(self, votes: Votes, settings: Settings, runtime: Runtime, tick: Callable[[], None]) -> None:
        self.votes, self.settings, self.runtime, self.tick = votes, settings, runtime, tick
        self.answer_shares = normalised(votes.answer_counts.sum(axis=0) + 1.0)
        self.start = votes.soft_vote()
        self.anchor = np.ones(votes.n_classes)
        self.tilt: Floats = np.broadcast_to(1.0, self.start.shape)

    def know_or_guess(self) -> KnowOrGuess:
        """Each worker knows the answer, or guesses by a habit that resembles the crowd's."""
        votes, pull = self.votes, self.settings.prior_votes
        mixes, shares_given = Mixes.found_in(votes), usual_shares(votes)
        share, opinion = self.start.copy(), self._blank_opinion()
        known = KNOWING * share[votes.task, votes.label]
        counts = sums(votes.cell, known, votes.answer_counts.size).reshape(votes.n_workers, -1)
        plain_habit = self.settings.crowd_votes * votes.n_classes * self.answer_shares
        for _ in range(self.settings.rounds):
            crowd = (counts.sum() + pull * KNOWING) / (len(votes) + pull)
            knows, tries = counts.sum(axis=1) + pull * crowd, votes.per_worker + pull
            habit = votes.answer_counts - counts
            habit += pull * votes.n_classes * normalised(habit.sum(axis=0) + plain_habit)
            self.anchor = 1 + self.settings.anchor_tasks * shares_given(share)
            if mixes:
                self.tilt = mixes.tilt(share)
            prior = self.anchor + np.einsum("jc->c", share)
            tables = knows, tries, habit, habit.sum(axis=1), prior, known
            counts = self._round(knowing_pass, tables, share, opinion, counts.shape)
        # A lone vote is slow to lose the certainty that it starts with, so the other models start from here.
        lone = votes.per_task == 1
        self.start[lone] = share[lone]
        return KnowOrGuess(opinion._replace(class_shares=normalised(prior)), knows / tries, normalised(habit))

    def even_errors(self) -> Opinion:
        """Workers are much alike, and their errors favour no class: majority vote, knowing how common
        each class is. Two votes a task fit this as well as they fit a crowd that overlooks a class."""
        votes = self.votes
        share, opinion = votes.soft_vote(), self._blank_opinion()
        known = KNOWING * share[votes.task, votes.label]
        knows = sums(votes.worker, known)
        habit = np.full(votes.answer_counts.shape, 1e9)  # too firm for any vote to move
        for _ in range(self.settings.rounds):
            crowd = (knows.sum() + self.settings.prior_votes * KNOWING) / (
                len(votes) + self.settings.prior_votes
            )
            prior = self.anchor + np.einsum("jc->c", share)
            tables = knows + ALIKE_VOTES * crowd, votes.per_worker + ALIKE_VOTES, habit, habit.sum(axis=1)
            knows = self._round(knowing_pass, (*tables, prior, known), share, opinion, habit.shape).sum(
                axis=1
            )
        several = votes.per_task > 1
        opinion.belief[several] = normalised(opinion.belief[several] ** _borne_out(votes, crowd))
        return opinion._replace(class_shares=normalised(prior))

    def confusions(self, subtypes: int = 1) -> Opinion:
        """Each worker has a confusion matrix that resembles the crowd's, scaled to their own accuracy.

        With subtypes, a worker has a row for each subtype of a class. Subtypes start as its clear and its
        contested tasks, and can take up errors that several workers make together.
        """
        votes, n_classes = self.votes, self.votes.n_classes
        share, opinion = self._split(self.start, subtypes), self._blank_opinion()
        counts = np.zeros((votes.n_workers, n_classes, n_classes * subtypes))
        count_pass(votes.starts, votes.cell, share, counts.reshape(-1, share.shape[1]))
        for _ in range(self.settings.rounds):
            by_subtype = counts.reshape(votes.n_workers, n_classes, n_classes, subtypes)
            expected = self._expected_confusions(np.einsum("wkcg->wkc", by_subtype))
            by_subtype += self.settings.row_votes * expected[..., None]
            prior = np.repeat(self.anchor / subtypes, subtypes) + np.einsum("js->s", share)
            tables = counts, np.einsum("wks->ws", counts), prior
            counts = self._round(subtype_pass, tables, share, opinion, counts.shape)
        return opinion._replace(class_shares=normalised(prior.reshape(n_classes, subtypes).sum(axis=1)))

    def _expected_confusions(self, counts: Floats) -> Floats:
        """[worker, answer, class]: the crowd's confusions, with each worker's own odds of being right."""
        n_classes, pull = self.votes.n_classes, self.settings.prior_votes
        guesses = self._plain_guesses()
        chance = float((self.answer_shares * guesses.diagonal()).sum())
        right, seen = np.einsum("wkk->w", counts), np.einsum("wkc->w", counts)
        accuracy = (right.sum() + pull * (KNOWING + (1 - KNOWING) * chance)) / (seen.sum() + pull)
        knowing = max((accuracy - chance) / (1 - chance), 0)
        plain = knowing * np.eye(n_classes) + (1 - knowing) * guesses
        crowd = normalised(counts.sum(axis=0) + self.settings.crowd_votes * n_classes * plain, axis=0)
        own = (right + pull * accuracy) / (seen + pull)
        expected = np.tile(crowd, (len(counts), 1, 1))
        np.einsum("wkk->wk", expected)[:] *= (own / (1 - own) * (1 - accuracy) / accuracy)[:, None]
        expected /= np.einsum("wkc->wc", expected)[:, None, :]
        return expected

    def _plain_guesses(self) -> Floats:
        """[answer, class]: guesses follow the shares of the answers, and on a scale stay near the truth."""
        steps = np.arange(self.votes.n_classes)
        fading = 0.5 if self.votes.kind.ordered else 1.0
        return normalised(self.answer_shares[:, None] * fading ** np.abs(steps - steps[:, None]), axis=0)

    def _split(self, share: Floats, subtypes: int) -> Floats:
        """Deal each class's share among its subtypes: the more votes for the class, the later the subtype."""
        votes = self.votes
        support = normalised(votes.shares() * votes.per_task[:, None] + 0.5)
        parts = (support / (1 - support))[..., None] ** np.arange(subtypes)
        parts *= (share / np.einsum("jcg->jc", parts))[..., None]
        return parts.reshape(votes.n_tasks, -1)

    def _blank_opinion(self) -> Opinion:
        return Opinion(np.empty_like(self.start), np.empty(self.votes.n_tasks), self.answer_shares)

    def _round(
        self,
        kernel: Callable[..., None],
        tables: tuple[np.ndarray, ...],
        share: Floats,
        opinion: Opinion,
        shape: tuple[int, ...],
    ) -> Floats:
        """One pass, in chunks that depend on the data alone. Returns the new counts."""
        votes = self.votes

        def run(chunk: Chunk, counts: Floats) -> tuple[float, float]:
            tasks = chunk.tasks
            outputs = share[tasks], opinion.belief[tasks], opinion.fit[tasks], counts
            kernel(chunk.starts, votes.worker, votes.label, chunk.gold, self.tilt[tasks], *tables, *outputs)
            return 0.0, 0.0  # the number of rounds is fixed

        (counts,) = sweep(votes, self.runtime, run, shape).tables
        self.tick()
        return counts
