"""Each class's probability or vote share by task, stored densely or only for the classes with votes."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from ..._core.arrays import Codes, Counts, Floats, Mask
from ..._core.groups import ranges, sum_by
from ...errors import InputError, plural
from ...votes import Votes

FEW_CLASSES = 100
"""With more classes, most pairs are never confused, and dense tables are far larger than the votes."""
MAX_TABLE_BYTES = 2 * 2**30
TIE = 1e-12
"""Scores within this ratio of each other are equal, as they are for the kernel `winners`."""


def has_many_classes(votes: Votes) -> bool:
    return votes.kind.categorical and votes.n_classes > FEW_CLASSES


def require_room(what: str, rows: int, n_classes: int, remedy: str, bytes_each: int = 8) -> None:
    """Refuse a table with a column for each class, if it would be too large."""
    if (needed := bytes_each * rows * n_classes) > MAX_TABLE_BYTES:
        raise InputError(
            f"{what} would need {needed / 2**30:,.1f} GB, for {plural(rows, 'row')} of "
            f"{plural(n_classes, 'class')}. The limit is {MAX_TABLE_BYTES / 2**30:g} GB. {remedy}"
        )


def require_table(n_tasks: int, n_classes: int) -> None:
    remedy = "The result's `tasks` and `suspects` have the probability of each label and of each vote."
    require_room("A table of tasks x classes", n_tasks, n_classes, remedy)


@dataclass(frozen=True, eq=False)
class DenseScores:
    """Tasks x classes."""

    table: Floats

    def at(self, tasks: np.ndarray, classes: np.ndarray) -> Floats:
        return self.table[tasks, classes]

    def rows(self, tasks: np.ndarray) -> Floats:
        return self.table[tasks]

    def rivals(self, labels: Codes) -> tuple[np.ndarray, Floats]:
        """By task, the best class other than its label, and that class's score."""
        others, tasks = self.table.copy(), np.arange(len(labels))
        others[tasks, labels] = -1
        best = others.argmax(axis=1)
        return best, self.table[tasks, best]

    def entropy(self) -> Floats:
        """By task, in nats."""
        return np.einsum("jc->j", scipy.special.entr(np.clip(self.table, 0, 1)))

    def entropy_of_absence(self) -> Floats:
        return DenseScores(1 - self.table).entropy()

    def listed(self) -> "SparseScores":
        """The same scores, with every cell listed."""
        (n_tasks, n_classes), (task, code) = self.table.shape, np.indices(self.table.shape).reshape(2, -1)
        return SparseScores(task, code, self.table.ravel(), np.zeros(n_tasks), np.zeros(n_classes))


