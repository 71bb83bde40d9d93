from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..._core.arrays import Floats
from ...errors import InputError, some
from ...votes import Votes
from ...votes.codes import look_up
from .. import parameters as p
from ..confusion_models import ConfusionModel, confusion_fit, normalise_answers, one_coin_matrix
from ..fit import Fit
from ..loop import Round
from ..passes import Passes, Statistics
from ..runtime import Runtime


class BCC(ConfusionModel):
    """Dawid-Skene with priors: each task's workers are judged by their other tasks.

    Bayesian classifier combination (Kim and Ghahramani 2012), by collapsed variational inference.
    """

    name = "bcc"

    prior_accuracy: float = p.number(
        0.7,
        "How often a worker is right, before seeing their votes.",
        low=0.001,
        high=0.999,
        usual=(0.05, 0.99),
    )
    prior_strength: float = p.pseudo_count(5.0, "How many answers per true class that belief is worth.")
    alpha: float = p.pseudo_count(
        1.0, "Imagined tasks of each class. More keeps the classes even.", (0.1, 1e4)
    )
    beta: Any = p.table(
        "Prior counts, true class x answer, in place of accuracy and strength: one matrix, or one per worker."
    )
    n_iter: int = p.n_iter(40)
    tol: float = p.tol(1e-4)
    n_jobs: int = p.n_jobs()
    verbose: int = p.verbose()

    def prior_counts(self, votes: Votes) -> Floats:
        """The Dirichlet prior as [answer, true class], with a worker axis in front if it differs by worker."""
        shared = self.prior_strength * one_coin_matrix(self.prior_accuracy, votes.n_classes)
        if self.beta is None:
            return shared
        if not isinstance(self.beta, Mapping):
            return _read_beta(self.beta, votes, (votes.n_workers,))
        by_worker = np.tile(shared, (votes.n_workers, 1, 1))
        codes = look_up(self.beta, votes.workers)
        if (codes < 0).all():
            raise InputError(f"beta is keyed by worker, but no worker is called {some(self.beta)}.")
        # A named worker may be excluded, or absent from one question of a set or path.
        for code, matrix in zip(codes, self.beta.values(), strict=True):
            if code >= 0:
                by_worker[code] = _read_beta(matrix, votes, ())
        return by_worker

    def rounds(self, votes: Votes, rng: np.random.Generator, runtime: Runtime) -> Iterator[Round]:
        beta = self.prior_counts(votes)
        passes = Passes(votes, runtime)

        def fit(seen: Statistics) -> Fit:
            prior = seen.totals + self.alpha
            table = normalise_answers(seen.counts + beta)
            return confusion_fit(votes, passes.posterior, table, prior / prior.sum())

        seen = passes.count()
        while True:
            seen = passes.collapsed(beta, self.alpha, seen)
            yield Round(seen.change, seen.log_likelihood, partial(fit, seen))


def _read_beta(beta: Any, votes: Votes, leading: tuple[int, ...]) -> Floats:
    square = (votes.n_classes, votes.n_classes)
    if isinstance(beta, pd.DataFrame):
        rows, columns = look_up(votes.classes, beta.index), look_up(votes.classes, beta.columns)
        if min(rows.min(), columns.min()) < 0:
            raise InputError(f"beta needs a row and a column for each class: {some(votes.classes, 10)}.")
        beta = beta.to_numpy()[np.ix_(rows, columns)]
    try:
        counts = np.asarray(beta, np.float64)
    except (TypeError, ValueError):
        raise InputError("beta must be a matrix of numbers, true class x answer.") from None
    if counts.shape not in (square, leading + square):
        raise InputError(f"beta must have the shape {square}, true class x answer; got {counts.shape}.")
    if not ((counts >= 1e-6) & (counts <= 1e9)).all():
        raise InputError("Every count in beta must be from 1e-06 to 1e+09.")
    return np.ascontiguousarray(counts.swapaxes(-1, -2))
