from dataclasses import replace

import numpy as np

from ...votes import Votes
from ...votes.kinds import KINDS, REGION_KINDS
from .. import parameters as p
from ..base import Aggregator
from ..fit import Fit
from ..passes import Passes
from ..runtime import Progress, Runtime

ROUNDS = 20


class Auto(Aggregator):
    """The default: a blend of unlike models, for every kind of answer, with nothing to tune."""

    name = "auto"
    kinds = KINDS

    n_jobs: int = p.n_jobs()
    verbose: int = p.verbose()

    def answer(self, votes: Votes, runtime: Runtime) -> Fit:
        from ..registry import create

        if votes.kind in REGION_KINDS:
            return create(votes.kind).answer(votes, runtime)
        fit = super().answer(votes, runtime)
        return replace(fit, probabilistic=votes.kind != "numbers")

    def estimate(self, votes: Votes, runtime: Runtime) -> Fit:
        if votes.kind == "numbers":
            mean = np.bincount(votes.task, votes.label) / votes.per_task
            spread = np.sqrt(np.bincount(votes.task, (votes.label - mean[votes.task]) ** 2) / votes.per_task)
            confidence = 1 / (1 + spread / (votes.label.std() or 1))
            return Fit(mean, confidence, np.zeros(votes.n_tasks, bool), task_columns={"spread": spread})
        n_classes = votes.n_classes
        smoothed = votes.shares() * votes.per_task[:, None] + 0.3
        smoothed /= smoothed.sum(axis=1, keepdims=True)
        if votes.n_workers * n_classes**2 > 2**24:
            return Fit.from_scores(smoothed)
        beta = np.where(np.eye(n_classes), 3.5, 1.5 / (n_classes - 1))
        passes = Passes(votes, runtime)
        seen = passes.count()
        for done in range(ROUNDS):
            seen = passes.collapsed(beta, 1.0, seen)
            runtime.report(Progress(self.name, 1, 1, done + 1, ROUNDS))
        return Fit.from_scores(0.75 * passes.posterior + 0.25 * smoothed, n_iter=ROUNDS)
