"""From the content's scores to a prior on each task's class, fitted together with the workers.

    P(class of task j) = softmax(slope * scores[j] + intercept) @ mixing
    P(worker w answers k | class c) = confusion[w, k, c], shrunk towards the crowd's

When a confident score and a vote disagree, either may be wrong. The matrix `mixing` (B in the manual) holds
the content's share of those errors. Only second votes, gold or differences between workers can show that it
is small. So we take the largest share that they allow, which favours the people when the data can't decide.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy

from ...._core.arrays import Floats, Mask
from ...._core.groups import normalised
from ....errors import InputError, option, plural
from ....votes import Votes
from ...engine.fit import Fit
from ...engine.runtime import Runtime
from ...methods.auto.classes import fit_classes
from ...workers.classes import PRIOR_VOTES, ROUNDS

MIXING_SHARES = 1, 0.75, 0.5, 0.25
"""The candidate shares of the crowd's confusions that are attributed to the content, largest first."""
STANDARD_ERRORS = 2.0
"""A share is rejected if it lowers the log likelihood by this many standard errors."""
MIN_GUESSING = 0.2
"""The minimum probability that a task's only vote is a guess, whatever its worker's record.

With a higher one, content overruled accurate workers in simulations.
"""
SHARED_UNCERTAINTY = 0.3
"""Content learns the errors that people share, so this share of the votes' mean uncertainty must remain.

The votes can't identify it. It was chosen with the public sets `weather` and `news` in view.
"""
PRIOR_GUESSING = 0.15
"""The prior mean of how often the crowd guesses. It was chosen with the same sets in view."""
MAX_CELLS = 2**26
"""The most votes x classes, or workers x classes x classes. Such a table of floats takes 512 MB."""


class _Model(NamedTuple):
    """`likelihood` is P(votes | class) up to a factor per task; `evidence` is the log marginal likelihood."""

    coefs: Floats
    mixing: Floats
    crowd: Floats
    likelihood: Floats
    evidence: Floats


def with_scores(
    votes: Votes, own: Fit, scores: Floats, has_content: Mask, explained: float, runtime: Runtime
) -> tuple[Fit, Floats]:
    """The fit with content, and every task's prior. `own` is the fit without."""
    if max(votes.n_workers * votes.n_classes, len(votes)) * votes.n_classes > MAX_CELLS:
        raise InputError(
            f"Learning from content would need too much memory for {plural(votes.n_classes, 'class')} and "
            f"{plural(len(votes), 'vote')}. Aggregate fewer tasks at a time, or leave out "
            + option("content", placeholder="FIELD")
            + "."
        )
    assert own.scores is not None
    voted, part = votes.per_task > 0, votes.answered()
    scores = (scores - scores[voted].mean(axis=0)) / np.maximum(scores[voted].std(axis=0), 1e-6)
    tick = runtime.ticker("content", ROUNDS * (1 + len(MIXING_SHARES)))
    unmixed = _fitted(part, scores[voted], np.eye(votes.n_classes), None, tick)
    conservative = _most_conservative(part, scores[voted], unmixed, tick)
    whole = _softmax(scores, conservative.coefs) @ conservative.mixing
    prior, plain, lone = whole[voted], own.labels[voted], part.per_task == 1

    # With several votes, auto's own models are better at allowing for errors that workers share.
    fit = Fit.from_scores(prior.copy()) if lone.all() else fit_classes(part, runtime, prior)
    assert fit.scores is not None
    probs, labels, ratio = _capped(fit.scores, own.scores[voted]), fit.labels, prior / prior.mean(axis=0)
    if lone.any():
        guess = normalised(part.answer_counts.sum(axis=0) + 0.0)[part.label[part.starts[:-1]], None]
        joint = (prior * np.maximum(conservative.likelihood, MIN_GUESSING * guess))[lone]
        labels[lone] = joint.argmax(axis=1)
        # The conservative model sets the label. Either model may be true, so the probabilities use their
        # geometric mean.
        both = np.sqrt(joint * (_softmax(scores[voted], unmixed.coefs) * unmixed.likelihood)[lone])
        uncertainty = 1 - own.scores[voted][lone].max(axis=1).mean()
        probs[lone] = _tempered(normalised(both), max(1 - explained, SHARED_UNCERTAINTY) * uncertainty)

    # A label changes only to a class that the content favours over it.
    tasks, no_content = np.arange(part.n_tasks), ~has_content[voted]
    labels = np.where((ratio[tasks, labels] > ratio[tasks, plain]) & ~no_content, labels, plain)
    probs[no_content] = own.scores[voted][no_content]
    tied = own.tied[voted] & (fit.tied | no_content)
    found = Fit(labels, probs[tasks, labels], tied, probs).spread_over(voted)
    return replace(
        own, labels=found.labels, confidence=found.confidence, tied=found.tied, scores=found.scores
    ), whole


def _most_conservative(votes: Votes, scores: Floats, unmixed: _Model, tick: Callable[[], None]) -> _Model:
    """The model with the largest mixing that the votes don't reject.

    `unmixed` has none, so it blames the worker for every disagreement with a confident score.
    """
    for share in MIXING_SHARES:
        mixing = (1 - share) * unmixed.mixing + share * unmixed.crowd.T
        model = _fitted(votes, scores, mixing, unmixed.coefs, tick)
        losses = unmixed.evidence - model.evidence
        if losses.sum() <= STANDARD_ERRORS * losses.std() * np.sqrt(len(losses)):
            return model
    return unmixed


