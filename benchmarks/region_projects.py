"""`spans` and `boxes` beside the majority, on projects as teams deal them out. Everybody in them is honest.

CROWDPLUG_DATA=folder python -m benchmarks.region_projects
"""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import crowdplug as cp
from crowdplug.votes import Votes, encode

from .dealing import flagged, login_per_batch, more_votes_if
from .regions import majority, pooled_f1, read_public

N_WORDS = 40
Project = tuple[Votes, pd.Series]


@dataclass(frozen=True)
class Habits:
    """The chances of missing a region, of a wrong class and of loose edges, and stray marks per vote."""

    miss: float = 0.1
    strays: float = 0.1
    wrong_class: float = 0.05
    loose: float = 0.05


HARD = Habits(0.4, 0.6, 0.3, 0.3)


def random_place(rng: np.random.Generator, kind: str, longest: int = 1) -> tuple:
    if kind == "spans":
        word = int(rng.integers(1, N_WORDS - longest))
        return 6 * word, 6 * (word + int(rng.integers(longest))) + 5
    size = rng.uniform(40, 180, 2)
    corner = rng.random(2) * ((640, 480) - size)
    return (*corner, *(corner + size))


def random_truth(rng: np.random.Generator, kind: str, n_regions: int, mix: np.ndarray) -> list:
    """Spans lie apart; boxes may overlap."""
    places = [random_place(rng, kind, 3) for _ in range(n_regions)]
    if kind == "spans":
        places = [a for n, a in enumerate(places) if all(a[0] > b[1] or b[0] > a[1] for b in places[:n])]
    return [(*place, int(rng.choice(len(mix), p=mix / mix.sum()))) for place in places]


def vote(rng: np.random.Generator, kind: str, truth: list, habits: Habits, n_classes: int) -> list:
    marks = [
        (*random_place(rng, kind), int(rng.integers(n_classes))) for _ in range(rng.poisson(habits.strays))
    ]
    for *place, name in truth:
        loose = rng.random() < habits.loose
        if kind == "spans":
            side = int(rng.integers(2))
            place[side] += loose * (12 * side - 6)
        else:
            sides = np.tile(np.subtract(place[2:], place[:2]), 2)
            place += sides * rng.normal(0, 0.15 if loose else 0.04, 4)
        if n_classes > 1 and rng.random() < habits.wrong_class:
            name = (name + int(rng.integers(1, n_classes))) % n_classes
        if rng.random() >= habits.miss:
            marks.append((*place, name))
    return marks


def project(
    rng: np.random.Generator,
    kind: str,
    *,
    habits: Habits = Habits(),
    n_tasks: int = 400,
    n_workers: int = 6,
    n_votes: int = 3,
    regions: float = 2.0,
    mixes: tuple = ((1, 1, 1),),
    hard: float = 0.0,
    empty: float = 0.0,
    followers: int = 0,
    source: Habits = Habits(0.25, 0.4, 0.15, 0.15),
    follow: float = 0.8,
    more_if: str = "",
) -> Project:
    """Each row of `mixes` is a team's mean count of each class, scaled so that all teams average `regions`.

    A share `empty` of the tasks has no region, besides those that have none by chance.
    `followers` accept a pre-annotation on a share `follow` of their tasks. With `more_if`, only the tasks
    that are "positive" by the first vote, "hard", "checked" at random or "disputed" get all `n_votes`.
    """
    mixes = np.array(mixes) * regions / np.sum(mixes, axis=1).mean()
    draw = partial(vote, rng, kind, n_classes=mixes.shape[1])
    rows, truths, is_hard = [], [], rng.random(n_tasks) < hard
    for task in range(n_tasks):
        team = task * len(mixes) // n_tasks
        mean = 0 if task % 10 < 10 * empty else mixes[team].sum()
        truths.append(random_truth(rng, kind, rng.poisson(mean), mixes[team]))
        suggested = draw(truths[-1], source)
        for worker in rng.permutation(n_workers)[:n_votes]:
            accepts = worker < followers and rng.random() < follow
            label = suggested if accepts else draw(truths[-1], HARD if is_hard[task] else habits)
            rows.append((task, team * n_workers + worker, label))
    frame = pd.DataFrame(rows, columns=["task", "worker", "label"])
    if more_if:
        frame = dealt(frame, kind, more_if, n_votes, rng, pd.Series(is_hard))
    return encode(frame, kind=kind), pd.Series(truths)


def dealt(
    frame: pd.DataFrame,
    kind: str,
    more_if: str,
    n_votes: int,
    rng: np.random.Generator,
    hard: pd.Series | None = None,
) -> pd.DataFrame:
    labels = frame.groupby("task")["label"].agg(list)
    if more_if == "disputed":
        similarity = cp.kinds.kind_named(kind).similarity
        return more_votes_if(frame, labels.map(lambda own: similarity(own[0], own[:2][-1]) < 1), n_votes, 2)
    counts = labels.map(lambda own: len(own[0]))
    chosen = {
        "positive": counts > 0,
        "crowded": counts > counts.median(),
        "sparse": counts <= counts.quantile(0.3),
        "checked": pd.Series(rng.random(len(counts)) < 0.1, counts.index),
        "hard": hard,
    }
    return more_votes_if(frame, chosen[more_if], n_votes)


