"""How well worker flags and accuracy intervals do: python -m benchmarks.workers"""

import numpy as np
import pandas as pd

import crowdplug as cp
from crowdplug.datasets.simulation import simulate_crowd
from crowdplug.quality.flags import TOO_FEW
from crowdplug.quality.retraining import costs

from .timing import THIRTEEN_SETS

SEEDS = range(20)
CROWDS = {
    "3 classes, 125 votes each": {},
    "3 classes, 60 votes each": {"n_tasks": 360, "n_workers": 30},
    "2 classes, 150 votes each": {"classes": 2, "n_tasks": 600},
    "2 classes, 60 votes each": {"classes": 2, "n_tasks": 360, "n_workers": 30, "accuracy": (0.7, 0.95)},
    "10 classes": {"classes": 10},
    "classes 80/15/5%": {"class_shares": [80, 15, 5], "n_tasks": 1000},
    "uneven workloads": {"n_tasks": 2000, "n_workers": 100, "workload_skew": 1.0},
    "3 votes a task": {"votes_per_task": 3, "n_tasks": 1000},
    "5 annotators, 200 tasks": {"n_workers": 5, "n_tasks": 200},
    "2,000 votes each": {"n_tasks": 8000},
}


def judge(options: dict, seed: int) -> pd.DataFrame:
    crowd = simulate_crowd(random_state=seed, **{"spammers": 0.2, "biased": 0.1, **options})
    result = cp.aggregate(crowd.frame)
    workers = result.workers.join(crowd.workers.rename(columns={"accuracy": "accuracy_planted"}))
    return workers.assign(flagged=is_flagged(workers), to_retrain=to_retrain(result))


def to_retrain(result: cp.Consensus) -> pd.Series:
    return costs(result.votes, result.fit, result.workers)["stands_out"]


def is_flagged(workers: pd.DataFrame) -> pd.Series:
    return ~workers["flag"].isin(["", TOO_FEW])


def score(options: dict) -> dict[str, float]:
    workers = pd.concat([judge(options, seed) for seed in SEEDS])
    spammers = workers.query("role == 'spammer' and n_votes >= 50")
    honest = {**options, "spammers": 0, "biased": 0}
    return {
        "spammers flagged": spammers["flagged"].mean(),
        "or to retrain": spammers["to_retrain"].mean(),
        "honest flagged": workers.query("role == 'honest'")["flagged"].mean(),
        "honest teams with a flag": np.mean([judge(honest, seed)["flagged"].any() for seed in SEEDS]),
        "interval covers": workers["accuracy_planted"]
        .between(workers["accuracy_low"], workers["accuracy_high"])
        .mean(),
    }


def names_an_equal(seed: int, most_tasks: int = 3000) -> bool:
    """Whether anybody is flagged or to be retrained, in a team of equals of a random size, with times."""
    rng = np.random.default_rng(seed)
    n_workers, n_tasks = np.exp(rng.uniform(np.log([3, 50]), np.log([200, most_tasks]))).round().astype(int)
    frame = simulate_crowd(
        int(n_tasks),
        int(n_workers),
        classes=int(rng.choice([2, 3, 5])),
        votes_per_task=int(min(rng.choice([2, 3, 5]), n_workers)),
        accuracy=(rng.uniform(0.7, 0.95),) * 2,
        workload_skew=rng.choice([0, 1]),
        random_state=seed,
    ).frame
    result = cp.aggregate(frame.assign(time=60 * frame["task"]))
    return bool(to_retrain(result).any())


def on_truth(frame: pd.DataFrame, truth: pd.Series) -> dict[str, float]:
    """The flagged workers beside the rest; and how often the interval covers, from 30 votes with truth."""
    known = frame[frame["task"].isin(truth.index)]
    right, workers = known["label"] == known["task"].map(truth), cp.aggregate(frame).workers
    flagged = known["worker"].map(is_flagged(workers))
    busy = workers.join(right.groupby(known["worker"]).agg(["mean", "size"]).query("size >= 30"), how="inner")
    return {
        "flagged": is_flagged(workers).sum(),
        "their votes": 100 * workers["n_votes"][is_flagged(workers)].sum() / workers["n_votes"].sum(),
        "right": 100 * right[flagged].mean(),
        "the rest": 100 * right[~flagged].mean(),
        "intervals": len(busy),
        "cover": 100 * busy["mean"].between(busy["accuracy_low"], busy["accuracy_high"]).mean(),
    }


def main() -> None:
    table = 100 * pd.DataFrame({name: score(options) for name, options in CROWDS.items()}).T
    print(pd.concat([table, table.mean().to_frame("mean").T]).round(1).to_string())
    print(f"\nOf 1,000 teams of equals, {sum(map(names_an_equal, range(1000)))} have a name.\n")
    table = pd.DataFrame({name: on_truth(*cp.datasets.load(name)) for name in THIRTEEN_SETS}).T
    print(table.round().to_string())
    print(f"The intervals cover {np.average(table['cover'].fillna(0), weights=table['intervals']):.0f}%.")


if __name__ == "__main__":
    main()