def _fitted(
    votes: Votes, scores: Floats, mixing: Floats, coefs: Floats | None, tick: Callable[[], None]
) -> _Model:
    """Fit by EM. `coefs` holds the slopes and intercepts, which are fitted too if it is None."""
    size, is_free = votes.n_classes, coefs is None
    cells = (np.ones(len(votes)), votes.cell, votes.starts)
    by_cell = scipy.sparse.csr_array(cells, (votes.n_tasks, votes.n_workers * size)).T
    known = np.ones((votes.n_tasks, size))
    known[votes.gold.task] = np.eye(size)[votes.gold.label]
    posterior = normalised(votes.soft_vote() + 0.05)
    usual = np.log(normalised(votes.answer_counts.sum(axis=0) + 0.5))
    slopes = np.ones(size) if scores.shape[1] > 1 else np.linspace(-1, 1, size)
    coefs = np.stack([slopes, usual]) if coefs is None else coefs
    for _ in range(ROUNDS):
        crowd, by_vote = _confusions(
            votes, np.asarray(by_cell @ posterior).reshape(-1, size, size), posterior
        )
        logs = np.add.reduceat(np.log(by_vote), votes.starts[:-1])
        factor = np.where(votes.per_task > 1, logs.max(axis=1), 0)
        likelihood = np.exp(np.maximum(logs - factor[:, None], -200))
        if is_free:
            coefs = _update_coefs(scores, likelihood * known, coefs, usual)
        joint = _softmax(scores, coefs) @ mixing * likelihood * known
        posterior = normalised(joint)
        tick()
    return _Model(coefs, mixing, crowd, likelihood, np.log(joint.sum(axis=1)) + factor)


def _confusions(votes: Votes, counts: Floats, posterior: Floats) -> tuple[Floats, Floats]:
    """The crowd's matrix as [answer, class], and P(vote | class) from each worker's other votes.

    A worker's matrix is shrunk towards the crowd's, with the odds of being right scaled to the worker's.
    """
    same, worker, own = np.eye(votes.n_classes), votes.worker, posterior[votes.task]
    crowd = normalised(
        counts.sum(axis=0) + PRIOR_VOTES * ((1 - PRIOR_GUESSING) * same + PRIOR_GUESSING / len(same)), axis=0
    )
    right = np.einsum("wkk->w", counts)
    usual = (right.sum() + 1) / (len(votes) + 2)
    right = right[worker] - own[np.arange(len(votes)), votes.label] + PRIOR_VOTES * usual
    wrong = votes.per_worker[worker] - 1 + PRIOR_VOTES - right
    gain = (right / wrong * (1 - usual) / usual - 1)[:, None]
    expected = crowd[votes.label] * (1 + same[votes.label] * gain) / (1 + crowd.diagonal() * gain)
    strength = 2 * PRIOR_VOTES
    seen, total = np.maximum(counts[worker, votes.label] - own, 0), counts.sum(axis=1)[worker] - own
    return crowd, (seen + strength * expected) / (total + strength)


def _update_coefs(scores: Floats, likelihood: Floats, start: Floats, usual: Floats) -> Floats:
    """A partial M-step: a few L-BFGS steps, with a normal prior on each slope and intercept."""
    centre, precision = np.stack([0 * usual, usual]), np.array([[1 / 9], [1]])

    def loss(flat: Floats) -> tuple[float, Floats]:
        prior = _softmax(scores, coefs := flat.reshape(2, -1))
        total = np.einsum("jc,jc->j", prior, likelihood)
        residuals, pull = prior - prior * likelihood / total[:, None], precision * (coefs - centre)
        gradient = np.stack([(residuals * scores).sum(axis=0), residuals.sum(axis=0)]) + pull
        return (pull * (coefs - centre)).sum() / 2 - np.log(total).sum(), gradient.ravel()

    # A leave-one-out score is slightly anticorrelated with the task's own vote. A negative slope would leak
    # that vote.
    bounds = [(0 if scores.shape[1] > 1 else None, None)] * len(usual) + [(None, None)] * len(usual)
    found = scipy.optimize.minimize(
        loss, start.ravel(), jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 4}
    )
    return found.x.reshape(2, -1)


def _softmax(scores: Floats, coefs: Floats) -> Floats:
    return np.maximum(scipy.special.softmax(scores * coefs[0] + coefs[1], axis=1), 1e-12)


def _capped(probs: Floats, plain: Floats) -> Floats:
    """Cap the confidence that content can add, because it is wrong too wherever all the people are."""
    tasks, best = np.arange(len(plain)), probs.argmax(axis=1)
    limit = 1 - SHARED_UNCERTAINTY * (1 - plain.max(axis=1).mean())
    now, before = probs[tasks, best], plain[tasks, best]
    return probs + ((now - limit) / np.maximum(now - before, 1e-12)).clip(0, 1)[:, None] * (plain - probs)


def _tempered(probs: Floats, uncertainty: float) -> Floats:
    """Temper the probabilities until the most probable class leaves this much uncertainty on average."""

    def excess(power: float) -> float:
        return float(1 - normalised(probs**power).max(axis=1).mean() - uncertainty)

    return probs if excess(1) >= 0 else normalised(probs ** scipy.optimize.brentq(excess, 0, 1, xtol=1e-4))
