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

KNOWING = 0.6
"""How often a worker knows the answer, before any vote is seen. Otherwise they answer as the crowd does."""
SAMPLE_CELLS = 2**21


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
    discount
        Where errors are shared, n votes count as n ** (1 - discount).
    """

    rounds: int = 20
    prior_votes: float = 15.0
    crowd_votes: float = 50.0
    row_votes: float = 10.0
    subtypes: int = 3
    anchor_tasks: float = 1000.0
    discount: float = 0.5


class Opinion(NamedTuple):
    """A model's chances (tasks x classes), blind to each task's own gold, and the log chance of its votes."""

    belief: Floats
    fit: Floats


class KnowOrGuess(NamedTuple):
    """That model's opinion, how often each worker knows, and what they answer when they don't."""

    opinion: Opinion
    knowing: Floats
    habit: Floats


def normalised(values: Floats, axis: int = -1) -> Floats:
    return values / values.sum(axis=axis, keepdims=True)


def sample_of_tasks(votes: Votes) -> Mask:
    """Evenly spaced tasks with several votes, few enough for tables of their votes x classes."""
    several = votes.per_task > 1
    stride = 1 + int(votes.per_task[several].sum()) * votes.n_classes // SAMPLE_CELLS
    return several & ((several.cumsum() - 1) % stride == 0)


def round_reporter(runtime: Runtime, n_rounds: int, restart: int = 1) -> Callable[[], None]:
    """Reports the rounds of all models as those of one fit."""
    rounds = count(1)
    return lambda: runtime.report(Progress("auto", restart, restart, next(rounds), n_rounds))


def _rough_class_shares(votes: Votes) -> Floats:
    """Unless it is held near these, a model can explain a bias in the answers by letting a class die out."""
    # Errors flatten the shares of the votes, so a task counts mostly for its leading class.
    tasks = normalised(votes.soft_vote() ** 3).sum(axis=0)
    # Of the differences between classes, we keep what is beyond twice the unevenness that chance gives.
    even = tasks.mean()
    by_chance, found = 2 * (votes.n_classes - 1) * even, ((tasks - even) ** 2).sum()
    return normalised(1 + even + (tasks - even) * (1 - by_chance / max(found, by_chance)))


class Members:
    """Fits the models to one set of votes. `tick` is called after every round."""

    def __init__(self, votes: Votes, settings: Settings, runtime: Runtime, tick: Callable[[], None]) -> None:
        self.votes, self.settings, self.runtime, self.tick = votes, settings, runtime, tick
        self.answer_shares = normalised(votes.answer_counts.sum(axis=0) + 1.0)
        self.anchor = 1 + settings.anchor_tasks * _rough_class_shares(votes)

    def know_or_guess(self) -> KnowOrGuess:
        """Each worker knows the answer, or guesses by a habit that resembles the crowd's."""
        votes, pull = self.votes, self.settings.prior_votes
        share, opinion = self._start(), self._blank_opinion()
        known = KNOWING * share[votes.task, votes.label]
        counts, answers = self._by_answer(known), self._by_answer(votes.informative[votes.task])
        seen = answers.sum(axis=1)
        plain_habit = self.settings.crowd_votes * votes.n_classes * self.answer_shares
        for _ in range(self.settings.rounds):
            crowd = (counts.sum() + pull * KNOWING) / (seen.sum() + pull)
            knows, tries = counts.sum(axis=1) + pull * crowd, seen + pull
            habit = answers - counts
            habit += pull * votes.n_classes * normalised(habit.sum(axis=0) + plain_habit)
            tables = knows, tries, habit, habit.sum(axis=1), self.anchor + np.einsum("jc->c", share), known
            counts = self._round(knowing_pass, tables, share, opinion, counts.shape)
        return KnowOrGuess(opinion, knows / tries, normalised(habit))

    def confusions(self, subtypes: int = 1) -> Opinion:
        """Each worker has a confusion matrix that resembles the crowd's, scaled to their own accuracy.

        With subtypes, a worker has a row for each subtype of a class. Subtypes start as its clear and its
        contested tasks, and can take up errors that several workers make together.
        """
        votes, n_classes = self.votes, self.votes.n_classes
        share, opinion = self._split(self._start(), subtypes), self._blank_opinion()
        counts = np.zeros((votes.n_workers, n_classes, n_classes * subtypes))
        count_pass(votes.starts, votes.cell, share, counts.reshape(-1, share.shape[1]))
        for _ in range(self.settings.rounds):
            by_subtype = counts.reshape(votes.n_workers, n_classes, n_classes, subtypes)
            expected = self._expected_confusions(np.einsum("wkcg->wkc", by_subtype))
            by_subtype += self.settings.row_votes * expected[..., None]
            prior = np.repeat(self.anchor / subtypes, subtypes) + np.einsum("js->s", share)
            tables = counts, np.einsum("wks->ws", counts), prior
            counts = self._round(subtype_pass, tables, share, opinion, counts.shape)
        return opinion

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

    def _start(self) -> Floats:
        return self.votes.soft_vote() * self.votes.informative[:, None]

    def _split(self, share: Floats, subtypes: int) -> Floats:
        """Deal each class's share among its subtypes: the more votes for the class, the later the subtype."""
        votes = self.votes
        support = normalised(votes.shares() * votes.per_task[:, None] + 0.5)
        parts = (support / (1 - support))[..., None] ** np.arange(subtypes)
        parts *= (share / np.einsum("jcg->jc", parts))[..., None]
        return parts.reshape(votes.n_tasks, -1)

    def _by_answer(self, per_vote: np.ndarray) -> Floats:
        shape = self.votes.n_workers, self.votes.n_classes
        return np.bincount(self.votes.cell, per_vote, shape[0] * shape[1]).astype(np.float64).reshape(shape)

    def _blank_opinion(self) -> Opinion:
        return Opinion(np.empty((self.votes.n_tasks, self.votes.n_classes)), np.empty(self.votes.n_tasks))

    def _round(
        self,
        kernel: Callable[..., None],
        tables: tuple[Floats, ...],
        share: Floats,
        opinion: Opinion,
        shape: tuple[int, ...],
    ) -> Floats:
        """One pass, in chunks that depend on the data alone. Returns the new counts."""
        votes, telling = self.votes, self.votes.informative.view(np.uint8)

        def run(chunk: Chunk, counts: Floats) -> tuple[float, float]:
            tasks = chunk.tasks
            outputs = share[tasks], opinion.belief[tasks], opinion.fit[tasks], counts
            kernel(chunk.starts, votes.worker, votes.label, chunk.gold, telling[tasks], *tables, *outputs)
            return 0.0, 0.0  # the number of rounds is fixed

        (counts,) = sweep(votes, self.runtime, run, shape).tables
        self.tick()
        return counts
