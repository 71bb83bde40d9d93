"""Dawid-Skene as two sparse products a round: the best that we can do without compiled code."""

import numpy as np
import scipy

from crowdplug.aggregation import DawidSkene
from crowdplug.aggregation.confusion_models import one_coin_matrix
from crowdplug.votes import Votes


class SparseDawidSkene:
    def __init__(self, votes: Votes) -> None:
        self.shape = votes.n_workers, votes.n_classes, votes.n_classes
        cells = votes.n_workers * votes.n_classes
        starts = votes.starts.astype(np.int32)
        self.votes = scipy.sparse.csr_array((np.ones(len(votes)), votes.cell, starts), (votes.n_tasks, cells))

    def solve(self, n_iter: int) -> np.ndarray:
        n_classes = self.shape[2]
        start, ones = one_coin_matrix(0.7, n_classes), np.ones(n_classes)
        table, prior = np.broadcast_to(start, self.shape), ones / n_classes
        for _ in range(n_iter):
            # Five votes a task can't underflow, so this even skips subtracting each row's largest.
            posterior = self.votes @ np.log(table).reshape(-1, n_classes)
            np.exp(posterior, out=posterior)
            posterior *= prior
            posterior /= (posterior @ ones)[:, None]
            counts = (self.votes.T @ posterior).reshape(self.shape) + DawidSkene().smoothing * start
            table, prior = (
                counts / counts.sum(axis=1, keepdims=True),
                np.einsum("jc->c", posterior) / len(posterior),
            )
        return posterior
