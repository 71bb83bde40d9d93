"""`auto` for classes: average the models of the workers, allow for shared errors, and choose the labels."""

import numpy as np
import pandas as pd

from ...._core.arrays import Floats
from ...._core.groups import normalised
from ....votes import Votes
from ...engine.fit import Detail, Fit
from ...engine.runtime import Runtime
from ...workers.classes import GUESSING, ROUNDS, ClassModels, Posterior
from ...workers.residuals import worker_differences
from .calibration import calibrated
from .camps import divided, smaller_camp
from .decision import STANDARD_ERRORS, decide

SUBTYPES = 3
MAX_WORKER_CELLS, MAX_TASK_CELLS = 2**23, 2**27
"""A model whose table by worker or by task would be larger is left out."""


def fit_classes(
    votes: Votes, runtime: Runtime, task_prior: Floats | None = None, worker_prior: Floats | float = GUESSING
) -> Fit:
    """The priors are those of `ClassModels`.

    The models may overturn a majority only if the votes identify them. Where workers don't differ, the votes
    fit a crowd that overlooks a class as well as one that finds some tasks hard. Where they form two camps,
    the votes can't say whose reading is true, so each vote counts the same on the tasks that divide
    them. Gold can settle both questions.
    """
    informed = task_prior is not None or np.ndim(worker_prior) > 0 or len(votes.gold) > 0
    identified = informed or worker_differences(votes) > STANDARD_ERRORS
    states = min(MAX_WORKER_CELLS / (votes.n_workers * votes.n_classes), MAX_TASK_CELLS / votes.n_tasks)
    subtypes = [count for count in (1, SUBTYPES) if votes.n_classes * count <= states]
    on_a_scale = votes.kind.ordered and bool(subtypes)
    may_be_even = not (identified or on_a_scale)
    n_rounds = ROUNDS * (1 + len(subtypes) + on_a_scale + may_be_even)
    models = ClassModels(votes, runtime, runtime.ticker("auto", n_rounds), task_prior, worker_prior)
    simplest = models.know_or_guess()
    # Errors on a scale stay near the truth, which guesses don't.
    found = (
        {"crowd's confusions": models.confusions(strength=len(votes))}
        if on_a_scale
        else {"know or guess": simplest.posterior}
    )
    found |= zip(("confusions", "subtypes"), map(models.confusions, subtypes), strict=False)
    if may_be_even:
        found["even errors"] = models.even_errors()
    weights, logs = _weights(found), np.zeros((votes.n_tasks, votes.n_classes))
    for name, weight in weights[weights > 0].items():
        logs += weight * np.log(np.maximum(found[str(name)].chances, 1e-300))

    (chances, calibration), columns = calibrated(votes, logs, simplest), {}
    if (camp := smaller_camp(votes)) is not None:
        # A class weighs by the pairs of votes that agree on it, with half a vote added to each class.
        plain = normalised((votes.shares() * votes.per_task[:, None] + 0.5) ** 2)
        columns["camp"] = camp.astype(np.int64)
        if not _better_on_gold(votes, chances, plain):
            chances, identified = np.where(divided(votes, camp)[:, None], plain, chances), False
    labels, tied = decide(votes, chances, models.prior_ratio, identified)
    confidence = chances[np.arange(votes.n_tasks), labels]
    details = {"weights": Detail(weights.to_numpy(), (weights.index,)), "calibration": calibration}
    return Fit(labels, confidence, tied, chances, worker_columns=columns, details=details, n_iter=n_rounds)


def _weights(found: dict[str, Posterior]) -> pd.Series:
    """Each model's part in a geometric mean of the posteriors. They go wrong in different ways.

    Even errors stand alone unless another model predicts the votes clearly better. Subtypes stand alone if
    they predict better than plain confusions, as that refutes the independence which the others assume.
    """
    names, fit = pd.Index([*found], name="model"), {name: each.log_likelihood for name, each in found.items()}
    if "even errors" in fit and not any(
        _is_gain(each - fit["even errors"], STANDARD_ERRORS) for each in fit.values()
    ):
        used = names == "even errors"
    elif "subtypes" in fit and _is_gain(fit["subtypes"] - fit["confusions"]):
        used = names == "subtypes"
    else:
        used = names != "even errors"
    return pd.Series(used / used.sum(), names)


def _better_on_gold(votes: Votes, one: Floats, other: Floats) -> bool:
    right = [each[votes.gold.task].argmax(axis=1) == votes.gold.label for each in (one, other)]
    return _is_gain(1.0 * right[0] - right[1])


def _is_gain(gains: Floats, standard_errors: float = 1) -> bool:
    """Whether the mean of these gains by task is so many standard errors above 0."""
    return len(gains) > 1 and bool(
        gains.mean() > max(standard_errors * gains.std() / np.sqrt(len(gains) - 1), 1e-9)
    )
