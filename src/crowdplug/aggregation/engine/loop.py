"""The one EM loop: restarts, stopping, history, progress and cancelling."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from ...votes import Votes
from .base import Aggregator
from .fit import Fit
from .runtime import Progress, Runtime


class Round(NamedTuple):
    """How much a round changed the answer, its objective, and how to make a Fit if it is the last."""

    change: float
    objective: float
    fit: Callable[[], Fit]


class Iterative(Aggregator):
    """A method that improves its answer in rounds. It declares `n_iter`, and may declare `tol`,
    `n_restarts` and `random_state`."""

    @abstractmethod
    def rounds(self, votes: Votes, rng: np.random.Generator, runtime: Runtime) -> Iterator[Round]:
        """Start afresh, then yield after every round. Returning means that the answer is final."""

    def estimate(self, votes: Votes, runtime: Runtime) -> Fit:
        n_restarts = getattr(self, "n_restarts", 1)
        seeds = np.random.SeedSequence(getattr(self, "random_state", 0)).spawn(n_restarts)
        # Threads go to the restarts where there are several, and otherwise to ranges of tasks.
        inner = runtime.serial() if n_restarts > 1 else runtime

        def restart(number: int) -> Fit:
            rounds = self.rounds(votes, np.random.default_rng(seeds[number]), inner)
            if not votes.informative.any():
                rounds = islice(rounds, 1)  # with nothing to learn, more would only let rare classes die out
            return self._converge(rounds, Progress(self.name, number + 1, n_restarts, 0, self.n_iter), inner)

        return max(runtime.map(restart, range(n_restarts)), key=_final_objective)

    def _converge(self, rounds: Iterator[Round], progress: Progress, runtime: Runtime) -> Fit:
        tol = getattr(self, "tol", 0.0)
        history = []
        for last in islice(rounds, self.n_iter):
            history.append(float(last.objective))
            runtime.report(progress._replace(round=len(history)))
            if last.change < tol:
                break
        # With no tolerance to meet, a last round that changed little still counts as converged.
        converged = len(history) < self.n_iter or bool(last.change < (tol or 1e-3))
        return replace(last.fit(), converged=converged, n_iter=len(history), history=tuple(history))


def _final_objective(fit: Fit) -> float:
    return -math.inf if math.isnan(fit.history[-1]) else fit.history[-1]
