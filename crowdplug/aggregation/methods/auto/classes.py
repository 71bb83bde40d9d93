"""`auto` for classes: average the models of the workers, allow for shared errors, and choose the labels."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from ...._core.arrays import Floats
from ...._core.groups import normalised
from ....votes import Votes
from ...engine.fit import Detail, Fit
from ...engine.runtime import Runtime
from ...workers.classes import PRIOR_GUESSING, ROUNDS, ClassModels, Posterior
from ...workers.residuals import worker_differences
from .calibration import calibrated
from .camps import divided, smaller_camp
from .decision import STANDARD_ERRORS, decide
from .near_misses import near_miss_weight, with_near_misses

WORKERS_DIFFER = 2.5
"""The z score above which workers count as different. A higher one lost accuracy on subsampled real votes."""
SUBTYPES = 3
ON_A_SCALE = "crowd's confusions"
MAX_WORKER_CELLS, MAX_TASK_CELLS = 2**23, 2**27
"""A model whose table by worker or by task would be larger is left out."""


def fit_classes(
    votes: Votes,
    runtime: Runtime,
    task_prior: Floats | None = None,
    worker_prior: Floats | float = PRIOR_GUESSING,
) -> Fit:
    """Fit the models, average and calibrate them, and choose the labels. See `ClassModels` for the priors.

    The models may overturn a majority only if the votes identify them. If workers don't differ, a crowd that
    overlooks a class explains the votes as well as a crowd that finds some tasks hard. If they form two
    camps, the votes can't say which is right, so all votes count equally on the tasks that divide them. If
    most errors are near misses, each pair of similar classes has too few votes to show a worker's bias. Gold
    overrides these rules if the models are significantly more accurate on it than the majority.
    """
    informed = task_prior is not None or np.ndim(worker_prior) > 0
    identified = informed or worker_differences(votes) > WORKERS_DIFFER
    others = _further_models(votes, identified)
    n_rounds = ROUNDS * (1 + len(others))
    models = ClassModels(votes, runtime, runtime.ticker("auto", n_rounds), task_prior, worker_prior)
    simplest = models.know_or_guess()
    found = {} if ON_A_SCALE in others else {"know or guess": simplest.posterior}
    found |= {name: fit(models) for name, fit in others.items()}
    weights, logs = _weights(found), np.zeros((votes.n_tasks, votes.n_classes))
    for name, weight in weights[weights > 0].items():
        logs += weight * np.log(np.maximum(found[str(name)].probs, 1e-300))
    probs, calibration = calibrated(votes, logs, simplest)
    is_proven, near_misses = _beats_majority_on_gold(votes, probs), near_miss_weight(votes, simplest)
    probs = with_near_misses(votes, probs, near_misses, task_prior, runtime)
    identified &= informed or near_misses < 0.5

    # Strict and lenient workers can look like camps, but then the model without subtypes fits well.
    camp = smaller_camp(votes) if weights.get("subtypes") == 1 else None
    if is_proven:
        identified = True
    elif camp is not None:
        # Each class's probability is proportional to its squared count, with a pseudo-count of 0.5.
        plain = normalised((votes.shares() * votes.per_task[:, None] + 0.5) ** 2)
        probs, identified = np.where(divided(votes, camp)[:, None], plain, probs), False
    labels, tied = decide(votes, probs, identified)
    return Fit(
        labels,
        probs[np.arange(votes.n_tasks), labels],
        tied,
        probs,
        details={"weights": Detail(weights.to_numpy(), (weights.index,)), "calibration": calibration},
        n_iter=models.n_rounds,
    )


def most_states(votes: Votes) -> float:
    """The most latent states (classes x subtypes) for which a confusion model's tables fit in memory."""
    return min(MAX_WORKER_CELLS / (votes.n_workers * votes.n_classes), MAX_TASK_CELLS / votes.n_tasks)


def _further_models(votes: Votes, workers_differ: bool) -> dict[str, Callable[[ClassModels], Posterior]]:
    """The models to fit after know-or-guess. Ordinal errors stay near the truth, so they need confusions."""
    states = most_states(votes)
    found: dict[str, Callable[[ClassModels], Posterior]] = {}
    if votes.n_classes <= states:
        if votes.kind.ordered:
            found[ON_A_SCALE] = partial(ClassModels.confusions, strength=len(votes))
        found["confusions"] = ClassModels.confusions
    if votes.n_classes * SUBTYPES <= states:
        found["subtypes"] = partial(ClassModels.confusions, subtypes=SUBTYPES)
    if not workers_differ and ON_A_SCALE not in found:
        found["even errors"] = ClassModels.even_errors
    return found


def _weights(found: dict[str, Posterior]) -> pd.Series:
    """Each model's weight in a geometric mean of the posteriors.

    The even-errors model is used unless another predicts the votes significantly better. Next, the subtype
    model is used if it beats plain confusions, since that refutes the independence that the others assume.
    Otherwise the remaining models, which fail in different ways, get equal weights.
    """
    names, fit = pd.Index([*found], name="model"), {name: each.log_likelihood for name, each in found.items()}
    if "even errors" in fit and not any(
        _is_gain(each - fit["even errors"], STANDARD_ERRORS) for each in fit.values()
    ):
        used = names == "even errors"
    elif "subtypes" in fit and _is_gain(fit["subtypes"] - fit["confusions"]):
        used = names == "subtypes"
    else:
        used = ~names.isin(["even errors", "subtypes"])
    return pd.Series(used / used.sum(), names)


def _beats_majority_on_gold(votes: Votes, probs: Floats) -> bool:
    """McNemar's test, at two standard errors. `probs` must not use each task's own gold."""
    if not len(gold := votes.gold):
        return False
    ours, plain = (each[gold.task].argmax(axis=1) == gold.label for each in (probs, votes.shares()))
    return bool(ours.sum() - plain.sum() > 2 * np.sqrt((ours != plain).sum()))


def _is_gain(gains: Floats, standard_errors: float = 1) -> bool:
    """Whether the mean of the per-task gains is at least this many standard errors above 0."""
    return len(gains) > 1 and bool(
        gains.mean() > max(standard_errors * gains.std() / np.sqrt(len(gains) - 1), 1e-9)
    )
