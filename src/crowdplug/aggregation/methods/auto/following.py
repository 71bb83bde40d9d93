"""Workers who often repeat one source, such as a pre-annotation, agree so well that they look like experts.

Here each task has a truth and a source's answer. A vote repeats the source, or else knows the truth or
guesses. Followers give themselves away when they leave the source, because they then side with the others.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from ...._core.arrays import Floats, Mask
from ...._core.following import source_pass
from ....votes import Votes
from .members import KNOWING, KnowOrGuess, Opinion
from .tables import normalised, on_tasks, sums

ROUNDS = 20
PRIOR_VOTES = 15.0
PRIOR_TASKS = 100.0
SAMPLE_CELLS = 2**15
NO_SOURCE_LOG_ODDS = 0.5
TIGHTER_LOG_ODDS = 1.0
"""Of two camps, the one that agrees more within itself is the likelier to have a source."""
DOUBT = 2.0
"""The fits are noisy, so only half of a difference between them counts."""


class Story(NamedTuple):
    """That these workers follow a source: its chance, and the classes' chances if it holds."""

    chance: float
    followers: Mask
    belief: Floats


class SourceFit(NamedTuple):
    belief: Floats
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
    experts = max(
        _fit(part, prior[sampled], 0.6 * c, source_is_truth=True).fit for c in (tighter, tighter | True)
    )
    # Naming the followers is a choice for each worker, which a story must pay for.
    log_odds = [TIGHTER_LOG_ODDS, 0, NO_SOURCE_LOG_ODDS + part.n_workers * np.log(2)]
    chances = scipy.special.softmax(np.array([first, second, max(rival, experts)]) / DOUBT + log_odds)

    found = []
    for chance, camp in zip(chances, camps, strict=False):
        if chance > 0.01:
            start = np.zeros(votes.n_workers)
            start[present] = 0.6 * camp
            whole = _fit(votes, prior, start)
            found.append(Story(float(chance), whole.following > 0.3, whole.belief))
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
    worker, cell = votes.worker.astype(np.intp), votes.cell.astype(np.intp)
    seen, n_classes = votes.per_worker, votes.n_classes
    allowed = (votes.gold_class[:, None] < 0) | (votes.gold_class[:, None] == np.arange(n_classes))
    anchor, belief = PRIOR_TASKS * prior.mean(axis=0), prior.copy()
    follow, know, habit = following[worker], np.full(len(votes), KNOWING), np.full(len(votes), 1 / n_classes)
    may_follow, faithful = follow > 0, 1.0 if source_is_truth else KNOWING
    copied, known = np.empty(len(votes)), np.empty(len(votes))

    def explain(prior: Floats) -> tuple[float, float]:
        ways = follow, (1 - follow) * know, np.maximum((1 - follow) * (1 - know) * habit, 1e-15)
        return source_pass(votes.starts, votes.label, prior, faithful, *ways, belief, copied, known)

    for _ in range(ROUNDS):
        prior = prior * ((np.einsum("jc->c", belief) + anchor) / np.einsum("jc->c", prior))
        prior /= np.einsum("jc->j", prior)[:, None]
        fit, n_faithful = explain(prior * allowed)
        guessed = np.maximum(1 - copied - known, 0)
        copies, knows = sums(worker, copied), sums(worker, known)
        guesses = sums(cell, guessed, votes.answer_counts.size).reshape(-1, n_classes)
        crowd = (knows.sum() + PRIOR_VOTES * KNOWING) / (len(votes) - copies.sum() + PRIOR_VOTES)
        if not source_is_truth:
            faithful = (n_faithful + 1) / (votes.n_tasks + 2)
        follow = may_follow * ((copies + 1)[worker] - copied) / (seen + 1.0)[worker]
        know = ((knows + PRIOR_VOTES * crowd)[worker] - known) / (
            (seen - copies + PRIOR_VOTES - 1)[worker] + copied
        )
        guesses += PRIOR_VOTES * n_classes * normalised(guesses.sum(axis=0) + PRIOR_VOTES)
        habit = (guesses.ravel()[cell] - guessed) / (guesses.sum(axis=1)[worker] - guessed)
    explain(prior)  # once more without gold, like the other models' beliefs
    return SourceFit(belief, fit, copies / seen)
