"""Whom to trust: every worker as columns, and one worker's record."""

from typing import Any

import numpy as np
import pandas as pd

from crowdplug.kinds import RegionKind
from crowdplug.quality.flags import TOO_FEW
from crowdplug.votes import CLASS_KINDS, Votes
from crowdplug.votes.codes import look_up

from ..session import Outcome
from .agreement import pairs_view
from .plain import View, brief, clipped, number, numbers, packed

EXCLUDED = "excluded"
MATRIX_CLASSES = 12
DISAGREEMENTS = 25
COLUMN_BYTES = 170_000
"""With many workers, the last columns of the table are left to each worker's own record."""
FIRST_COLUMNS = (
    "n_votes",
    "accuracy",
    "accuracy_low",
    "accuracy_high",
    "bias",
    "noise",
    "precision",
    "recall",
)


def worker_names(outcome: Outcome) -> list[str]:
    return list(map(str, outcome.everybody.workers))


def _table(outcome: Outcome) -> pd.DataFrame:
    """A row for every worker, the excluded too, without the columns that hold nothing."""
    everybody = outcome.everybody
    table = outcome.result.workers.reindex(everybody.workers).assign(n_votes=everybody.per_worker)
    table["flag"] = table["flag"].fillna(EXCLUDED)
    if not table["n_gold"].any():
        table = table.drop(columns="n_gold")
    return table.dropna(axis="columns", how="all")


def workers_view(outcome: Outcome) -> View:
    table = _table(outcome)
    names = [name for name in table.columns if pd.api.types.is_numeric_dtype(table[name])]
    columns: View = {}
    size = 0
    for name in sorted(names, key=lambda name: name not in FIRST_COLUMNS):
        column = packed(table[name].to_numpy(np.float64, na_value=np.nan))
        size += len(column["bytes"])
        if size <= COLUMN_BYTES or name in FIRST_COLUMNS:
            columns[name] = column
    codes, flags = pd.factorize(table["flag"])
    flagging = {"flag": packed(codes), "flags": list(flags), "too_few": TOO_FEW}
    return {"columns": columns, **flagging, "pairs": outcome.once(pairs_view)}


def by_concern(outcome: Outcome) -> list[str]:
    """The workers' names: the flagged first, then the busiest."""
    table = outcome.result.workers
    order = np.lexsort((-table["n_votes"].to_numpy(), table["flag"].isin(["", TOO_FEW]).to_numpy()))
    return list(map(str, table.index[order]))


def worker_view(outcome: Outcome, name: str) -> View | None:
    result, votes = outcome.result, outcome.result.votes
    (anybody,), (code,) = look_up([name], outcome.everybody.workers), look_up([name], votes.workers)
    if anybody < 0:
        return None
    view: View = {"name": name, "n_votes": int(outcome.everybody.per_worker[anybody])}
    if code < 0:
        return view | {"flag": EXCLUDED, "figures": {}}
    worker, row = votes.workers[code], result.workers.iloc[code].to_dict()
    differing = result.disagreements(worker)
    view |= {
        "flag": row["flag"],
        "habit": clipped(row.get("confusion", ""), 200),
        "figures": {
            key: number(value)
            for key, value in row.items()
            if isinstance(value, float | int) and pd.notna(value)
        },
        "n_disagreements": len(differing),
        "disagreements": [
            [str(task), *_contrast(given, label, votes), number(confidence)]
            for task, given, label, confidence in differing.head(DISAGREEMENTS).to_numpy(object)
        ],
    }
    if votes.kind in CLASS_KINDS:
        view["confusion"] = _confusion(result.confusion(worker, counts=True))
    if votes.kind == "numbers":
        rows = np.flatnonzero(votes.worker == code)
        rows = rows[:: len(rows) // 200 + 1]
        view["points"] = numbers(np.column_stack([result.fit.labels[votes.task[rows]], votes.label[rows]]))
    return view


def _contrast(given: Any, label: Any, votes: Votes) -> tuple[str, str]:
    if not isinstance(votes.kind, RegionKind):
        return brief(given, votes), brief(label, votes)
    same = votes.kind.count_matches(given, label)
    return f"{len(given)}, with {len(given) - same} extra", f"{len(label)}, with {len(label) - same} missed"


def _confusion(counts: pd.DataFrame) -> View:
    """With many classes, those that this worker met or gave most."""
    values: Any = counts.to_numpy()
    kept = np.sort(np.argsort(-(values.sum(axis=0) + values.sum(axis=1)), kind="stable")[:MATRIX_CLASSES])
    return {
        "classes": list(map(str, counts.index[kept])),
        "n_classes": len(counts),
        "counts": numbers(values[np.ix_(kept, kept)].round(2)),
        "totals": numbers(values.sum(axis=1)[kept].round(2)),
    }