@dataclass(eq=False)
class SparseScores:
    """Sparse scores. A class c that task j does not list has the score rest[j] * usual[c].

    Attributes
    ----------
    task, code, value : (listed,)
        In rising order of task, and then of class.
    rest : (tasks,)
        NaN for a task without scores.
    usual : (classes,)
        The classes' overall shares.
    """

    task: Counts
    code: Counts
    value: Floats
    rest: Floats
    usual: Floats

    @classmethod
    def of_votes(cls, votes: Votes) -> "SparseScores":
        """Each class's share of each task's votes."""
        size = votes.n_classes
        keys, counts = np.unique(votes.task * np.int64(size) + votes.label, return_counts=True)
        task, code = np.divmod(keys, size)
        return cls(
            task, code, counts / votes.per_task[task], np.zeros(votes.n_tasks), np.full(size, 1 / size)
        )

    def listed(self) -> "SparseScores":
        return self

    def places(self, tasks: np.ndarray, classes: np.ndarray) -> Counts:
        """Where each of these is listed, or -1."""
        size = np.int64(len(self.usual))
        keys, wanted = np.append(self.task * size + self.code, len(self.rest) * size), tasks * size + classes
        found = keys.searchsorted(wanted)
        return np.where(keys[found] == wanted, found, -1)

    def at(self, tasks: np.ndarray, classes: np.ndarray) -> Floats:
        places, found = self.places(tasks, classes), self.rest[tasks] * self.usual[classes]
        found[places >= 0] = self.value[places[places >= 0]]
        return np.where(classes < 0, np.nan, found)

    def rows(self, tasks: np.ndarray) -> Floats:
        require_table(len(tasks), len(self.usual))
        first = self.task.searchsorted(tasks)
        sizes = self.task.searchsorted(tasks, "right") - first
        table, listed = np.outer(self.rest[tasks], self.usual), ranges(first, sizes)
        table[np.arange(len(tasks)).repeat(sizes), self.code[listed]] = self.value[listed]
        return table

    def winners(self) -> tuple[Codes, Floats, Mask]:
        """By task: the first of the best listed classes, its score, and whether others are as good."""
        best, labels = np.zeros(len(self.rest)), np.full(len(self.rest), -1, np.int32)
        np.maximum.at(best, self.task, self.value)
        leading = np.flatnonzero(self.value >= (1 - TIE) * best[self.task])
        first = leading[np.diff(self.task[leading], prepend=-1) > 0]
        labels[self.task[first]] = self.code[first]
        return labels, best, np.bincount(self.task[leading], minlength=len(best)) > 1

    def rivals(self, labels: Codes) -> tuple[np.ndarray, Floats]:
        """By task, the best listed class other than its label, or else the commonest; and its score."""
        listed = self._only(self.code != labels[self.task]).winners()[0]
        first, second = np.argsort(-self.usual, kind="stable")[:2]
        best = np.where(listed >= 0, listed, np.where(labels == first, second, first))
        return best, self.at(np.arange(len(labels)), best)

    def entropy(self) -> Floats:
        entr, size = scipy.special.entr, len(self.rest)
        share, spread = (
            np.maximum(each.sum() - sum_by(self.task, each[self.code], size), 0)
            for each in (self.usual, entr(self.usual))
        )
        listed = sum_by(self.task, entr(np.clip(self.value, 0, 1)), size)
        return listed + self.rest * spread + entr(self.rest) * share

    def unlisted(self) -> Floats:
        """By task, the sum over the classes that it does not list."""
        listed = sum_by(self.task, self.usual[self.code], len(self.rest))
        return self.rest * np.maximum(self.usual.sum() - listed, 0)

    def with_probabilities(self, value: Floats) -> "SparseScores":
        """With these for the listed classes. Each task's other classes share what remains of 1."""
        left, others = (
            1 - sum_by(self.task, each, len(self.rest)) for each in (value, self.usual[self.code])
        )
        return replace(self, value=value, rest=np.maximum(left, 0) / np.maximum(others, 1e-12))

    def entropy_of_absence(self) -> Floats:
        """Like `entropy`, but of 1 minus each score, for sets. A small score p contributes about p."""
        listed = scipy.special.entr(1 - np.clip(self.value, 0, 1))
        return sum_by(self.task, listed, len(self.rest)) + self.unlisted()

    def spliced(self, other: "SparseScores", taken: Mask) -> "SparseScores":
        """With these tasks from the other."""
        ours, theirs = self._only(~taken[self.task]), other._only(taken[other.task])
        at = ours.task.searchsorted(theirs.task)
        listed = zip(
            (ours.task, ours.code, ours.value), (theirs.task, theirs.code, theirs.value), strict=True
        )
        task, code, value = (np.insert(kept, at, added) for kept, added in listed)
        return SparseScores(task, code, value, np.where(taken, other.rest, self.rest), self.usual)

    def spread_over(self, answered: Mask) -> "SparseScores":
        rest = np.full(len(answered), np.nan)
        rest[answered] = self.rest
        return replace(self, task=np.flatnonzero(answered)[self.task], rest=rest)

    def settle(self, tasks: Codes, rows: np.ndarray, classes: np.ndarray) -> None:
        """Give these tasks a score of 1 for the cells `tasks[rows]`, `classes`, and of 0 for all others."""
        kept, order = self._only(~np.isin(self.task, tasks)), np.lexsort((classes, tasks[rows]))
        task, code = tasks[rows][order], classes[order]
        at = kept.task.searchsorted(task)
        self.task, self.code = np.insert(kept.task, at, task), np.insert(kept.code, at, code)
        self.value, self.rest[tasks] = np.insert(kept.value, at, 1), 0

    def _only(self, kept: Mask) -> "SparseScores":
        return replace(self, task=self.task[kept], code=self.code[kept], value=self.value[kept])
