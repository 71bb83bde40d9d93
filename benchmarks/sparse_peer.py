"""Dawid-Skene as two sparse products a round: the best that we can do without compiled code."""

from collections.abc import Iterator

import numpy as np
import scipy

from crowdplug.aggregation import DawidSkene, Fit, Round, Runtime
from crowdplug.aggregation.families.confusion_models import one_coin_matrix
from crowdplug.votes import Votes


class SparseDawidSkene(DawidSkene):
    """Does what our round does: guards against underflow, and finds the likelihood and the largest change."""

    bare = False

    def rounds(self, votes: Votes, rng: np.random.Generator, runtime: Runtime) -> Iterator[Round]:
        size, starts = votes.n_classes, votes.starts.astype(np.int32)
        given = scipy.sparse.csr_array(
            (np.ones(len(votes)), votes.cell, starts), (votes.n_tasks, votes.n_workers * size)
        )
        start, ones = one_coin_matrix(0.7, size), np.ones(size)
        table, prior, posterior = np.tile(start, (votes.n_workers, 1, 1)), ones / size, votes.shares()
        change = likelihood = np.inf
        while True:
            before, posterior = posterior, given @ np.log(table).reshape(-1, size)
            if not self.bare:
                largest = posterior[:, 0].copy()
                for column in posterior.T[1:]:  # several times quicker than max(axis=1) on short rows
                    np.maximum(largest, column, out=largest)
                posterior -= largest[:, None]
            np.exp(posterior, out=posterior)
            posterior *= prior
            total = posterior @ ones
            posterior /= total[:, None]
            if not self.bare:
                likelihood = np.log(total).sum() + largest.sum()
                before -= posterior
                change = max(before.max(), -before.min())
            counts = (given.T @ posterior).reshape(table.shape) + self.smoothing * start
            table, prior = (
                counts / counts.sum(axis=1, keepdims=True),
                np.einsum("jc->c", posterior) / len(posterior),
            )
            yield Round(change, likelihood, lambda found=posterior: Fit.from_scores(found))


class BareSparseDawidSkene(SparseDawidSkene):
    """Only the posterior: it can't tell when to stop, and underflows on tasks with hundreds of votes."""

    bare = True
