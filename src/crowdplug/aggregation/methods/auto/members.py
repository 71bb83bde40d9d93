"""The models that `auto` blends. Each judges a task's workers by their other tasks alone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from ...._core import count_pass, pool_counts, pull_rows, subtype_pass
from ...._core.arrays import Floats, Mask
from ...._core.ensemble import knowing_pass
from ...._core.groups import sum_by
from ...._core.tally import column_sums
from ....votes import Votes
from ...engine.runtime import Progress, Runtime
from ...families.sweeps import Chunk, sweep
from ...passes import aligned, safe_length
from .mixes import Mixes, usual_shares
from .tables import logs_of, normalised

KNOWING = 0.6
"""How often a worker knows the answer, before any vote is seen. Otherwise they answer as the crowd does."""
ALIKE_VOTES = 60.0
"""How many votes pull a worker's skill towards the crowd's, where workers are taken to be alike."""
LONGEST_PRODUCT = 64
"""Counts are multiplied before they are divided, and more than so many could overflow."""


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
        # Tasks with the same votes share one turn, and a small team's votes repeat a lot.
        self.distinct, self.copies, self.group = votes.distinct_tasks
        self.start = self.distinct.soft_vote()
        self.anchor = np.ones(votes.n_classes)
        self.tilt: Floats | None = None

    def know_or_guess(self) -> KnowOrGuess:
        """Each worker knows the answer, or guesses by a habit that resembles the crowd's."""
        votes, pull = self.votes, self.settings.prior_votes
        mixes, shares_given = Mixes.found_in(votes), usual_shares(votes)
        share, opinion = self.start.copy(), self._blank_opinion()
        known, counts, totals = self._first_counts(share)
        plain_habit = self.settings.crowd_votes * votes.n_classes * self.answer_shares
        for wanted in self._rounds(opinion):
            crowd = (counts.sum() + pull * KNOWING) / (len(votes) + pull)
            knows, tries = np.einsum("wk->w", counts) + pull * crowd, votes.per_worker + pull
            habit = votes.answer_counts - counts
            habit += pull * votes.n_classes * normalised(column_sums(habit) + plain_habit)
            self.anchor = 1 + self.settings.anchor_tasks * shares_given(share)
            if mixes:
                self.tilt = mixes.tilt(share, totals)
            prior = self.anchor + totals
            tables = knows, tries, habit, np.einsum("wk->w", habit), prior, known
            counts, totals = self._pass(knowing_pass, tables, share, wanted)
        # A lone vote is slow to lose the certainty that it starts with, so the other models start from here.
        lone = self.distinct.per_task == 1
        self.start[lone] = share[lone]
        return KnowOrGuess(self._of_all(opinion, prior), knows / tries, normalised(habit))

    def even_errors(self) -> Opinion:
        """Workers are much alike, and their errors favour no class: majority vote, knowing how common
        each class is. Two votes a task fit this as well as they fit a crowd that overlooks a class."""
        votes, pull = self.votes, self.settings.prior_votes
        share, opinion = self.distinct.soft_vote(), self._blank_opinion()
        known, counts, totals = self._first_counts(share)
        habit = np.full(votes.answer_counts.shape, 1e9)  # too firm for any vote to move
        guesses = habit.sum(axis=1)
        for wanted in self._rounds(opinion):
            knows = np.einsum("wk->w", counts)
            crowd, prior = (knows.sum() + pull * KNOWING) / (len(votes) + pull), self.anchor + totals
            tables = knows + ALIKE_VOTES * crowd, votes.per_worker + ALIKE_VOTES, habit, guesses, prior, known
            counts, totals = self._pass(knowing_pass, tables, share, wanted)
        several = self.distinct.per_task > 1
        opinion.belief[several] = normalised(opinion.belief[several] ** _borne_out(votes, crowd))
        return self._of_all(opinion, prior)

    def confusions(self, subtypes: int = 1) -> Opinion:
        """Each worker has a confusion matrix that resembles the crowd's, scaled to their own accuracy.

        With subtypes, a worker has a row for each subtype of a class. Subtypes start as its clear and its
        contested tasks, and can take up errors that several workers make together.
        """
        votes, n_classes, imagined = self.votes, self.votes.n_classes, self.settings.row_votes
        share, opinion = self._split(subtypes), self._blank_opinion()
        n_states, counted = share.shape[1], share * self.copies[:, None]
        counts, totals = np.zeros((votes.n_workers, n_classes, n_states)), column_sums(counted)
        count_pass(self.distinct.starts, self.distinct.cell, counted, counts.reshape(-1, n_states))
        del counted
        anchor = np.pad(np.repeat(self.anchor / subtypes, subtypes), (0, n_states - n_classes * subtypes))
        table = aligned(np.empty, (votes.n_workers, n_classes + 1, n_states))
        least_imagined = imagined / (imagined + votes.per_worker.max())
        for wanted in self._rounds(opinion):
            crowd, odds = self._expected_confusions(*pool_counts(counts, subtypes))
            pull_rows(counts, subtypes, crowd, odds, imagined, table)
            rarest = least_imagined * crowd.min() * min(odds.min(), 1 / odds.max(), 1)
            prior = anchor + totals
            tables = table, prior, subtypes, min(safe_length(rarest), LONGEST_PRODUCT)
            counts, totals = self._pass(subtype_pass, tables, share, wanted, n_states)
        return self._of_all(opinion, prior[: n_classes * subtypes].reshape(n_classes, -1).sum(axis=1))

    def priors(self, class_shares: Floats) -> Floats:
        """Each task's chances before its votes are seen."""
        if self.tilt is None:
            return np.tile(normalised(class_shares), (self.votes.n_tasks, 1))
        return normalised(self.tilt * class_shares).take(self.group, axis=0)

    def _first_counts(self, share: Floats) -> tuple[Floats, Floats, Floats]:
        """Each vote's chance of being no guess, their sums by worker and answer, and the classes' totals."""
        votes = self.distinct
        known = KNOWING * share[votes.task, votes.label]
        counts = sum_by(votes.cell, known * self.copies[votes.task], votes.n_workers * votes.n_classes)
        return known, counts.reshape(votes.n_workers, -1), np.einsum("j,jc->c", self.copies, share)

    def _of_all(self, opinion: Opinion, class_counts: Floats) -> Opinion:
        """From the distinct tasks to all."""
        return Opinion(
            opinion.belief.take(self.group, axis=0), opinion.fit[self.group], normalised(class_counts)
        )

    def _expected_confusions(self, right: Floats, pooled: Floats) -> tuple[Floats, Floats]:
        """The crowd's confusions [answer, class], and each worker's odds of being right over the crowd's."""
        votes, pull, guesses = self.votes, self.settings.prior_votes, self._plain_guesses
        chance = float((self.answer_shares * guesses.diagonal()).sum())
        accuracy = (pooled.trace() + pull * (KNOWING + (1 - KNOWING) * chance)) / (len(votes) + pull)
        knowing = max((accuracy - chance) / (1 - chance), 0)
        plain = knowing * np.eye(len(guesses)) + (1 - knowing) * guesses
        crowd = normalised(pooled + self.settings.crowd_votes * len(guesses) * plain, axis=0)
        own = right + pull * accuracy
        return np.maximum(crowd, 1e-12), own / (votes.per_worker + pull - own) * ((1 - accuracy) / accuracy)

    @cached_property
    def _plain_guesses(self) -> Floats:
        """[answer, class]: guesses follow the shares of the answers, and on a scale stay near the truth."""
        steps = np.arange(self.votes.n_classes)
        fading = 0.5 if self.votes.kind.ordered else 1.0
        return normalised(self.answer_shares[:, None] * fading ** np.abs(steps - steps[:, None]), axis=0)

    def _split(self, subtypes: int) -> Floats:
        """Deal each class's share among its subtypes: the more votes for the class, the later the subtype."""
        votes, n_states = self.distinct, self.votes.n_classes * subtypes
        share = aligned(np.zeros, (votes.n_tasks, -(-n_states // 4) * 4))
        if subtypes == 1:
            share[:, :n_states] = self.start
            return share
        support = normalised(votes.shares() * votes.per_task[:, None] + 0.5)
        odds = support / (1 - support)
        part = self.start / sum(odds**subtype for subtype in range(subtypes))
        for subtype in range(subtypes):
            share[:, subtype:n_states:subtypes], part = part, part * odds
        return share

    def _blank_opinion(self) -> Opinion:
        return Opinion(np.empty_like(self.start), np.empty(len(self.start)), self.answer_shares)

    def _rounds(self, opinion: Opinion) -> Iterator[Opinion | None]:
        """What each round is to fill in. Only the last one's opinion is used, and it takes logarithms."""
        for left in reversed(range(self.settings.rounds)):
            yield None if left else opinion
            self.tick()

    def _pass(
        self,
        kernel: Callable[..., None],
        tables: tuple[object, ...],
        share: Floats,
        opinion: Opinion | None,
        *states: int,
    ) -> list[Floats]:
        """One pass, in chunks that depend on the data alone. Returns the new counts and totals."""
        votes = self.distinct

        def run(chunk: Chunk, counts: Floats, totals: Floats) -> tuple[float, float]:
            tasks = chunk.tasks
            tilt = None if self.tilt is None else self.tilt[tasks]
            found = (opinion.belief[tasks], opinion.fit[tasks]) if opinion else (None, None)
            inputs = chunk.starts, votes.worker, votes.label, chunk.gold, self.copies[tasks], tilt, *tables
            kernel(*inputs, share[tasks], *found, counts, totals)
            return 0.0, 0.0  # the number of rounds is fixed

        return sweep(
            votes, self.runtime, run, (votes.n_workers, votes.n_classes, *states), share.shape[1:]
        ).tables