PROJECTS: dict[str, Callable[..., Project]] = {
    "three votes": project,
    "a second look at positives": partial(project, regions=0.2, more_if="positive", n_tasks=1000),
    "a second look at empty tasks": partial(project, regions=1, more_if="sparse"),
    "a second opinion on hard tasks": partial(
        project, habits=Habits(0.03, 0.03, 0.02, 0.02), hard=0.1, more_if="hard", n_votes=2, n_tasks=1000
    ),
    "tie-breaks": partial(project, more_if="disputed"),
    "spot checks": partial(project, more_if="checked", n_votes=2, n_tasks=1000),
    "two teams with their own mix": partial(project, mixes=((16, 4), (1, 4)), n_workers=3),
    "ten topic teams": partial(project, mixes=np.eye(10) * 90 + 1, n_workers=3, n_votes=2),
    "three of six follow a model": partial(project, followers=3, n_votes=6),
    "two of five follow a model": partial(project, followers=2, n_workers=5, n_votes=5),
    "everybody starts from a model": partial(project, followers=6, follow=0.5),
    "two votes, a stray in each": partial(project, habits=Habits(0.02, 1, 0.02, 0.02), n_votes=2, regions=3),
    "two votes, strays on empty tasks too": partial(
        project, habits=Habits(0.02, 1, 0.02, 0.02), n_votes=2, regions=6, empty=0.5
    ),
    "two votes, many misses": partial(project, habits=Habits(0.35, 0.05), n_votes=2),
    "30 voters": partial(project, habits=Habits(0.2, 3), n_tasks=30, n_workers=30, n_votes=30),
    "300 voters": partial(project, habits=Habits(0.2, 3), n_tasks=3, n_workers=300, n_votes=300, regions=4),
}


def scores(votes: Votes, truth: pd.Series) -> dict[str, float]:
    """Percentages. A task is right if its regions and the true ones pair off with none left over."""
    kind, result, plain = votes.kind, cp.aggregate(votes), majority(votes)
    truth = truth[truth.index.isin(votes.tasks)]
    rows, tasks = result.regions[result.regions["task"].isin(truth.index)], result.tasks.loc[truth.index]
    found = [kind.count_matches([row[1:-2]], truth[row.task]) for row in rows.itertuples(index=False)]
    right, plain_right = (
        np.array([kind.similarity(labels[task], true) == 1 for task, true in truth.items()])
        for labels in (result.labels, plain)
    )
    accepted = (tasks["action"] == "accept").to_numpy()
    shares = {
        "F1": pooled_f1(result.labels, truth, kind),
        "majority F1": pooled_f1(plain, truth, kind),
        "precision": np.mean(found),
        "region conf.": rows["confidence"].mean(),
        "tasks right": right.mean(),
        "by majority": plain_right.mean(),
        "task conf.": tasks["confidence"].mean(),
        "accepted": accepted.mean(),
        "of them right": right[accepted].mean() if accepted.any() else np.nan,
        "flagged": flagged(result),
    }
    return {name: 100 * share for name, share in shares.items()}


def dealt_public(votes: Votes, seed: int = 0) -> dict[str, Votes]:
    """A real set, with votes dropped by the first answer, or with a login for each batch."""
    frame, rng = votes.to_frame().sample(frac=1, random_state=seed), np.random.default_rng(seed)
    frames = {
        "all votes": frame,
        "three votes": frame.groupby("task").head(3),
        "two votes": frame.groupby("task").head(2),
        "a second look at crowded tasks": dealt(frame, votes.kind, "crowded", 3, rng),
        "a second look at sparse tasks": dealt(frame, votes.kind, "sparse", 3, rng),
        "tie-breaks": dealt(frame, votes.kind, "disputed", 3, rng),
        "spot checks": dealt(frame, votes.kind, "checked", 2, rng),
        "a login per batch": login_per_batch(frame, 20),
    }
    return {name: replace(encode(each, kind=votes.kind), texts=votes.texts) for name, each in frames.items()}


def simulated(kind: str, n_seeds: int = 3) -> pd.DataFrame:
    runs = {
        name: [scores(*make(np.random.default_rng(seed), kind)) for seed in range(n_seeds)]
        for name, make in PROJECTS.items()
    }
    return pd.DataFrame({name: pd.DataFrame(rows).mean() for name, rows in runs.items()}).T


def public(folder: Path, name: str) -> pd.DataFrame:
    votes, truth = read_public(folder, name)
    return pd.DataFrame({way: scores(each, truth) for way, each in dealt_public(votes).items()}).T


def main() -> None:
    if not (folder := os.environ.get("CROWDPLUG_DATA")):
        sys.exit("Set CROWDPLUG_DATA to a folder with the ner and boxes sets.")
    for name in "ner", "boxes":
        print(f"{name}\n{public(Path(folder), name).round(1).to_string()}\n", flush=True)
    for kind in "spans", "boxes":
        print(f"Simulated {kind}\n{simulated(kind).round(1).to_string()}\n", flush=True)


if __name__ == "__main__":
    main()
