"""What models add to people, and how honest their confidence is: python -m benchmarks.models [PART...]

The parts are held_out, classes, numbers and structures. The first needs the judged_* sets in CROWDPLUG_DATA.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import crowdplug as cp
from crowdplug.kinds import KINDS, Structure

from .judged_crowds import Judged, judged_classes, judged_numbers, judged_structures

SEEDS = range(5)
CROWDS = {
    "models share 60% of their answers": {},
    "independent models": {"shared": 0},
    "models are copies": {"shared": 1},
    "one model": {"n_models": 1},
    "models better than people": {"models": 0.92, "people": 0.7},
    "models that guess": {"models": 1 / 3},
    "models that err one way": {"shifted": True, "models": 0.55, "shares": (1,) * 5},
    "2 classes, 85% and 15%": {"shares": (85, 15)},
    "20 classes": {"shares": (1,) * 20},
    "tasks that are hard for all": {"hard": 0.35},
    "two people a task": {"per_task": 2},
    "one person a task": {"per_task": 1, "people": 0.92},
    "people on 40 tasks": {"n_tasks": 200},
    "people mostly where models differ": {"sample": "split"},
    "people mostly where models agree": {"sample": "agreed"},
    "people mostly on one class": {"sample": "class"},
    "more people only after a dispute": {"sample": "second look"},
    "no task in common": {"sample": "apart"},
}


def judged_sets() -> dict[str, pd.DataFrame]:
    folders = sorted(Path(os.environ["CROWDPLUG_DATA"]).glob("judged_*"))
    return {folder.name: pd.read_csv(folder / "labels.csv") for folder in folders}


def held_out_scores(frame: pd.DataFrame, seed: int) -> dict[str, float]:
    """Predict one person's answer on each task that three people answered."""
    people = frame[~frame["is_model"]]
    shared = people[people.groupby("task")["task"].transform("size") >= 3]
    held = shared.groupby("task").sample(1, random_state=seed)
    rest, models = frame.drop(held.index), frame.loc[frame["is_model"], "worker"].unique()
    results = {
        "people": cp.aggregate(rest[~rest["is_model"]]),
        "models as people": cp.aggregate(rest),
        "models declared": cp.aggregate(rest, models=models),
    }
    wanted = held.set_index("task")["label"]
    return {name: 100 * (each.labels[wanted.index] == wanted).mean() for name, each in results.items()}


def held_out() -> pd.DataFrame:
    rows = {
        name: pd.DataFrame([held_out_scores(frame, seed) for seed in SEEDS]).mean()
        for name, frame in judged_sets().items()
    }
    return pd.DataFrame(rows).T


def scores(crowd: Judged, kind: str | None = None) -> dict[str, float]:
    """Percent right, or for numbers the mean error, where people voted and on the rest."""
    alone, undeclared = cp.aggregate(crowd.people, kind=kind), cp.aggregate(crowd.frame, kind=kind)
    result = cp.aggregate(crowd.frame, kind=kind, models=crowd.models)
    answers, seen, unseen = result.votes.kind, alone.labels.index, crowd.unseen

    def score(found: cp.Consensus, tasks: pd.Index) -> float:
        distances = answers.distances(answers.read_all(found.labels[tasks]), crowd.truth[tasks].to_numpy())
        return distances.mean() if answers.numeric else 100 * np.mean(distances < 1e-9)

    return {
        "people": score(alone, seen),
        "as people": score(undeclared, seen),
        "declared": score(result, seen),
        "rest": score(result, unseen),
        "confidence": 100 * result.tasks["confidence"][unseen].mean(),
        "confidence as people": 100 * undeclared.tasks["confidence"][unseen].mean(),
    }


def _means(runs: dict[str, list[dict[str, float]]]) -> pd.DataFrame:
    return pd.DataFrame({name: pd.DataFrame(rows).mean() for name, rows in runs.items()}).T


def classes() -> pd.DataFrame:
    return _means({name: [scores(judged_classes(s, **how)) for s in SEEDS] for name, how in CROWDS.items()})


def numbers() -> pd.DataFrame:
    errors = {f"shared error {shared}": shared for shared in (0.2, 0.7, 3)}
    runs = {
        name: [scores(judged_numbers(s, shared=x), "numbers") for s in SEEDS] for name, x in errors.items()
    }
    return _means(runs).iloc[:, :4]


def structures() -> pd.DataFrame:
    panels = {"weak copies": (0.75, True), "good and independent": (0.9, False)}
    return _means(
        {
            f"{kind}, {name}": [scores(judged_structures(kind, seed, *how), kind) for seed in SEEDS[:2]]
            for kind in KINDS
            if isinstance(kind, Structure)
            for name, how in panels.items()
        }
    )


if __name__ == "__main__":
    for part in held_out, classes, numbers, structures:
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            print(part().round(2 if part is numbers else 1).to_string(), end="\n\n")
