"""How well worker flags and accuracy intervals do: python -m benchmarks.workers"""

import pandas as pd

import crowdplug as cp
from crowdplug.datasets.simulation import simulate_crowd
from crowdplug.quality.flags import TOO_FEW

from .timing import TEN_SETS

SEEDS = range(20)
CROWDS = {
    "3 classes, 125 votes each": {},
    "3 classes, 60 votes each": {"n_tasks": 360, "n_workers": 30},
    "2 classes, 150 votes each": {"classes": 2, "n_tasks": 600},
    "2 classes, 60 votes each": {"classes": 2, "n_tasks": 360, "n_workers": 30, "accuracy": (0.7, 0.95)},
    "no spammers, 3 annotators": {"n_workers": 3, "n_tasks": 100, "spammers": 0, "biased": 0},
    "10 classes": {"classes": 10},
    "classes 80/15/5%": {"class_shares": [80, 15, 5], "n_tasks": 1000},
    "uneven workloads": {"n_tasks": 2000, "n_workers": 100, "workload_skew": 1.0},
    "3 votes a task": {"votes_per_task": 3, "n_tasks": 1000},
    "5 annotators, 200 tasks": {"n_workers": 5, "n_tasks": 200},
    "2,000 votes each": {"n_tasks": 8000},
}


def judge(options: dict, seed: int) -> pd.DataFrame:
    crowd = simulate_crowd(random_state=seed, **{"spammers": 0.2, "biased": 0.1, **options})
    return cp.aggregate(crowd.frame).workers.join(
        crowd.workers.rename(columns={"accuracy": "accuracy_planted"})
    )


def score(workers: pd.DataFrame) -> dict[str, float]:
    flagged = ~workers["flag"].isin(["", TOO_FEW])
    return {
        "spammers flagged": flagged[(workers["role"] == "spammer") & (workers["n_votes"] >= 50)].mean(),
        "honest flagged": flagged[workers["role"] == "honest"].mean(),
        "interval covers": workers["accuracy_planted"]
        .between(workers["accuracy_low"], workers["accuracy_high"])
        .mean(),
    }


def covers_on_truth(name: str) -> pd.Series:
    frame, truth = cp.datasets.load(name)
    known = frame[frame["task"].isin(truth.index)]
    right = (known["label"] == known["task"].map(truth)).groupby(known["worker"]).agg(["mean", "size"])
    workers = cp.aggregate(frame).workers.join(right[right["size"] >= 30], how="inner")
    return workers["mean"].between(workers["accuracy_low"], workers["accuracy_high"])


def main() -> None:
    judged = {name: pd.concat([judge(options, seed) for seed in SEEDS]) for name, options in CROWDS.items()}
    judged["all"] = pd.concat(judged.values())
    table = 100 * pd.DataFrame({name: score(workers) for name, workers in judged.items()}).T
    print(table.round(1).to_string())
    covered = pd.concat({name: covers_on_truth(name) for name in TEN_SETS})
    print(f"\nPublic sets, {len(covered):,} workers with 30 or more votes on tasks with truth:")
    print((100 * covered.groupby(level=0, sort=False).mean()).round().to_string())
    print(f"The interval covers their share of right votes in {covered.mean():.0%}.")


if __name__ == "__main__":
    main()
