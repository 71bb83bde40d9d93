"""Each worker over time, beside the others on the same tasks."""

import numpy as np
import pandas as pd

from .._core.groups import ratio, sum_by
from ..aggregation import Fit
from ..aggregation.engine.changes import dated
from ..votes import Votes
from .answers import checkable

MOST_PERIODS = 24
PERIODS = {"min": 1 / 60, "h": 1, "D": 24, "W": 7 * 24, "M": 31 * 24, "Q": 92 * 24, "Y": 366 * 24}
"""Calendar periods, with their length in hours."""


def timeline(votes: Votes, fit: Fit) -> pd.DataFrame:
    """A row per worker and period in which they voted. It is empty where no time is evidence."""
    score = "error" if votes.kind.numeric else "accuracy"
    rows = dated(votes)
    times = pd.DatetimeIndex([] if votes.times is None else votes.times[rows])
    checked = checkable(votes)
    scores = np.zeros(len(votes))
    if len(rows):
        scores[checked] = _scores(votes, fit, np.flatnonzero(checked))
    n_others = sum_by(votes.task, checked)[votes.task] - 1
    others = ratio(sum_by(votes.task, scores)[votes.task] - scores, n_others)
    table = pd.DataFrame(
        {
            "worker": votes.worker[rows],
            "period": times.to_period(_period(times)),
            score: np.where(checked, scores, np.nan)[rows],
            f"others_{score}": np.where(checked, others, np.nan)[rows],
        }
    ).groupby(["worker", "period"])
    found = table.mean().assign(n_votes=table.size()).reset_index()
    index = [votes.worker_names[found["worker"]].rename("worker"), found["period"].dt.start_time]
    return found[["n_votes", score, f"others_{score}"]].set_axis(pd.MultiIndex.from_arrays(index))


def _scores(votes: Votes, fit: Fit, rows: np.ndarray) -> np.ndarray:
    task, given = votes.task[rows], votes.label[rows]
    if votes.kind.numeric:
        return votes.kind.distances(given, fit.labels[task])
    if votes.kind.categorical and fit.probas is not None:
        return fit.probas[task, given]
    return votes.kind.similarities(given, fit.labels[task])


def _period(times: pd.DatetimeIndex) -> str:
    """The shortest that gives few enough. A stray time long before or after the rest does not count."""
    if times.empty:
        return "D"
    first, last = np.quantile(times.to_numpy("datetime64[s]").astype(np.int64), [0.01, 0.99])
    return next((name for name, hours in PERIODS.items() if last - first <= 3600 * hours * MOST_PERIODS), "Y")
