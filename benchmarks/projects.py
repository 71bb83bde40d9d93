"""`auto` on projects as small teams run them: python -m benchmarks.projects [PART...]

Work is dealt out by the answers, the batch or the difficulty, and everybody is honest. Each kind of project
draws all its numbers anew for every seed. Figures are in %.
"""

import json
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

import crowdplug as cp

from .auto import public, seeds, show
from .dealing import flagged, login_per_batch, more_votes_if
from .timing import THIRTEEN_SETS

Sample = tuple[pd.DataFrame, pd.Series]


class Team:
    """Workers, and the answer that each would give on every task."""

    def __init__(self, rng, truth, size=None, accuracy=None):
        self.rng, self.truth, self.size = rng, truth, size or rng.integers(3, 11)
        usual = rng.uniform(0.72, 0.95) if accuracy is None else accuracy
        # In half of the teams, some are better than others.
        self.answers = noisy(
            rng, truth[:, None], usual + rng.uniform(-1, 1, self.size) * rng.choice([0, 0.07])
        )
        self.order = rng.permuted(np.tile(np.arange(self.size), (len(truth), 1)), axis=1)

    def in_turn(self):
        """Tasks x turns: the answers in the order in which workers are asked."""
        return np.take_along_axis(self.answers, self.order, axis=1)

    def asked(self, n_votes) -> Sample:
        task, turn = np.nonzero(np.arange(self.order.shape[1]) < np.resize(n_votes, len(self.truth))[:, None])
        votes = {"task": task, "worker": self.order[task, turn], "label": self.in_turn()[task, turn]}
        return pd.DataFrame(votes), pd.Series(self.truth)


def noisy(rng, truth, accuracy):
    n_classes, shape = max(truth.max() + 1, 2), np.broadcast_shapes(truth.shape, np.shape(accuracy))
    return (truth + (rng.random(shape) > accuracy) * rng.integers(1, n_classes, shape)) % n_classes


def some_truth(rng, n_classes=None, n_tasks=None):
    shares = rng.uniform(0.15, 1) ** np.arange(n_classes or rng.integers(2, 6)) + 0.02
    return rng.choice(len(shares), n_tasks or rng.choice([300, 1000, 3000]), p=shares / shares.sum())


def second_look(rng, by_seniors=False):
    """One vote a task, and more where it was not for the commonest class."""
    extra = rng.integers(1, 4)
    team = Team(rng, some_truth(rng, rng.choice([2, 2, 3])), extra + rng.integers(2, 7))
    if by_seniors:
        team.order[:, 0] = rng.integers(extra, team.size, len(team.truth))
        team.order[:, 1 : 1 + extra] = np.arange(extra)
    return team.asked(1 + extra * (team.in_turn()[:, 0] > 0))


def hard_ones_again(rng):
    """One or two votes a task, and more on those that people found hard."""
    truth = some_truth(rng)
    hard = rng.random(len(truth)) < rng.uniform(0.05, 0.3)
    accuracy = np.where(hard, rng.uniform(0.5, 0.7), rng.uniform(0.9, 0.98))[:, None]
    return Team(rng, truth, rng.integers(4, 11), accuracy).asked(
        rng.choice([1, 1, 2]) + rng.integers(1, 3) * hard
    )


def at_random(rng):
    """The same number of votes for every task."""
    return Team(rng, some_truth(rng)).asked(rng.integers(2, 4))


def tie_breaks(rng):
    """Two votes, and a third where they differ."""
    team = Team(rng, some_truth(rng))
    return team.asked(2 + (team.in_turn()[:, 0] != team.in_turn()[:, 1]))


def spot_checks(rng):
    """One vote a task, and a second on some at random."""
    team = Team(rng, some_truth(rng))
    return team.asked(1 + (rng.random(len(team.truth)) < rng.uniform(0.02, 0.3)))


def teams(rng):
    """Each team has a batch in which one class is the commonest."""
    n_teams, n_classes, size = rng.choice([2, 2, 3, 5, 10]), rng.choice([2, 3, 5, 10]), rng.integers(2, 6)
    batch = np.repeat(np.arange(n_teams), rng.choice([50, 200, 1000], n_teams if rng.random() < 0.3 else 1))
    usual = rng.random(len(batch)) < rng.uniform(0.5, 0.97)
    team = Team(rng, np.where(usual, batch % n_classes, rng.integers(n_classes, size=len(batch))), size)
    n_votes = rng.integers(2, size + 1, n_teams if rng.random() < 0.3 else 1)
    n_votes = np.resize(n_votes, n_teams)[batch]
    frame, truth = team.asked(np.where(rng.random(len(batch)) < rng.choice([0, 0, 0.8]), 1, n_votes))
    return frame.assign(worker=frame["worker"] + size * batch[frame["task"]]), truth


