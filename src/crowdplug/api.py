"""The functions that most programs need."""

from typing import Any, Unpack

import pandas as pd

from .aggregation import DEFAULT_METHOD, Listener, Method, create, registered
from .aggregation.engine.parameters import Parameter
from .consensus import TARGET_ACCURACY, Consensus
from .quality import Agreement
from .votes import VoteOptions, Votes, encode


def aggregate(
    data: pd.DataFrame | Votes,
    method: Method = DEFAULT_METHOD,
    *,
    target_accuracy: float = TARGET_ACCURACY,
    progress: Listener | None = None,
    **options: Any,
) -> Consensus:
    """Find the consensus of the votes.

    Parameters
    ----------
    data
        A frame with the columns task, worker and label, or the `votes` of an earlier result.
    method
        A name from `methods()`, or an estimator, which is left unchanged.
    target_accuracy
        The confidence at which a task's action is "accept".
    progress
        Called after every round. An exception from it cancels the fit.
    **options
        The method's parameters, and `kind`, `classes`, `gold`, `exclude`, `duplicates`, `blank`, `texts` and
        `options`, as described in `crowdplug.votes.VoteOptions`.
    """
    Parameter("number", TARGET_ACCURACY, "", 0, 1).check("target_accuracy", target_accuracy)
    reading = {name: options.pop(name) for name in options.keys() & VoteOptions.__optional_keys__}
    estimator = create(method, **options)
    votes = estimator.encode(data, **reading)
    return Consensus(votes, estimator.solve(votes, progress), estimator, target_accuracy)


def agreement(data: pd.DataFrame | Votes, **options: Unpack[VoteOptions]) -> Agreement:
    """How much workers agree: `overall`, `by_class` and by `pairs`. Options are as in `aggregate`."""
    return Agreement(encode(data, **options))


def methods() -> pd.DataFrame:
    """Every method by name, plug-ins too: the kinds of answer that it takes, and what it is."""
    rows = {
        name: {
            "kinds": method.kinds,
            "probabilities": method.probabilistic,
            "parameters": tuple(method.parameters()),
            "summary": method.summary(),
        }
        for name, method in registered().items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("method")
