"""Scoring the words that contend for a slot, by their voters and by what the other tasks show of them."""

import numpy as np
import pandas as pd

from ...._core.arrays import Counts, Floats
from ...._core.groups import ranges, starts_of
from .alignment import NOTHING, Slots, Texts
from .reliability import Reliability

WEIGHTS = {
    "support": 1.09,
    "votes": 0.91,
    "form": 0.37,
    "cut_short": -0.45,
    "astray": -0.61,
    "nothing": -0.08,
    "nothing_share": -1.55,
    "length": 0.29,
    "spelt_alike": 0.46,
    "record": 2.15,
    "mistaken_for": 0.58,
    "context": 0.08,
}
"""Of a logit model of the right word. `python -m benchmarks.text --fit` finds them, and the three below."""
SHARPNESS, UNHEARD, UNHEARD_POWER = 1.19, 0.36, 0.85
"""The scores are log odds once multiplied by the first. The odds that nobody has the right word are the
second times its voters' error rate, over their number to the power of the third."""

CONTENDING = 0.2
"""A candidate with less than this share of the leader's weight loses, whatever else speaks for it."""
SKIPPING = 0.8
"""How much of its say a text loses in the middle of a passage that it lacks."""
MOST_CONTENDERS = 8
GATHERED = 1.2
"""From this many times chance, mistakes count as gathered on the hard words."""
KEPT = 0.4
"""Where mistakes are independent the votes' weights add up as log odds, with this much of the model."""
RARE_MISTAKE = 0.005
"""One word that is typed for another less often than this tells little."""
CONTEXT_PRIOR = 100
"""Imagined uses of a word, after which other words follow as often as they occur."""


class Elsewhere:
    """Weighted counts of keys, asked for without those in the asker's own task."""

    def __init__(self, keys: Counts, task: Counts, weight: Floats) -> None:
        codes, distinct = pd.factorize(keys)
        self._keys, self._n_tasks = pd.Index(distinct), int(task.max(initial=0)) + 1
        own, cells = pd.factorize(codes * self._n_tasks + task)
        self._cells = pd.Index(cells)
        self._total, self._own = (np.append(np.bincount(each, weight), 0.0) for each in (codes, own))

    def __call__(self, keys: Counts, task: Counts) -> Floats:
        codes = self._keys.get_indexer(pd.Index(keys))
        cells = np.where(task < self._n_tasks, codes * self._n_tasks + task, -1)
        return np.maximum(self._total[codes] - self._own[self._cells.get_indexer(pd.Index(cells))], 0)


