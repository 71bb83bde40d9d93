"""How much the workers agree: overall, by class, and by pair."""

from functools import lru_cache

import numpy as np

from crowdplug import Agreement, Consensus
from crowdplug.quality.agreement import TITLES

from .plain import View, number

PAIR_WORKERS = 20
LISTED_CLASSES = 20


def agreement_view(result: Consensus) -> View:
    overall, by_class = result.agreement.overall, result.agreement.by_class
    alphas = by_class[by_class.index.get_level_values("coefficient") == "alpha"].droplevel("coefficient")
    if len(alphas) > LISTED_CLASSES:
        alphas = alphas.sort_values("value").head(LISTED_CLASSES)

    def row(title: str, value: float, low: float, high: float, note: str) -> View:
        return {
            "title": title,
            "value": number(value),
            "low": number(low),
            "high": number(high),
            "note": note,
        }

    return {
        "overall": [row(TITLES[name], *rest) for name, *rest in overall.itertuples()],
        "by_class": [row(str(name), *rest) for name, *rest in alphas.itertuples()],
        "n_classes": result.votes.n_classes,
        "pairs": pairs_view(result),
    }


@lru_cache(maxsize=1)
def pairs_view(result: Consensus) -> View:
    """The busiest workers only: a larger matrix can't be read, and is mostly empty."""
    votes = result.votes
    busiest = np.argsort(-votes.per_worker, kind="stable")[:PAIR_WORKERS]
    few = votes.select(np.isin(votes.worker, busiest))
    pairs = Agreement(few).pairs
    first, second = few.workers.get_indexer(pairs["worker"]), few.workers.get_indexer(pairs["other"])
    return {
        "workers": list(map(str, few.workers)),
        "n_workers": votes.n_workers,
        "cells": [
            [int(a), int(b), int(count), number(same), number(kappa)]
            for a, b, count, same, kappa in zip(
                first, second, pairs["n_tasks"], pairs["agreement"], pairs["kappa"], strict=True
            )
        ],
    }
