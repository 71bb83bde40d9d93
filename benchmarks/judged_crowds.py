"""Simulated projects with models on every task and people on some."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from crowdplug.kinds import Simulated


class Judged(NamedTuple):
    frame: pd.DataFrame
    truth: pd.Series
    models: list[str]

    @property
    def people(self) -> pd.DataFrame:
        return self.frame[~self.frame["worker"].isin(self.models)]

    @property
    def unseen(self) -> pd.Index:
        """The tasks that no person answered."""
        return self.truth.index.difference(self.people["task"])


def judged_classes(
    seed: int,
    n_tasks: int = 1500,
    shares: tuple[float, ...] = (1, 1, 1),
    people: float = 0.8,
    per_task: int = 3,
    n_models: int = 5,
    models: float = 0.75,
    shared: float = 0.6,
    sample: str = "random",
    seen: float = 0.2,
    shifted: bool = False,
    hard: float = 0.0,
) -> Judged:
    """`people` and `models` are accuracies.

    A model copies an answer common to all models with the chance `shared`. With `shifted`, models err
    towards the next class. On the `hard` share of the tasks everybody errs twice as often as on average.
    """
    rng, size = np.random.default_rng(seed), len(shares)
    truth = rng.choice(size, n_tasks, p=np.divide(shares, sum(shares)))
    slips = np.where(rng.random(n_tasks) < hard, 2, (1 - 2 * hard) / (1 - hard))

    def answers(accuracy: float, shift: bool = False) -> np.ndarray:
        wrong = truth + (1 if shift else rng.integers(1, size, n_tasks))
        return np.where(rng.random(n_tasks) < (1 - accuracy) * slips, wrong % size, truth)

    common = answers(models, shifted)
    by_models = np.array(
        [np.where(rng.random(n_tasks) < shared, common, answers(models, shifted)) for _ in range(n_models)]
    )
    by_people = np.array([answers(people + gap) for gap in np.linspace(-0.05, 0.05, 6)])
    turn = rng.random(by_people.shape).argsort(axis=0)
    split = (by_models != by_models[0]).any(axis=0)
    weight = {"split": 1 + 9 * split, "agreed": 10 - 9 * split, "class": 1 + 9 * (by_models[0] == 0)}
    chance = weight.get(sample, np.ones(n_tasks))
    chosen = rng.random(n_tasks) < seen * chance / chance.mean()
    asked = chosen & (turn < per_task)
    if sample == "second look":
        asked &= (turn == 0) | ((by_people * (turn == 0)).sum(axis=0) != by_models[0])
    judging = np.broadcast_to(~chosen if sample == "apart" else True, by_models.shape)
    names = [f"model {number}" for number in range(n_models)]
    frames = [
        pd.DataFrame({"task": np.flatnonzero(mask), "worker": name, "label": labels[mask]})
        for name, labels, mask in zip(
            [*names, *"abcdef"], [*by_models, *by_people], [*judging, *asked], strict=True
        )
    ]
    return Judged(pd.concat(frames, ignore_index=True), pd.Series(truth), names)


def judged_ratings(seed: int, n_tasks: int = 1500, harshness: float = 0.7) -> Judged:
    """Stars from 1 to 5 for a quality between the steps. Four models are harsh, and err together."""
    rng = np.random.default_rng(seed)
    quality, names = rng.normal(3.4, 1.1, n_tasks), [f"model {number}" for number in range(4)]
    common = quality - harshness + rng.normal(0, 0.4, n_tasks)
    seen = {name: common + rng.normal(0, 0.3, n_tasks) for name in names}
    seen |= {name: (quality + rng.normal(0, 0.5, n_tasks))[: n_tasks // 5] for name in "abc"}

    def stars(values: np.ndarray) -> np.ndarray:
        return np.clip(values.round(), 1, 5).astype(int)

    rows = [(task, name, label) for name, own in seen.items() for task, label in enumerate(stars(own))]
    return Judged(pd.DataFrame(rows, columns=["task", "worker", "label"]), pd.Series(stars(quality)), names)


def judged_numbers(seed: int, noise: float = 0.5, shared: float = 0.7, n_tasks: int = 1000) -> Judged:
    """People have a noise of 1. Four models share an offset, a flattened scale and an error of `shared`."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(10, 3, n_tasks)
    common = 5 + 0.7 * (truth + rng.normal(0, shared, n_tasks))
    names = [f"model {number}" for number in range(4)]
    answers = {name: common + rng.normal(0, noise, n_tasks) for name in names}
    answers |= {name: (truth + rng.normal(0, 1, n_tasks))[: n_tasks // 5] for name in "ab"}
    rows = [(task, name, label) for name, own in answers.items() for task, label in enumerate(own)]
    return Judged(pd.DataFrame(rows, columns=["task", "worker", "label"]), pd.Series(truth), names)


def judged_structures(
    kind: Simulated, seed: int, models: float = 0.75, copies: bool = True, n_tasks: int = 300
) -> Judged:
    """Three people get a part right 85% of the time, on a third of the tasks. There are four models."""
    rng, names = np.random.default_rng(seed), [f"model {number}" for number in range(4)]
    truth, rows = [kind.random_answer(rng) for _ in range(n_tasks)], []
    for task, answer in enumerate(truth):
        common = kind.random_vote(answer, models, rng)
        rows += [(task, name, common if copies else kind.random_vote(answer, models, rng)) for name in names]
        rows += [(task, name, kind.random_vote(answer, 0.85, rng)) for name in "abc" if task % 3 == 0]
    frame = pd.DataFrame(
        [(*row[:2], kind.as_label(row[2])) for row in rows], None, ["task", "worker", "label"]
    )
    return Judged(frame, pd.Series(np.fromiter(truth, dtype=object)), names)
