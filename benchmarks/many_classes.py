"""Many classes: whether time and memory follow the votes, and how right the labels are.

python -m benchmarks.many_classes [time] [memory] [peer] [simulated] [real]
"""

import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import crowdplug as cp

from .many_class_crowds import CROWDS, Crowd
from .timing import THIRTEEN_SETS, accuracy, interleaved

METHODS = "auto", "majority_vote"
COMMANDS = {
    "aggregate": ["-o", "labels.csv"],
    "dataset": ["-o", "train.csv"],
    "report": ["-o", "report.html"],
    "agreement": [],
}
STAND_INS = "speech_clean", "speech_other", *THIRTEEN_SETS
CUTS = {
    "60 copies, all votes": (60, None),
    "60 copies, two votes": (60, 2),
    "10 copies, three votes": (10, 3),
}
"""The `copies` and `most_votes` of `stand_in`. With 10 copies, no public set has more than 100 classes."""


def whole_job(frame: pd.DataFrame, method: str) -> object:
    result = cp.aggregate(frame, method)
    return result.summary(), result.labels, result.tasks, result.review, result.workers


def jobs(crowd: Crowd, folder: str) -> dict[str, list[str]]:
    """By name, the arguments to Python of each job on this crowd's votes."""
    path = Path(folder, f"{crowd.n_classes}.csv")
    crowd.draw()[0].to_csv(path, index=False)
    script = f"import pandas, {__spec__.name} as b; b.whole_job(pandas.read_csv({str(path)!r}), {{!r}})"
    found = {f"Python, {method}": ["-c", script.format(method)] for method in METHODS}
    for name, options in COMMANDS.items():
        output = [*options[:1], *(str(Path(folder, each)) for each in options[1:])]
        found[f"crowdplug {name}"] = ["-m", "crowdplug", name, str(path), *output]
    return found


def peak_gigabytes(arguments: list[str]) -> float:
    """Of a process of its own. A small one starts it, since a child begins with its parent's peak."""
    parent = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(subprocess.check_output([sys.executable, "-c", parent, sys.executable, *arguments])) / 2**20


def time() -> None:
    print("CPU seconds for 60,000 votes       5 classes  2,000 classes  ratio")
    crowds = Crowd(n_classes=5), Crowd(n_classes=2000)

    def row(name: str, *works: Callable[[], object], repeats: int) -> None:
        few, many = interleaved(*works, repeats=repeats)
        print(f"{name:34}{few:10.3f}{many:15.3f}{many / few:7.1f}")

    frames = [crowd.draw()[0] for crowd in crowds]
    for method in METHODS:
        row(f"{method}, the fit", *(partial(cp.aggregate, each, method) for each in frames), repeats=5)
        row(f"{method}, with its tables", *(partial(whole_job, each, method) for each in frames), repeats=5)
    with tempfile.TemporaryDirectory() as folder:
        both = [jobs(crowd, folder) for crowd in crowds]
        for name in (f"crowdplug {name}" for name in COMMANDS):
            run = partial(subprocess.run, check=True, capture_output=True)
            row(name, *(partial(run, [sys.executable, *each[name]]) for each in both), repeats=1)


def memory() -> None:
    crowds = {
        "1,000 classes, 100,000 tasks": Crowd(n_classes=1000, n_tasks=100_000, n_workers=200),
        "20,000 classes, 1 million votes": Crowd(n_classes=20_000, n_tasks=333_334, n_workers=2000),
    }
    for title, crowd in crowds.items():
        print(f"Peak GB for {title}")
        with tempfile.TemporaryDirectory() as folder:
            for name, arguments in jobs(crowd, folder).items():
                print(f"  {name:32}{peak_gigabytes(arguments):6.2f}", flush=True)


def peer() -> None:
    from crowdkit import aggregation

    frame, truth = Crowd(n_classes=500, n_tasks=5000, n_workers=20, skew=1, neighbour=0.5).draw()
    print("15,000 votes, 500 classes          CPU seconds  accuracy")
    works: dict[str, Callable[[], pd.Series]] = {
        **{method: lambda method=method: cp.aggregate(frame, method).labels for method in METHODS},
        "crowd-kit MajorityVote": lambda: aggregation.MajorityVote().fit_predict(frame),
        # Wawa's own `predict` does this, but fails with current versions of scikit-learn.
        "crowd-kit Wawa": lambda: aggregation.MajorityVote().fit_predict(
            frame, aggregation.Wawa().fit(frame).skills_
        ),
        "crowd-kit DawidSkene, 10 rounds": lambda: aggregation.DawidSkene(10).fit_predict(frame),
    }
    for (name, work), seconds in zip(works.items(), interleaved(*works.values(), repeats=3), strict=True):
        print(f"{name:34}{seconds:12.3f}{accuracy(work(), truth):10.1f}")


def _row(frame: pd.DataFrame, truth: pd.Series, n_gold: int = 0) -> dict[str, float]:
    gold, truth = truth.iloc[:n_gold] if n_gold else None, truth.iloc[n_gold:]
    result = cp.aggregate(frame, kind="classes", gold=gold)
    truth = truth[truth.index.isin(result.labels.index)]
    tasks, plain = result.tasks.loc[truth.index], cp.aggregate(result.votes, "majority_vote").labels
    accepted = tasks["action"] == "accept"
    return {
        "classes": result.votes.n_classes,
        "majority": accuracy(plain, truth),
        "auto": accuracy(result.labels, truth),
        "confidence": 100 * tasks["confidence"].mean(),
        "accepted": 100 * accepted.mean(),
        "of which right": accuracy(result.labels, truth[accepted]),
    }


def _show(title: str, rows: dict[str, dict[str, float]]) -> None:
    """In the mean, the accuracy of the accepted labels is weighted by the share that was accepted."""
    table = pd.DataFrame(rows).T
    right = (table["accepted"] * table["of which right"]).sum() / table["accepted"].sum()
    table.loc["mean"] = table.mean().to_dict() | {"of which right": right}
    print(f"{title}, in percent\n{table.round(1).to_string()}")


def simulated() -> None:
    _show("Simulated crowds", {name: _row(*crowd.draw(seed=2), crowd.gold) for name, crowd in CROWDS.items()})


def stand_in(folder: Path, copies: int, most_votes: int | None) -> tuple[pd.DataFrame, pd.Series]:
    """No public set has many classes. Whole transcripts stand in, as do sets whose classes are multiplied.

    Such a set's tasks are dealt into groups, and each group gets its own copy of the classes.
    """
    frame, truth = (pd.read_csv(folder / f"{each}.csv", dtype=str).dropna() for each in ("labels", "truth"))
    for table in frame, truth:
        if folder.name.startswith("speech"):
            table["label"] = table["label"].str.lower().str.findall(r"[\w']+").str.join(" ")
        else:
            group = pd.util.hash_array(table["task"].to_numpy(object)) % np.uint64(copies)
            table["label"] += "/" + group.astype(str)
    if most_votes:
        frame = frame.sample(frac=1, random_state=0).groupby("task").head(most_votes)
    return frame, truth.set_index("task")["label"]


def real() -> None:
    folder = Path(os.environ["CROWDPLUG_DATA"])
    for title, cut in CUTS.items():
        _show(f"Real votes, {title}", {name: _row(*stand_in(folder / name, *cut)) for name in STAND_INS})


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Gold uses a class")
    for part in time, memory, peer, simulated, real:
        if part.__name__ in sys.argv or not sys.argv[1:]:
            part()
