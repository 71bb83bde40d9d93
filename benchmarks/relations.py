"""The consensus on relations beside a plain majority, on simulated Label Studio exports.

python -m benchmarks.relations
"""

import json
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from crowdplug.labelstudio import Annotations, read_export

LABELS = ("founded", "works for", "lives in")
N_WORKERS = 6


class Habits(NamedTuple):
    """The ranges from which workers' chances are drawn. `strays` is a count per vote."""

    misses: tuple[float, float] = (0.15, 0.15)
    strays: tuple[float, float] = (0.2, 0.2)
    wrong_label: tuple[float, float] = (0.1, 0.1)
    missed_regions: tuple[float, float] = (0.05, 0.05)
    votes: int = 3
    tempting: bool = False
    """Whether each task has one pair on which all of its stray relations fall."""


UNEQUAL = Habits((0.05, 0.7), (0, 1), (0, 0.35), (0, 0.2))
PROJECTS = {
    "Unequal workers": UNEQUAL,
    "Unequal workers, five votes": UNEQUAL._replace(votes=5),
    "Equal workers": Habits(),
    "Equal workers, two votes": Habits(votes=2),
    "Two votes, many strays": Habits((0.05, 0.05), (1.5, 1.5), votes=2),
    "Strays fall on one tempting pair": Habits(strays=(0.4, 0.4), tempting=True),
}


def simulate(habits: Habits, seed: int, n_tasks: int) -> tuple[Annotations, set[tuple]]:
    """The annotations, and the true relations as task, source's start, target's start and label."""
    rng = np.random.default_rng(seed)
    workers = np.column_stack([rng.uniform(*limits, N_WORKERS) for limits in habits[:4]])
    tasks, truth = [], set()
    for task in range(n_tasks):
        n_regions = rng.integers(3, 9)

        def pair(n: int = n_regions) -> tuple[int, ...]:
            return tuple((10 * rng.choice(n, 2, replace=False)).tolist())

        *pairs, tempting = {frozenset(p): p for p in (pair() for _ in range(2 + rng.poisson(2)))}.values()
        real = {each: LABELS[rng.integers(3)] for each in pairs}
        truth |= {(task, *each, label) for each, label in real.items()}
        annotations = []
        for worker in rng.choice(N_WORKERS, habits.votes, replace=False).tolist():
            misses, strays, slips, overlooks = workers[worker]
            drawn = {
                tempting if habits.tempting else pair(): LABELS[rng.integers(3)]
                for _ in range(rng.poisson(strays))
            }
            for each, label in real.items():
                if rng.random() >= misses:
                    wrong = rng.integers(1, 4) if rng.random() < slips else 0
                    drawn[each[::-1] if wrong == 3 else each] = LABELS[(LABELS.index(label) + wrong) % 3]
            starts = [10 * at for at in range(n_regions) if rng.random() >= overlooks]
            result = [
                {"id": f"r{at}", "from_name": "names", "to_name": "text", "type": "labels"}
                | {"value": {"start": at, "end": at + 9, "labels": ["Name"]}}
                for at in starts
            ] + [
                {
                    "type": "relation",
                    "from_id": f"r{a}",
                    "to_id": f"r{b}",
                    "direction": "right",
                    "labels": [label],
                }
                for (a, b), label in drawn.items()
                if a in starts and b in starts
            ]
            annotations.append(
                {"id": N_WORKERS * task + worker, "completed_by": worker + 1, "result": result}
            )
        tasks.append({"id": task, "data": {"text": "Ninechars " * n_regions}, "annotations": annotations})
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "export.json").write_text(json.dumps(tasks))
        return read_export(Path(folder, "export.json")), truth


def majority(annotations: Annotations) -> set[tuple]:
    """The pairs that more than half of a task's workers relate, with the commonest direction and label."""
    found = set()
    for task in annotations.tasks.values():
        drawn: dict[frozenset, Counter] = {}
        for items in (each.items for each in task.annotations):
            start = {item["id"]: item["value"].get("start") for item in items}
            for value in (item["value"] for item in items if item["type"] == "relation"):
                ends = start[value["from_id"]], start[value["to_id"]]
                drawn.setdefault(frozenset(ends), Counter())[*ends, value["labels"][0]] += 1
        most = (own for own in drawn.values() if 2 * own.total() > len(task.annotations))
        found |= {(task.id, *own.most_common(1)[0][0]) for own in most}
    return found


def measure(name: str, seed: int, n_tasks: int = 100) -> pd.Series:
    annotations, truth = simulate(PROJECTS[name], seed, n_tasks)
    table = annotations.aggregate().relations.table()
    ours = {(row.task, row.source[0], row.target[0], *row.labels) for row in table.itertuples()}
    figures = {
        f"{method} F1": 2 * len(found & truth) / (len(found) + len(truth))
        for method, found in {"crowdplug": ours, "majority": majority(annotations)}.items()
    }
    return pd.Series(
        figures | {"precision": len(ours & truth) / len(ours), "confidence": table["confidence"].mean()}
    )


if __name__ == "__main__":
    means = pd.DataFrame({name: sum(measure(name, seed) for seed in (1, 2, 3)) / 3 for name in PROJECTS})
    print(f"Simulated crowds, mean of three\n{(100 * means.T).round(1).to_string()}")
