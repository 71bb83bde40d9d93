"""Workers who often repeat one source, such as a pre-annotation, agree so well that they look like experts.

Here each task has a truth and a source's answer. A vote repeats the source, or else knows the truth or
guesses. Followers give themselves away when they leave the source, because they then side with the others.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import scipy

from ...._core.arrays import Codes, Floats, Mask
from ...._core.following import source_pass
from ...._core.tally import column_sums
from ....votes import Votes
from .members import KNOWING, KnowOrGuess, Opinion
from .tables import normalised, on_tasks

ROUNDS = 20
PRIOR_VOTES = 15.0
PRIOR_TASKS = 100.0
SAMPLE_CELLS = 2**15
NO_SOURCE_LOG_ODDS = 0.5
TIGHTER_LOG_ODDS = 1.0
"""Of two camps, the one that agrees more within itself is the likelier to have a source."""
LEAST_CHANCE = 0.01
DOUBT = 2.0
"""The fits are noisy, so only half of a difference between them counts."""


class Story(NamedTuple):
    """That these workers follow a source: its chance, and the classes' chances if it holds."""

    chance: float
    followers: Mask
    belief: Floats


class SourceFit(NamedTuple):
    belief: Callable[[], Floats]
    fit: float
    following: Floats


def stories(votes: Votes, prior: Floats, model: KnowOrGuess, freer: Sequence[Opinion]) -> list[Story]:
    """The likely stories of a source, if any. `prior` holds each task's chances before its votes.

    The workers fall into two camps, and either may be the followers. A story has to predict the votes better
    than the models without a source, or it is only their bias or the tasks' difficulty by another name.
    """
    if votes.per_task.max() < 3:
        return []
    sampled = np.arange(votes.n_tasks) % (1 + len(votes) * votes.n_classes // SAMPLE_CELLS) == 0
    part = on_tasks(votes, sampled)
    present = np.flatnonzero(np.bincount(votes.worker[sampled[votes.task]], minlength=votes.n_workers))
    trust = model.knowing[present]
    trust = np.clip((trust - trust[part.worker].mean()) / (trust[part.worker].std() + 1e-9), -1, 1)
    anybody = _fit(part, prior[sampled], 0.35 + 0.3 * trust)
    simplest, rival = _rival_fits(votes, sampled, model.opinion, freer)
    if anybody.fit < (simplest + rival) / 2:
        return []
    tighter = _upper_camp(anybody.following, part.per_worker)
    camps = tighter, ~tighter
    first, second = (_fit(part, prior[sampled], 0.6 * camp).fit for camp in camps)
    # Naming the followers is a choice for each worker, which a story must pay for.
    log_odds = [TIGHTER_LOG_ODDS, 0, NO_SOURCE_LOG_ODDS + part.n_workers * np.log(2)]
    chances = scipy.special.softmax(np.array([first, second, rival]) / DOUBT + log_odds)
    if chances[:2].max() > LEAST_CHANCE:  # the followers may yet be experts, whose source is the truth
        fits = [
            _fit(part, prior[sampled], 0.6 * c, source_is_truth=True).fit for c in (tighter, tighter | True)
        ]
        chances = scipy.special.softmax(np.array([first, second, max(rival, *fits)]) / DOUBT + log_odds)

    found = []
    for chance, camp in zip(chances, camps, strict=False):
        if chance > LEAST_CHANCE:
            start = np.zeros(votes.n_workers)
            start[present] = 0.6 * camp
            whole = _fit(votes, prior, start)
            found.append(Story(float(chance), whole.following > 0.3, whole.belief()))
    return found


def _rival_fits(
    votes: Votes, tasks: Mask, simplest: Opinion, freer: Sequence[Opinion]
) -> tuple[float, float]:
    """The simplest model's fit, and that to beat. Subtypes can mimic a source, so half their gain counts."""
    fits = [opinion.fit_with_gold(votes, tasks) for opinion in (simplest, *freer)]
    without_subtypes = max(fits[:2])
    return float(fits[0]), float(max(without_subtypes, (without_subtypes + fits[-1]) / 2))


def _upper_camp(values: Floats, weights: np.ndarray) -> Mask:
    """The upper of two clusters (k-means)."""
    upper = values > np.average(values, weights=weights)
    for _ in range(5):
        if upper.any() and not upper.all():
            upper = values > sum(np.average(values[c], weights=weights[c]) for c in (upper, ~upper)) / 2
    return upper


def _fit(votes: Votes, prior: Floats, following: np.ndarray, source_is_truth: bool = False) -> SourceFit:
    """EM in which a vote's worker is judged by their other votes. Whoever starts at 0 never follows."""
    seen, n_votes, n_classes, ones = votes.per_worker, len(votes), votes.n_classes, np.ones(votes.n_workers)
    before = after = column_sums(prior)
    anchor, factors = PRIOR_TASKS * before / len(prior), np.ones(n_classes)
    per_copy, faithful = (following > 0) / (seen + 1.0), 1.0 if source_is_truth else KNOWING
    records = np.column_stack([following, ones, KNOWING * ones, ones, n_classes * ones])
    habit, ways, belief = np.ones(votes.answer_counts.shape), np.zeros((n_votes, 3)), np.empty_like(prior)

    def explain(gold: Codes) -> tuple[float, float, Floats, Floats, Floats]:
        model = prior, factors, faithful, records, habit
        return source_pass(votes.starts, votes.worker, votes.label, gold, *model, ways, belief)

    for _ in range(ROUNDS):
        factors *= (after + anchor) / before
        fit, n_faithful, (copies, knows), habit, (before, after) = explain(votes.gold_class)
        if not source_is_truth:
            faithful = (n_faithful + 1) / (len(prior) + 2)
        crowd = (knows.sum() + PRIOR_VOTES * KNOWING) / (n_votes - copies.sum() + PRIOR_VOTES)
        habit += PRIOR_VOTES * n_classes * normalised(column_sums(habit) + PRIOR_VOTES)
        tries, guesses = seen - copies + PRIOR_VOTES, seen - copies - knows + PRIOR_VOTES * n_classes
        records.T[:] = copies + 1, per_copy, knows + PRIOR_VOTES * crowd, tries, guesses

    def without_gold() -> Floats:
        """As the other models' beliefs are."""
        explain(np.full(len(prior), -1, np.int32))
        return belief

    return SourceFit(without_gold, fit, copies / seen)
