"""What a simulated project is, and how its work is dealt out. Every kind of answer shares this."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

DEALINGS = "fixed", "second look", "tie-break", "spot checks", "batches", "uneven"


class Marked(NamedTuple):
    """One label beside the truth.

    `credit` runs from 0 to 1, and its mean over tasks is the accuracy. `right` says whether the whole label
    is. The counters hold, by class, the items or the amount that is in both, in the label, and in the truth.
    """

    credit: float
    right: bool
    hits: Counter
    claimed: Counter
    true: Counter


def marked_exactly(right: bool) -> Marked:
    """For an answer that has no classes."""
    return Marked(float(right), right, Counter(), Counter(), Counter())


@dataclass
class Project:
    """Votes with their truth.

    Attributes
    ----------
    baseline
        The plain rule for one task, from its answers in the order in which they were given.
    mark
        Scores a label, in the form that `cp.aggregate` returns, against the truth.
    options
        For `cp.aggregate`.
    traits
        What was drawn, in a few words each, to print beside a bad result.
    independent
        Whether workers err independently of each other, given the truth.
    honest
        Whether everybody does their best, so that naming anybody as a guesser or the like is false.
    """

    frame: pd.DataFrame
    truth: Sequence
    baseline: Callable[[list], object]
    mark: Callable[[object, object], Marked]
    options: dict
    traits: list[str] = field(default_factory=list)
    independent: bool = True
    honest: bool = True


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


@dataclass(frozen=True)
class Plan:
    """The size of a project, and who is asked about which task."""

    n_tasks: int
    n_workers: int
    n_votes: int
    dealing: str

    @classmethod
    def draw(cls, rng: np.random.Generator, most_tasks: int) -> "Plan":
        """Small teams and few votes are the commonest, as they are among users."""
        n_workers = round(log_uniform(rng, 2, 12) if rng.random() < 0.7 else log_uniform(rng, 12, 200))
        n_votes = min(int(rng.choice([1, 2, 2, 2, 3, 3, 3, 4, 5, 7, 9])), n_workers)
        dealing = str(rng.choice(DEALINGS, p=[0.4, *[0.12] * 5])) if n_votes > 1 else "fixed"
        return cls(round(log_uniform(rng, 20, most_tasks)), n_workers, n_votes, dealing)

    def __str__(self) -> str:
        return f"{self.n_tasks} tasks, {self.n_workers} workers, {self.n_votes} votes, {self.dealing}"

    def votes(
        self,
        rng: np.random.Generator,
        answer: Callable[[int, int], object],
        is_usual: Callable[[object], bool],
        agree: Callable[[object, object], bool] = lambda one, other: one == other,
    ) -> pd.DataFrame:
        """Ask `answer(task, worker)` as the dealing says. Rows are in the order in which votes were given.

        A second look follows a first answer that is not usual, and a tie-break two that don't agree.
        """
        checked = rng.random(self.n_tasks) < rng.uniform(0.02, 0.3)
        rows: list[tuple[int, int, Hashable]] = []
        for task, workers in enumerate(self._queues(rng).tolist()):
            given: list = []
            for worker in workers:
                if len(given) == 1 and self.dealing == "second look" and is_usual(given[0]):
                    break
                if len(given) == 1 and self.dealing == "spot checks" and not checked[task]:
                    break
                if len(given) == 2 and self.dealing == "tie-break" and agree(*given):
                    break
                given.append(answer(task, worker))
                rows.append((task, worker, given[-1]))
        return pd.DataFrame(rows, columns=["task", "worker", "label"])

    def guessers(self, rng: np.random.Generator, traits: list[str]) -> np.ndarray:
        """By worker. In some projects, up to a third of them don't look at the tasks."""
        count = int(self.n_workers * rng.uniform(0, 1 / 3)) * (rng.random() < 0.25)
        traits += [f"{count} guess"] * bool(count)
        return rng.permutation(self.n_workers) < count

    def _queues(self, rng: np.random.Generator) -> np.ndarray:
        """Tasks x turns: who would be asked. A batch is a run of tasks that all go to the same people."""
        run = max(self.n_tasks // int(rng.integers(2, 12)), 1) if self.dealing == "batches" else 1
        zeal = rng.lognormal(0, 1.5, self.n_workers) if self.dealing == "uneven" else 1
        waits = rng.exponential(size=(-(-self.n_tasks // run), self.n_workers)) / zeal
        return np.repeat(waits.argsort(axis=1)[:, : self.n_votes], run, axis=0)[: self.n_tasks]