def sorted_runs(rng):
    """The data came in a folder for each class, and was handed out in runs."""
    team = Team(rng, np.sort(some_truth(rng, n_tasks=rng.choice([600, 2000]))), rng.choice([5, 10, 30, 60]))
    team.order = team.order[np.arange(len(team.truth)) // rng.choice([20, 50, 100, 200])]
    return team.asked(rng.integers(2, 5))


def one_source(rng):
    """Some workers mostly repeat one source, such as a pre-annotation."""
    followers, others = rng.integers(2, 6), rng.integers(2, 6)
    team = Team(rng, some_truth(rng, n_tasks=rng.choice([200, 1000, 3000])), followers + others)
    source = noisy(rng, team.truth, rng.uniform(0.55, 0.92))
    repeats = rng.random((len(source), followers)) < min(rng.uniform(0.5, 1.05), 1)
    team.answers[:, :followers] = np.where(repeats, source[:, None], team.answers[:, :followers])
    return team.asked(rng.choice([team.size, team.size, 3]))


PROJECTS: dict[str, Callable[[np.random.Generator], Sample]] = {
    "at random": at_random,
    "second look": second_look,
    "second look by seniors": lambda rng: second_look(rng, by_seniors=True),
    "hard ones again": hard_ones_again,
    "tie-breaks": tie_breaks,
    "spot checks": spot_checks,
    "teams": teams,
    "sorted runs": sorted_runs,
    "one source": one_source,
}


def as_paths(sample: Sample) -> Sample:
    """The same project, with its classes as the leaves of a tree."""
    frame, truth = sample

    def path(label):
        return f"branch {label // 2}", f"leaf {label}"

    return frame.assign(label=frame["label"].map(path)), truth.map(path)


def tags(rng, n_votes, competing=False) -> Sample:
    """Tags, with misses and stray ticks. `n_votes(rng, first answers)` says how many votes a task gets."""
    n_tasks, n_tags, n_workers = rng.choice([300, 1000]), rng.integers(3, 13), 6
    present = rng.random((n_tasks, n_tags)) < rng.uniform(0.05, 0.4, n_tags)
    if competing:
        present = rng.integers(n_tags, size=(n_tasks, 1)) == np.arange(n_tags)
    rates = np.where(present, 1 - rng.uniform(0.01, 0.2), rng.uniform(0.005, 0.06))
    ticks = rng.random((n_tasks, n_workers, n_tags)) < rates[:, None]
    task, turn = np.nonzero(np.arange(n_workers) < np.resize(n_votes(rng, ticks[:, 0]), (n_tasks, 1)))

    def as_sets(rows):
        return [frozenset(np.flatnonzero(row).tolist()) for row in rows]

    worker = rng.random((n_tasks, n_workers)).argsort(axis=1)[task, turn]
    votes = pd.DataFrame({"task": task, "worker": worker, "label": as_sets(ticks[task, turn])})
    return votes, pd.Series(as_sets(present))


TAGGED: dict[str, Callable[[np.random.Generator], Sample]] = {
    "two votes": lambda rng: tags(rng, lambda rng, first: 2),
    "three votes": lambda rng: tags(rng, lambda rng, first: 3),
    "spot checks": lambda rng: tags(rng, lambda rng, first: 1 + (rng.random(len(first)) < 0.1)),
    "second look": lambda rng: tags(rng, lambda rng, first: 1 + 2 * first[:, 0]),
    "one tag a task": lambda rng: tags(rng, lambda rng, first: 2, competing=True),
}


def dropped_by_first_answer(rng, frame, truth) -> Sample:
    """Real votes: a task keeps one, and two more only if that was not the commonest answer."""
    frame = frame.drop_duplicates(["task", "worker"]).sample(frac=1, random_state=rng)
    return more_votes_if(frame, frame.groupby("task")["label"].first() != frame["label"].mode()[0], 3), truth


def logins_by_class(rng, frame, truth) -> Sample:
    """Real votes: each batch holds mostly one class, and a worker has another login in each."""
    leading = frame.groupby("task")["label"].first()
    leading.update(truth)
    codes, classes = pd.factorize(leading)
    batch = np.where(rng.random(len(codes)) < 0.7, codes, rng.integers(len(classes), size=len(codes)))
    login = frame["worker"] * len(classes) + pd.Series(batch, leading.index)[frame["task"]].to_numpy()
    return frame.assign(worker=login).drop_duplicates(["task", "worker"], keep="last"), truth


def logins_by_batch(rng, frame, truth) -> Sample:
    """Real votes: a worker has another login in each of some runs of tasks."""
    n_tasks = frame["task"].nunique() // rng.integers(3, 12)
    return login_per_batch(frame, n_tasks).drop_duplicates(["task", "worker"], keep="last"), truth


def beside_majority(samples: Iterable[Sample], **options) -> pd.Series:
    """Mean accuracies, the worst difference, the workers flagged, and the accepted labels of all samples."""
    rows, accepted = [], []
    for frame, truth in samples:
        result = cp.aggregate(frame, **options)
        tasks = result.tasks.loc[truth.index.intersection(result.labels.index)]
        known = truth[tasks.index]
        right, majority = tasks["label"] == known, cp.aggregate(result.votes, "majority_vote").labels
        accepted.append(right.astype(float).where(tasks["action"] == "accept"))
        rows.append([right.mean(), (majority[tasks.index] == known).mean(), flagged(result)])
    table, taken = 100 * pd.DataFrame(rows, columns=["auto", "majority", "flagged"]), pd.concat(accepted)
    figures = {
        "worst": (table["auto"] - table["majority"]).min(),
        "accepted": 100 * taken.notna().mean(),
        "accepted right": 100 * taken.mean() if taken.count() >= 20 else np.nan,
        "accepted wrong": 100 * (taken == 0).mean(),
    }
    return pd.Series({**table.mean(), **figures})


def variations(project: Callable[[np.random.Generator], Sample], count: int) -> Iterable[Sample]:
    return (project(np.random.default_rng(seed)) for seed in seeds(count))


def relations_f1(folder: Path, n_votes: int, seed: int) -> pd.Series:
    """On medical relations (Dumitrache, Aroyo and Welty 2018), whose truth covers two groups of classes."""
    groups = {
        "CAUSES": {"CAUSES", "SYMPTOM", "MANIFESTATION", "SIDE_EFFECT"},
        "TREATS": {"TREATS", "PREVENTS"},
    }
    frame, truth = pd.read_csv(folder / "labels.csv"), pd.read_csv(folder / "truth.csv")
    frame = frame.sample(frac=1, random_state=seed).groupby("task").head(n_votes)
    frame["label"] = frame["label"].map(lambda text: frozenset(json.loads(text)))
    ticks = frame.explode("label").dropna().groupby("task")["label"]
    labels = {
        "auto": cp.aggregate(frame).labels,
        "majority": cp.aggregate(frame, "majority_vote").labels,
        "commonest class": ticks.agg(lambda ticked: {ticked.value_counts().idxmax()}),
    }

    def f1(sets: pd.Series) -> float:
        pairs = zip(truth["task"], truth["relation"], strict=True)
        found = np.array([bool(groups[relation] & sets.get(task, set())) for task, relation in pairs])
        return 200 * (found & truth["present"]).sum() / (found.sum() + truth["present"].sum())

    return pd.Series({name: f1(sets) for name, sets in labels.items()})


def classes() -> None:
    show("Classes", {name: beside_majority(variations(make, 40)) for name, make in PROJECTS.items()})


def paths() -> None:
    rows = {
        name: beside_majority(map(as_paths, variations(make, 10)), kind="paths")
        for name, make in PROJECTS.items()
    }
    show("Paths", rows)


def sets() -> None:
    show("Sets", {name: beside_majority(variations(make, 10)) for name, make in TAGGED.items()})
    if (folder := Path(os.environ.get("CROWDPLUG_DATA", ""), "relations")).is_dir():
        rows = {n: sum(relations_f1(folder, n, seed) for seed in seeds(3)) / 3 for n in (15, 3, 2)}
        show("F1 on relations, by the votes a task", rows)


def real() -> None:
    for deal in dropped_by_first_answer, logins_by_batch, logins_by_class:
        rows = {
            name: beside_majority(variations(lambda rng, d=deal, n=name: d(rng, *public(n)), 3))
            for name in THIRTEEN_SETS
        }
        show(deal.__name__.replace("_", " "), rows, mean=True)


PARTS = {part.__name__: part for part in (classes, paths, sets, real)}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
