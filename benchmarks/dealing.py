"""Dealing out the votes of a full table as teams do. A task's votes were given in the order of their rows."""

import pandas as pd

import crowdplug as cp


def more_votes_if(frame: pd.DataFrame, chosen: pd.Series, n_votes: int, otherwise: int = 1) -> pd.DataFrame:
    """The first `n_votes` of the tasks that are `chosen`, and the first few of the rest."""
    allowed = frame["task"].map(chosen.map({True: n_votes, False: otherwise}))
    return frame[frame.groupby("task").cumcount() < allowed]


def login_per_batch(frame: pd.DataFrame, n_tasks: int) -> pd.DataFrame:
    """Every worker has another name in each run of this many tasks."""
    batch = frame["task"].rank(method="dense").astype(int) // n_tasks
    return frame.assign(worker=frame["worker"].astype(str) + "/" + batch.astype(str))


def flagged(result: cp.Consensus) -> float:
    """The share of the workers whom the result accuses of something."""
    return (~result.workers["flag"].isin(["", "too few votes to judge"])).mean()
