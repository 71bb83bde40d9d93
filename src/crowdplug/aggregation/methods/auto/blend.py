"""`auto` for classes: fit the models that fit in memory, weigh them, and discount shared errors."""

import numpy as np
import pandas as pd
import scipy

from ...._core.arrays import Codes, Floats
from ....votes import Votes
from ...engine.fit import Detail, Fit
from ...engine.runtime import Runtime
from .blocs import as_one_worker, find_bloc
from .calibration import chance_of_shared_errors, discounted, expected_discount
from .members import Members, Opinion, Settings, normalised, round_reporter

MODELS = ("know or guess", "confusions", "subtypes")
MAX_WORKER_CELLS = 2**23
MAX_TASK_CELLS = 2**27
"""A model whose table by worker or by task would be larger is left out."""
STACKING_TASKS = 2**15
STACKING_ROUNDS = 50
STACKING_PRIOR = 2.0


def blend(votes: Votes, runtime: Runtime, settings: Settings) -> Fit:
    larger = [subtypes for subtypes in (1, settings.subtypes) if _affordable(votes, subtypes)]
    n_rounds = settings.rounds * (1 + len(larger))
    members = Members(votes, settings, runtime, round_reporter(runtime, n_rounds))
    knowing = members.know_or_guess()
    worker_columns = {}
    if (bloc := find_bloc(votes, knowing.knowing)) is not None:
        votes, worker_columns = as_one_worker(votes, bloc), {"counted_as_one": bloc}
        members = Members(votes, settings, runtime, round_reporter(runtime, n_rounds, restart=2))
        knowing = members.know_or_guess()
    opinions = [knowing.opinion, *map(members.confusions, larger)]
    weights = _weights(opinions, np.flatnonzero(votes.informative))

    def chances(discount: float, tasks: slice | Codes) -> Floats:
        n_votes = votes.per_task[tasks]
        blended = np.zeros((len(n_votes), votes.n_classes))
        for weight, opinion in zip(weights, opinions, strict=True):
            blended += discounted(opinion.belief[tasks], n_votes, discount, weight)
        return blended

    fair = votes.gold[~votes.gold.reviewed]

    def gold_fit(discount: float) -> float:
        return float(np.log(chances(discount, fair.task)[np.arange(len(fair)), fair.label]).sum())

    shared = chance_of_shared_errors(votes, knowing)
    discount = expected_discount(settings.discount, shared, gold_fit)
    details = {
        "weights": Detail(weights, (pd.Index(MODELS[: len(weights)], name="model"),)),
        "calibration": Detail(np.array([shared, discount]), (pd.Index(["shared_errors", "discount"]),)),
    }
    return Fit.from_scores(
        chances(discount, slice(None)), worker_columns=worker_columns, details=details, n_iter=n_rounds
    )


def _affordable(votes: Votes, subtypes: int) -> bool:
    states = votes.n_classes * subtypes
    return (
        votes.n_workers * votes.n_classes * states <= MAX_WORKER_CELLS
        and votes.n_tasks * states <= MAX_TASK_CELLS
    )


def _weights(opinions: list[Opinion], tasks: np.ndarray) -> Floats:
    """Subtypes get the weight that they earn by predicting held-out tasks. The others share the rest evenly.

    Predicting votes is not knowing the truth: the model with more freedom nearly always predicts better, and
    the simpler one is there for when that freedom misleads.
    """
    if len(opinions) < len(MODELS):
        return np.full(len(opinions), 1 / len(opinions))
    tasks = tasks[:: 1 + len(tasks) // STACKING_TASKS]
    fits = scipy.special.softmax(np.array([opinion.fit[tasks] for opinion in opinions]), axis=0)
    weights = np.full(len(opinions), 1 / len(opinions))
    for _ in range(STACKING_ROUNDS):
        weights = normalised(normalised(fits * weights[:, None], axis=0).sum(axis=1) + STACKING_PRIOR)
    weights[:2] = weights[:2].mean()
    return weights
