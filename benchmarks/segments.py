"""`segments` beside two plain majorities, on simulated crowds, and how its time grows.

python -m benchmarks.segments
"""

import time
from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise, permutations

import numpy as np
import pandas as pd

import crowdplug as cp
from crowdplug.aggregation.families.regions import find_sites
from crowdplug.aggregation.methods.segments.times import intervals_of
from crowdplug.datasets import simulate_segments
from crowdplug.datasets.regions import RegionCrowd
from crowdplug.votes import Votes, encode

EQUAL = {"miss_rate": (0.1, 0.1), "false_alarms": (0.2, 0.2), "wrong_class": (0.05, 0.05)}
EQUAL |= {"edge_error": (0.2, 0.2)}
SHORT = {"length": (0.3, 1), "pause": (0.3, 1.5), "edge_error": (0.1, 0.1)}
REGROUPING = {"classes": ["Speech"], "splits": (0, 0.6), "joins": (0, 0.4)}
TALK = {"pause": (0.1, 1.0), "regions_per_task": 10, "miss_rate": (0.02, 0.2), "own_names": (1, 1)}


def in_frames(crowd: RegionCrowd) -> RegionCrowd:
    """Every frame, at 10 a second, has one class: each segment goes on until the next."""

    def frames(label: list) -> list:
        starts = {round(10 * start): name for start, _, name in label}
        ends = [*(start - 1 for start in [*starts][1:]), *(round(10 * end) + 1 for _, end, _ in label[-1:])]
        return [(start, end, name) for (start, name), end in zip(starts.items(), ends, strict=True)]

    frame = crowd.frame.assign(label=crowd.frame["label"].map(frames))
    return crowd._replace(frame=frame, truth=crowd.truth.map(frames))


def rescaled(crowd: RegionCrowd) -> RegionCrowd:
    """A third of the recordings are 30 times as long, and so are their segments and errors."""

    def scaled(task: int, label: list) -> list:
        factor = 1 if task % 3 else 30
        return [(factor * start, factor * end, name) for start, end, name in label]

    frame = crowd.frame.assign(label=list(map(scaled, crowd.frame["task"], crowd.frame["label"])))
    return crowd._replace(frame=frame, truth=pd.Series(map(scaled, crowd.truth.index, crowd.truth)))


def following(crowd: RegionCrowd) -> RegionCrowd:
    """The second voter of most tasks accepts the first one's answer."""
    labels = crowd.frame["label"].tolist()
    copied = [labels[row - 1] if row % 5 == 1 and row % 25 > 1 else own for row, own in enumerate(labels)]
    return crowd._replace(frame=crowd.frame.assign(label=copied))


def checked_if_busy(crowd: RegionCrowd) -> RegionCrowd:
    """Only tasks on which the first voter marks much get further votes."""
    frame = crowd.frame
    is_busy = frame.groupby("task")["label"].transform(lambda labels: len(labels.iloc[0]) > 5)
    return crowd._replace(frame=frame[is_busy.astype(bool) | ~frame["task"].duplicated()])


PROJECTS: dict[str, tuple[dict, Callable[[RegionCrowd], RegionCrowd] | None]] = {
    "Unequal workers": ({}, None),
    "Unequal workers, five votes": ({"votes_per_task": 5}, None),
    "Unequal workers, two votes": ({"votes_per_task": 2}, None),
    "Equal workers": (EQUAL, None),
    "Sloppy edges": (EQUAL | {"edge_error": (0.5, 1.5)}, None),
    "Instants": ({"length": (0, 0), "pause": (3, 20)}, None),
    "Short sounds, close together": (EQUAL | SHORT, None),
    "Some split and some join": (EQUAL | REGROUPING, None),
    "A class for every frame": (EQUAL, in_frames),
    "The same, and some split": (EQUAL | {"splits": (0, 0.6)}, in_frames),
    "Recordings of unlike length": (EQUAL, rescaled),
    "One voter copies another": ({"votes_per_task": 5}, following),
    "A second look at busy tasks": (EQUAL, checked_if_busy),
    "Numbered speakers": (TALK | {"classes": ["Speaker 1", "Speaker 2", "Speaker 3"]}, None),
    "Speakers by any name": (TALK | {"classes": ["Red", "Blue"]}, None),
}  # fmt: skip


