"""Of each task's paraphrases, the one that is nearest to the others, as somebody wrote it."""

import numpy as np

from ...._core.groups import ranges
from ....kinds.words import closeness
from ...engine.fit import Fit
from ...workers.voters import GOLD_WEIGHT, Voters
from .alignment import MOST_BUILDERS, Texts

WORKER_PRIOR = 3
"""Imagined tasks on which a worker was as far from the others as anybody."""
OWN_SAY = 0.3
"""How much of its usual weight a vote has for itself, so that a good worker wins a near thing."""


def choose_whole(voters: Voters, texts: Texts) -> Fit:
    """Confidence is the label's weighted similarity to the other votes."""
    sizes = np.minimum(np.diff(texts.task_starts), MOST_BUILDERS)[texts.task]
    text, typical = np.arange(len(sizes)).repeat(sizes), ranges(texts.task_starts[texts.task], sizes)
    words = list(map(texts.words_of, range(len(sizes))))
    alike = np.array(
        [closeness(words[a], words[b]) for a, b in zip(text.tolist(), typical.tolist(), strict=True)]
    )

    others = texts.copies[typical] - (text == typical)
    n_others = np.bincount(text, others)[texts.of_vote]
    distance = np.bincount(text, others * (1 - alike))[texts.of_vote] / np.maximum(n_others, 1)
    usual = (np.bincount(voters.task, distance) / np.bincount(voters.task))[voters.task]
    prior = WORKER_PRIOR * max(usual.mean(), 0.01)
    own, expected = (np.bincount(voters.worker, each, voters.n_workers) + prior for each in (distance, usual))
    skill = (expected / own) ** 2
    weight = np.bincount(texts.of_vote, np.where(voters.is_gold, GOLD_WEIGHT, skill[voters.worker]))

    # Each text is backed by the others as far as they are like it, and by its further copies.
    backing = np.bincount(typical, weight[text] * alike, len(sizes))
    first_copy = weight / texts.copies
    scores = np.where(texts.rank < MOST_BUILDERS, backing - (1 - OWN_SAY) * first_copy, -1).round(9)
    best = np.lexsort((-scores, texts.task))[texts.task_starts[:-1]]
    rest = np.bincount(texts.task, weight) - first_copy[best]
    confidence = np.divide(backing[best] - first_copy[best], rest, np.full(len(best), 0.5), where=rest > 1e-9)
    tied = np.bincount(texts.task, scores == scores[best][texts.task]) > 1
    return Fit(texts.string[best], confidence.clip(0, 1), tied, worker_columns={"weight": skill[:-1]})
