"""How good a table of chances is, against the truth."""

import numpy as np
import pandas as pd

from crowdplug.votes import Votes

BINS = 15


def smoothed_votes(votes: Votes) -> pd.DataFrame:
    """Shares with 0.3 votes added to each class. Its labels are majority vote's."""
    counts = votes.shares() * votes.per_task[:, None] + 0.3
    return pd.DataFrame(counts / counts.sum(axis=1, keepdims=True), votes.tasks, votes.classes)


def score(probas: pd.DataFrame, truth: pd.Series, labels: pd.Series | None = None) -> pd.Series:
    """On the tasks with both votes and truth. Without labels the likeliest class is taken, and ties split."""
    truth = truth[truth.index.isin(probas.index)]
    chances, classes = probas.loc[truth.index].to_numpy(), probas.columns.to_numpy()
    is_true = classes == truth.to_numpy()[:, None]
    if labels is None:
        chosen = chances >= chances.max(axis=1, keepdims=True) * (1 - 1e-12)
    else:
        chosen = classes == labels[truth.index].to_numpy()[:, None]
    confidence, right = (chances * chosen).max(axis=1), (chosen & is_true).sum(axis=1) / chosen.sum(axis=1)
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    figures = {
        "accuracy": 100 * right.mean(),
        "log loss": -np.log(np.maximum((chances * is_true).sum(axis=1), 1e-15)).mean(),
        "ECE": np.abs(np.bincount(bins, confidence - right)).sum() / len(right),
        "AUROC": _auroc(confidence, right),
        "confidence": 100 * confidence.mean(),
    }
    return pd.Series(figures)


def _auroc(confidence: np.ndarray, right: np.ndarray) -> float:
    level = np.unique(confidence.round(12), return_inverse=True)[1]
    rights, wrongs = np.bincount(level, right), np.bincount(level, 1 - right)
    pairs = rights.sum() * wrongs.sum()
    return (rights * (wrongs.cumsum() - wrongs / 2)).sum() / pairs if pairs else np.nan
