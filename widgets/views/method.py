"""The method's controls, how its fit went, and methods side by side."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crowdplug import Comparison, Consensus
from crowdplug.aggregation import Aggregator
from crowdplug.aggregation.engine.parameters import Parameter
from crowdplug.quality.answers import likeness
from crowdplug.votes import REGION_KINDS, Votes

from ..session import Choices, Outcome, fitting_methods
from .plain import View, brief, clipped, histogram, number, numbers

HISTORY_POINTS = 200
LISTED = 8
DIFFERENCES = 30
ADVANCED = ("n_iter", "tol", "n_restarts", "random_state", "n_jobs")
HIDDEN = ("verbose",)  # its bars would be drawn by a thread, which shows nothing in a notebook


def settings(choices: Choices, votes: Votes) -> View:
    """The methods that fit, and a control for each parameter that this one declares."""
    method = choices.method
    fitting = fitting_methods(votes) | {each.name: type(each) for each in [*choices.tuned.values(), method]}
    declared = {name: parameter for name, parameter in method.parameters().items() if name not in HIDDEN}
    return {
        "name": method.name,
        "methods": [{"name": name, "summary": each.summary()} for name, each in fitting.items()],
        "parameters": [_control(name, parameter, method) for name, parameter in declared.items()],
    }


def _control(name: str, parameter: Parameter, method: Aggregator) -> View:
    value, span = getattr(method, name), parameter.usual
    if span is None and math.isfinite(parameter.high - parameter.low):
        span = parameter.low, parameter.high
    return {
        "name": name,
        "type": parameter.type,
        "help": parameter.help,
        "value": _shown(value, parameter),
        "default": _shown(parameter.default, parameter),
        "changed": name in method.changed_params(),
        "choices": list(map(str, parameter.choices)),
        "span": span and list(map(float, span)),
        "log": parameter.log and span is not None and span[0] > 0,
        "advanced": name in ADVANCED,
    }


def _shown(value: Any, parameter: Parameter) -> Any:
    if value is None or parameter.type == "choice":
        return None if value is None else str(value)
    if parameter.type == "table":
        return clipped(str(value.to_numpy().tolist() if isinstance(value, pd.DataFrame) else value), 2000)
    return value.item() if isinstance(value, np.generic) else value


def fit_view(outcome: Outcome) -> View:
    fit = outcome.result.fit
    rounds = np.unique(
        np.linspace(0, len(fit.history) - 1, min(len(fit.history), HISTORY_POINTS)).astype(int)
    )
    history = [[int(at) + 1, fit.history[at]] for at in rounds if math.isfinite(fit.history[at])]
    return {
        "converged": bool(fit.converged),
        "n_iter": int(fit.n_iter),
        "seconds": outcome.seconds,
        "history": history,
        "confidence": histogram(fit.confidence),
        "probabilistic": bool(fit.probabilistic),
        **outcome.once(changes_view),
    }


def changes_view(outcome: Outcome) -> View:
    """How the labels differ from the previous fit's, and from those of a plain vote."""
    result = outcome.result
    plain = None if outcome.plain is None else result.votes.decode(outcome.plain.labels)
    return {
        "previous": outcome.previous and _changes(result, outcome.previous.labels),
        "plain": None if plain is None else _changes(result, pd.Series(plain, result.votes.tasks)),
    }


def _changes(result: Consensus, before: pd.Series) -> View:
    """The labels that differ, on the tasks that have one both times."""
    votes, now = result.votes, result.labels
    before = before.reindex(now.index)
    rows = np.flatnonzero(before.notna().to_numpy() & now.notna().to_numpy())
    gap = _gaps(before.to_numpy(object)[rows], now.to_numpy(object)[rows], votes)
    changed = rows[gap > 0]
    first = changed[
        np.argsort(-(gap[gap > 0] if votes.kind == "numbers" else result.fit.confidence[changed]))[:LISTED]
    ]
    return {
        "count": len(changed),
        "mean_gap": number(gap.mean()) if votes.kind == "numbers" and len(gap) else None,
        "rows": [
            [
                str(votes.tasks[row]),
                brief(before.iloc[row], votes),
                brief(now.iloc[row], votes),
                number(result.fit.confidence[row]),
            ]
            for row in first
        ],
    }


def _gaps(before: NDArray[Any], now: NDArray[Any], votes: Votes) -> NDArray[np.float64]:
    if votes.kind == "numbers":
        return np.abs(before - now).astype(np.float64)
    gaps = (before != now).astype(np.float64)
    if votes.kind in REGION_KINDS:  # a box that moved by a hair is the same label
        moved = gaps > 0
        gaps[moved] = 1 - likeness(before[moved], now[moved], votes.kind)
    return gaps


def comparison_view(comparison: Comparison, votes: Votes) -> View:
    table, differences = comparison.table, comparison.differences.head(DIFFERENCES)
    on_gold = table["gold_error" if votes.kind == "numbers" else "gold_accuracy"]
    columns = {
        "label": list(map(str, table.index)),
        "seconds": numbers(table["seconds"]),
        "differs": numbers(table["differs_from_majority"]),
        "gold": numbers(on_gold),
        "converged": [value is not False for value in table["converged"].tolist()],
        "note": table["note"].tolist(),
    }
    return {
        "summary": comparison.summary(),
        "methods": [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
        "columns": list(map(str, differences.columns)),
        "differences": [
            [str(task), *(clipped(brief(label, votes), 30) for label in row)]
            for task, row in zip(differences.index, differences.to_numpy(object), strict=True)
        ],
    }