def by_moment(votes: Votes) -> pd.Series:
    """The times at which more than half of a task's workers mark a class. It finds no instants."""
    labels = []
    for first, last in pairwise(votes.starts):
        steps, found = defaultdict(list), []
        for start, end, name in (segment for label in votes.label[first:last] for segment in label):
            steps[name] += [(start, 1), (end, -1)]
        for name, own in steps.items():
            times, changes = np.array(sorted(own)).T
            edges = times[np.diff(2 * changes.cumsum() > last - first, prepend=False)]
            found += [(start, end, name) for start, end in edges.reshape(-1, 2) if start < end]
        labels.append(found)
    return pd.Series(labels, votes.tasks)


def by_segment(votes: Votes) -> pd.Series:
    """The matched segments that more than half mark, with their median edges and commonest class."""
    sites, labels = find_sites(votes, intervals_of(votes)), [[] for _ in votes.tasks]
    for site in np.flatnonzero(sites.majority):
        given = sites.mark_label[sites.site_marks[site] : sites.site_marks[site + 1]]
        labels[sites.task[site]].append((*sites.centre[site], votes.classes[np.bincount(given).argmax()]))
    return pd.Series(labels, votes.tasks)


def shared_time(first: list, second: list) -> float:
    return sum(max(min(a[1], b[1]) - max(a[0], b[0]), 0) for a in first for b in second if a[2] == b[2])


def scores(labels: pd.Series, truth: pd.Series, votes: Votes, any_order: bool) -> tuple[float, float]:
    """F1 of the segments, and of the time that they cover. Speakers are scored under their best names."""
    totals = np.zeros(4)
    for task, true in truth.items():
        orders = permutations(votes.classes) if any_order else [votes.classes]
        renamings = (dict(zip(votes.classes, order, strict=True)) for order in orders)
        named = ([(start, end, new[name]) for start, end, name in labels[task]] for new in renamings)
        found = max(named, key=lambda each: shared_time(each, true))
        length = sum(end - start for start, end, _ in [*found, *true]) or 1
        matches = votes.kind.count_matches(found, true)
        totals += (
            2 * matches,
            len(found) + len(true),
            2 * shared_time(found, true) / length,
            bool(found or true),
        )
    return totals[0] / totals[1], totals[2] / totals[3]


def measure(name: str, seed: int, n_tasks: int = 100) -> pd.Series:
    options, change = PROJECTS[name]
    crowd = simulate_segments(n_tasks, 6, **{"votes_per_task": 3} | options, random_state=seed)
    crowd = change(crowd) if change else crowd
    votes = encode(crowd.frame, kind="segments")
    result, any_order = cp.aggregate(votes), "own_names" in options
    found = {"crowdplug": result.labels, "by segment": by_segment(votes), "by moment": by_moment(votes)}
    row = {
        (measure, method): figure
        for method, labels in found.items()
        for measure, figure in zip(("F1", "time"), scores(labels, crowd.truth, votes, any_order), strict=True)
    }
    if not any_order:
        regions = result.regions
        marks = zip(regions["task"], regions[["start", "end", "label"]].itertuples(index=False), strict=True)
        right = [votes.kind.count_matches([tuple(mark)], crowd.truth[task]) for task, mark in marks]
        row |= {("kept", "right"): np.mean(right), ("kept", "confidence"): regions["confidence"].mean()}
    return pd.Series(row).sort_index(level=0, sort_remaining=False)


def growth() -> pd.DataFrame:
    rows = []
    sizes = (200, 5, 6), (2_000, 5, 6), (2, 5, 600), (2, 5, 6_000), (2, 500, 6), (2, 5_000, 6)
    for n_tasks, n_votes, n_segments in sizes:
        options = {"classes": ["Speaker 1", "Speaker 2"], "own_names": (1, 1), "splits": (0, 0.3)}
        crowd = simulate_segments(
            n_tasks, n_votes, votes_per_task=n_votes, regions_per_task=n_segments, **options
        )
        start = time.process_time()
        cp.aggregate(crowd.frame, kind="segments").summary()
        rows.append((n_tasks, n_votes, sum(map(len, crowd.frame["label"])), time.process_time() - start))
    return pd.DataFrame(rows, columns=["tasks", "votes on each", "segments marked", "CPU s"])


if __name__ == "__main__":
    table = pd.DataFrame({name: sum(measure(name, seed) for seed in (1, 2, 3)) / 3 for name in PROJECTS})
    print(f"Simulated crowds, mean of three\n{(100 * table.T).round(1).to_string()}\n", flush=True)
    print(f"Time of a fit and its summary\n{growth().round(2).to_string(index=False)}")