class Evidence:
    """`contenders` are the candidates that stand a chance in a slot that has several such."""

    def __init__(self, texts: Texts, slots: Slots, workers: Reliability) -> None:
        self.texts, self.slots, self.workers = texts, slots, workers
        weight = slots.totals(workers.weight).round(9)
        order = slots.ranked(weight)
        rank = np.empty_like(order)
        rank[order] = np.arange(len(order)) - slots.first[slots.slot]
        self._listed = rank < MOST_CONTENDERS
        self._stands = self._listed & (weight >= CONTENDING * weight[order[slots.first]][slots.slot])
        self.contenders = np.flatnonzero(
            self._stands & (np.bincount(slots.slot, self._stands)[slots.slot] > 1)
        )
        self._count = slots.totals(workers.count)
        self._share = self._count / np.bincount(slots.slot, self._count)[slots.slot]
        self._task = slots.task[slots.slot]
        self._support = np.log(slots.totals(workers.precision))
        self._written = Elsewhere(slots.word, self._task, self._share)
        self._length = np.log(np.maximum(texts.word_length, 1))
        self._length -= self._length[texts.word].mean()
        self._independence = self._find_independence(order[slots.first])
        self._learn_word_pairs()
        self._learn_rivals()

    def scores(self, chances: Floats) -> Floats:
        """By candidate, given the chances so far."""
        features = self.features(chances)
        scores = np.zeros(len(chances))
        modelled = sum(weight * features[name] for name, weight in WEIGHTS.items())
        added_up = features["weight"] + KEPT * modelled
        scores[self.contenders] = modelled + self._independence * (added_up - modelled)
        # The others go by their support alone, and stay behind.
        lowest = np.minimum.reduceat(np.where(self._stands, scores, np.inf), self.slots.first)
        behind = self._support - np.maximum.reduceat(self._support, self.slots.first)[self.slots.slot]
        return np.where(self._stands, scores, lowest[self.slots.slot] + WEIGHTS["support"] * behind - 1)

    def chance_of_being_right(self, scores: Floats, best: Counts) -> Floats:
        """By slot."""
        among_given = self.slots.shares((SHARPNESS + self._independence) * scores)[best]
        count = self._count[best]
        error = count / self.slots.totals(self.workers.precision_here)[best]
        unheard = UNHEARD * error / count ** (UNHEARD_POWER + self._independence)
        is_alone = np.bincount(self.texts.task, self.texts.copies) == 1
        unheard = np.where(is_alone[self.slots.task], error, unheard)
        return among_given / (1 + unheard * (self.slots.word[best] != NOTHING))

    def features(self, chances: Floats) -> dict[str, Floats]:
        """By contender. Only the first three grow with the number of votes, so a large majority wins."""
        slots, workers, at = self.slots, self.workers, self.contenders
        word, task = slots.word[at], self._task[at]
        is_word = word != NOTHING
        right = Elsewhere(slots.word, self._task, chances)(word, task)
        skipped, astray = self._doubts_beside(chances)
        # Whoever has skipped a passage has little say in what it holds.
        say = 1 - SKIPPING * (skipped / 2) ** 2 * (slots.token < 0)

        def total(values: Floats, by_cell: Floats | float = 1.0) -> Floats:
            return slots.totals_of_cells(values[slots.text] * say * by_cell)

        counts = total(workers.count)
        count = counts[at]
        return {
            "weight": total(workers.weight)[at],
            "support": np.log(total(workers.precision)[at]),
            "votes": np.log(count),
            # How well its voters did on the rest of this task, and on the words next to it.
            "form": total(workers.weight_here)[at] / count,
            "astray": total(workers.count, astray)[at] / count,
            "cut_short": total(workers.count, skipped)[at] / count * np.minimum(count, 4),
            # Leaving a word out is easier than making one up, and a long one is harder still.
            "nothing": 1.0 * ~is_word,
            "nothing_share": ~is_word * count / np.bincount(slots.slot, counts)[slots.slot[at]],
            "length": is_word * self._length[word],
            "spelt_alike": self._spelt_alike,
            # In other tasks: how often it was right when written, and when its rivals here were written.
            "record": is_word * np.log((right + 0.5) / (self._written(word, task) + 0.5)),
            "mistaken_for": self._mistaken_for(chances, right),
            "context": self._context(chances),
        }

    def _find_independence(self, leaders: Counts) -> float:
        """1 if mistakes fall on the same word no more than by chance, as typing slips do, and 0 if they
        gather on the hard words, as those of listeners do."""
        slots, texts = self.slots, self.texts
        slot = slots.slot[slots.candidate]
        counts = (slots.word[leaders] != NOTHING) & (np.bincount(texts.task, texts.copies) > 2)[slots.task]
        wrong = counts[slot] & (slots.candidate != leaders[slot])
        in_slot, in_text = np.bincount(slot, wrong * texts.copies[slots.text]), slots.by_text(1.0 * wrong)
        total, squares = (np.bincount(texts.task, texts.copies * in_text**power) for power in (1, 2))
        by_chance = ((total**2 - squares) / np.maximum(np.bincount(slots.task, counts), 1)).sum()
        gathering = (in_slot @ (in_slot - 1) + 10 * GATHERED) / (by_chance + 10)
        return float(np.clip((GATHERED - gathering) / (GATHERED - 1), 0, 1))

    def _doubts_beside(self, chances: Floats) -> tuple[Floats, Floats]:
        """By cell, its text's likely mistakes: words left out next to it, and wrong words next to it."""
        slots, texts = self.slots, self.texts
        doubt, has_word = 1 - chances[slots.candidate], slots.token >= 0
        wrong, astray = np.zeros(len(texts.word)), np.zeros(len(doubt))
        wrong[slots.token[has_word]] = doubt[has_word]
        astray[has_word] = _beside(wrong, texts.starts)[slots.token[has_word]]
        return _beside(doubt * ~has_word, starts_of(slots.width)), astray

    def _learn_rivals(self) -> None:
        """Every two unlike words that share a slot, either way round."""
        slots = self.slots
        listed = np.flatnonzero(self._listed & (slots.word != NOTHING))
        sizes = np.bincount(slots.slot[listed])
        own = sizes[slots.slot[listed]]
        one, other = listed.repeat(own), listed[ranges(starts_of(sizes)[slots.slot[listed]], own)]
        self._one, self._other = one[one != other], other[one != other]
        first, second = slots.spelling[slots.word[self._one]], slots.spelling[slots.word[self._other]]
        alike = 2.0 * np.bitwise_count(first & second) / (np.bitwise_count(first) + np.bitwise_count(second))
        self._spelt_alike = np.bincount(self._one, alike**2, len(slots.word))[self.contenders]

    def _mistaken_for(self, chances: Floats, right: Floats) -> Floats:
        words, one, other = self.slots.word, self._one, self._other
        keys, task = words[one] * len(self.texts.words) + words[other], self._task[one]
        times_right = np.zeros(len(words))
        times_right[self.contenders] = right
        rate = Elsewhere(keys, task, chances[one] * self._share[other])(keys, task) / (times_right[one] + 1)
        found = np.bincount(one, self._share[other] * np.log1p(rate / RARE_MISTAKE), len(words))
        return found[self.contenders].astype(np.float64)

    def _learn_word_pairs(self) -> None:
        """Which word follows which in the votes. NOTHING stands for the start and the end of a text."""
        texts = self.texts
        first = np.insert(texts.word, texts.starts[:-1], NOTHING)
        second = np.insert(texts.word, texts.starts[1:], NOTHING)
        share = self.workers.count / np.bincount(texts.task, self.workers.count)[texts.task]
        weight = share.repeat(texts.length + 1)
        self._pairs = Elsewhere(
            first * len(texts.words) + second, texts.task.repeat(texts.length + 1), weight
        )
        self._uses = np.bincount(first, weight, len(texts.words))

    def _context(self, chances: Floats) -> Floats:
        """The log chance of going from the leading word before the slot, through it, to the one after."""
        slots, at = self.slots, self.contenders
        leading = slots.word[slots.best(chances)]
        filled = np.flatnonzero(leading != NOTHING)
        slot, word, task = slots.slot[at], slots.word[at], self._task[at]
        words, tasks = np.append(leading[filled], NOTHING), np.append(slots.task[filled], -1)
        before, after = (
            np.where(tasks[near] == task, words[near], NOTHING)
            for near in (np.searchsorted(filled, slot) - 1, np.searchsorted(filled, slot, "right"))
        )

        def follows(first: Counts, second: Counts) -> Floats:
            usual = (self._uses[second] + 0.3) / self._uses.sum()
            seen = self._pairs(first * len(self.texts.words) + second, task)
            return np.log((seen + CONTEXT_PRIOR * usual) / (self._uses[first] + CONTEXT_PRIOR))

        return np.where(word == NOTHING, follows(before, after), follows(before, word) + follows(word, after))


def _beside(values: Floats, starts: Counts) -> Floats:
    """The sum of each value's two neighbours within its run."""
    before, after = np.roll(values, 1), np.roll(values, -1)
    before[starts[:-1]] = after[starts[1:] - 1] = 0
    return before + after
