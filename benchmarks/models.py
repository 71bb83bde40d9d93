"""What models add to people, and how honest their confidence is: python -m benchmarks.models [PART...]

The parts are published, held_out, classes, numbers and structures. The first two need the judged_* sets in
CROWDPLUG_DATA.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import crowdplug as cp
from crowdplug.kinds import KINDS, Simulated

from .judged_crowds import Judged, judged_classes, judged_numbers, judged_ratings, judged_structures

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
JUDGES = ["gemini_flash", "gemini_pro", "gpt-4o", "llama-31", "gpt-4o-mini", "mistral-v03"]
PUBLISHED = {
    # Calderon, Reichart and Dror (2025): the kind, the margin, then each judge's winning rate and advantage.
    "judged_wax": ("classes", 0.1, [0.38, 0.5, 0.5, 0, 0, 0], [0.69, 0.74, 0.73, 0.57, 0.59, 0.5]),
    "judged_mtbench": ("classes", 0.2, [0] * 6, [0.72, 0.76, 0.77, 0.69, 0.74, 0.68]),
    "judged_cebab_stars": (
        "ordinal",
        0.1,
        [0.6, 0.8, 0.9, 0.6, 0.9, 0.5],
        [0.82, 0.87, 0.9, 0.85, 0.89, 0.83],
    ),
    "judged_summeval": ("ordinal", 0.2, [0] * 6, [0.46, 0.44, 0.48, 0.58, 0.54, 0.62]),
}


def judged_sets() -> dict[str, pd.DataFrame]:
    folders = sorted(Path(os.environ["CROWDPLUG_DATA"]).glob("judged_*"))
    return {folder.name: pd.read_csv(folder / "labels.csv") for folder in folders}


def published() -> pd.DataFrame:
    """The alternative annotator test, beside its authors' figures."""
    frames, tables = judged_sets(), {}
    for name, (kind, margin, rates, advantages) in PUBLISHED.items():
        found = cp.judge(frames[name], models=JUDGES, kind=kind, margin=margin).loc[JUDGES]
        tables[name] = found[["winning_rate", "advantage"]].assign(
            their_rate=rates, their_advantage=advantages
        )
    return pd.concat(tables)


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
    runs = {name: [scores(judged_classes(s, **how)) for s in SEEDS] for name, how in CROWDS.items()}
    return _means(runs | {"stars, by harsh models": [scores(judged_ratings(s), "ordinal") for s in SEEDS]})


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
            if isinstance(kind, Simulated)
            for name, how in panels.items()
        }
    )


if __name__ == "__main__":
    for part in published, held_out, classes, numbers, structures:
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            print(part().round(2 if part in (published, numbers) else 1).to_string(), end="\n\n")
