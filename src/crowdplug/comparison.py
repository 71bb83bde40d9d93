"""Several methods on the same votes, side by side."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from ._core.arrays import Floats
from .aggregation import DEFAULT_METHOD, Aggregator, Fit, Listener, Method, create, registered
from .errors import InputError, joined, message_of, plural
from .quality.answers import likeness
from .votes import REGION_KINDS, Gold, VoteOptions, Votes, encode

FEW_CHANGES = 0.01
"""Below this share of changed labels, a model can't gain much on the plain vote."""
ENOUGH_GOLD = 100


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare` found.

    Attributes
    ----------
    table
        By method: seconds, differs_from_majority (from the mean for numbers, as a mean gap), gold_accuracy
        (gold_error for numbers), converged, and a note where a method refused.
    labels
        Tasks x methods.
    differences
        The rows of `labels` in which the methods do not all agree.
    verdict
        Whether majority vote is enough, in a sentence.
    """

    table: pd.DataFrame
    labels: pd.DataFrame
    differences: pd.DataFrame
    verdict: str

    def summary(self) -> str:
        split = f"The methods differ on {len(self.differences):,} of {plural(len(self.labels), 'task')}."
        return f"{split} {self.verdict}".strip()

    def __repr__(self) -> str:
        return f"{self.table.round(3).to_string()}\n{self.summary()}"


def compare(
    data: pd.DataFrame | Votes,
    methods: Method | Iterable[Method] | None = None,
    *,
    progress: Listener | None = None,
    **options: Unpack[VoteOptions],
) -> Comparison:
    """Run these methods, or all that fit, and show where they differ and whether majority vote is enough.

    Gold is held out of the fits and scores them. Gold marked `reviewed` is no fair sample, so it stays in
    the fits and scores nothing. The other options are those of `aggregate`.
    """
    votes = encode(data, **options)
    fair = ~votes.gold.reviewed & (votes.per_task[votes.gold.task] > 0)
    held_out, votes = votes.gold[fair], replace(votes, gold=votes.gold[~fair])
    baseline = (
        "mean" if votes.kind == "numbers" else votes.kind if votes.kind in REGION_KINDS else "majority_vote"
    )
    plain = create(baseline).solve(votes, progress)
    rows: dict[str, dict[str, Any]] = {}
    fits: dict[str, Fit] = {}
    for name, method in _candidates(methods, votes):
        started = time.perf_counter()
        try:
            fits[name] = fit = method.solve(votes, progress)
        except InputError as refusal:
            rows[name] = {"note": message_of(refusal)}
            continue
        rows[name] = {
            "seconds": time.perf_counter() - started,
            **_scores(votes, fit, plain, held_out),
            "note": "",
        }
    if not fits:
        raise InputError(joined(" ", (row["note"] for row in rows.values())) or "Name at least one method.")
    table = pd.DataFrame(
        list(rows.values()), pd.Index(list(rows), name="method"), list(rows[next(iter(fits))])
    )
    labels = pd.DataFrame({name: votes.decode(fit.labels) for name, fit in fits.items()}, index=votes.tasks)
    first = next(iter(fits.values()))
    split = np.any([fit.labels != first.labels for fit in fits.values()], axis=0) & (votes.per_task > 0)
    verdict = _verdict(votes, fits, plain, held_out) if baseline == "majority_vote" else ""
    return Comparison(table, labels, labels[split], verdict)


def _candidates(methods: Method | Iterable[Method] | None, votes: Votes) -> Iterator[tuple[str, Aggregator]]:
    if methods is None:
        fitting = [name for name, method in registered().items() if votes.kind in method.kinds]
        methods = sorted(fitting, key=lambda name: (name != DEFAULT_METHOD, name != "majority_vote"))
    listed: Iterable[Method] = [methods] if isinstance(methods, str | Aggregator) else methods
    for method in [create(each) for each in listed]:
        settings = ", ".join(f"{name}={value}" for name, value in method.changed_params().items())
        yield (f"{method.name}({settings})" if settings else method.name), method


def _closeness(first: NDArray[Any], second: NDArray[Any], votes: Votes) -> Floats:
    return np.abs(first - second) if votes.kind == "numbers" else likeness(first, second, votes.kind)


def _scores(votes: Votes, fit: Fit, plain: Fit, gold: Gold) -> dict[str, Any]:
    numbers, voted = votes.kind == "numbers", votes.per_task > 0
    against_plain = _closeness(fit.labels[voted], plain.labels[voted], votes)
    on_gold = _closeness(fit.labels[gold.task], gold.label, votes).mean() if len(gold) else np.nan
    return {
        "differs_from_majority": against_plain.mean() if numbers else int((against_plain < 1).sum()),
        "gold_error" if numbers else "gold_accuracy": on_gold,
        "converged": fit.converged,
    }


def _verdict(votes: Votes, fits: dict[str, Fit], plain: Fit, gold: Gold) -> str:
    models = {name: fit for name, fit in fits.items() if name != "majority_vote"}
    if not models:
        return ""
    plain_right = plain.labels[gold.task] == gold.label
    right = {name: fit.labels[gold.task] == gold.label for name, fit in models.items()}
    best = max(right, key=lambda name: right[name].sum())
    wins, losses = int((right[best] & ~plain_right).sum()), int((~right[best] & plain_right).sum())
    # A sign test, made stricter by the number of methods from which the best was picked.
    if wins > losses and scipy.special.bdtr(losses, wins + losses, 0.5) < 0.05 / len(models):
        return f"Majority vote is not enough: on gold, {best} mends {wins:,} labels and spoils {losses:,}."
    if len(gold) >= ENOUGH_GOLD and wins - losses <= FEW_CHANGES * len(gold):
        return (
            f"Majority vote is enough: on {len(gold):,} gold tasks, no method gains more than a point on it."
        )
    name, fit = next(iter(models.items()))
    changed = int((fit.labels != plain.labels).sum())
    if changed <= FEW_CHANGES * np.count_nonzero(votes.per_task):
        return f"Majority vote is enough for the labels: {name} changes {changed:,} of them."
    return (
        f"{name} changes {plural(changed, 'label')} of majority vote's. "
        f"Which is right would take {'more ' if len(gold) else ''}gold, on tasks drawn at random."
    )
