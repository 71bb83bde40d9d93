"""`orders` and `dates` beside their plain baselines, on simulated crowds.

python -m benchmarks.orders
"""

import numpy as np
import pandas as pd

import crowdplug as cp
from crowdplug.kinds import kind_named
from crowdplug.kinds.orders import UNSORTED

ORDERS, DATES = kind_named("orders"), kind_named("dates")
MIXED = [0.6, 0.7, 0.8, 0.9, 0.95, 0.98]
Crowd = tuple[pd.DataFrame, pd.Series, dict]


def dealt(truth: pd.Series, vote, n_workers: int, per_task: int, rng: np.random.Generator) -> pd.DataFrame:
    rows = [
        (task, worker, vote(answer, worker))
        for task, answer in truth.items()
        for worker in rng.choice(n_workers, per_task, replace=False)
    ]
    return pd.DataFrame(rows, columns=["task", "worker", "label"])


def order_crowds(n_tasks: int = 400, seed: int = 0) -> dict[str, Crowd]:
    """Each with the options that it is aggregated with."""
    rng = np.random.default_rng(seed)

    def crowd(vote, n_items: int = 5, per_task: int = 3, shown_is_right: float = 0.0) -> Crowd:
        shown = tuple(range(n_items))
        truth = pd.Series(
            [
                shown if rng.random() < shown_is_right else tuple(rng.permutation(shown).tolist())
                for _ in range(n_tasks)
            ]
        )
        return (
            dealt(truth, vote, len(MIXED), per_task, rng),
            truth,
            {"options": dict.fromkeys(truth.index, shown)},
        )

    def mixed(truth: tuple, worker: int) -> tuple:
        return ORDERS.random_vote(truth, MIXED[worker], rng)

    def equal(truth: tuple, worker: int) -> tuple:
        return ORDERS.random_vote(truth, 0.85, rng)

    def idle(truth: tuple, worker: int) -> tuple:
        return tuple(sorted(truth)) if worker < 3 else equal(truth, worker)

    def by_feel(truth: tuple, worker: int) -> tuple:
        return tuple(truth[at] for at in np.argsort(rng.normal(np.arange(len(truth)), len(truth) / 8)))

    def some(truth: tuple, worker: int) -> tuple:
        return equal(tuple(truth[at] for at in np.sort(rng.choice(len(truth), 4, replace=False))), worker)

    def into_buckets(truth: tuple, worker: int) -> tuple:
        names = ["good", "bad", UNSORTED]
        if worker == 5:
            return ORDERS.read([(UNSORTED, item) for _, item in truth])
        moved = [
            (name if rng.random() < MIXED[worker] else names[rng.integers(3)], item) for name, item in truth
        ]
        return ORDERS.read(moved)

    sorted_out = pd.Series(
        [
            ORDERS.read([(["good", "bad", UNSORTED][rng.integers(3)], i) for i in rng.permutation(6)])
            for _ in range(n_tasks)
        ]
    )
    unsorted = dict.fromkeys(sorted_out.index, tuple((UNSORTED, item) for item in range(6)))
    return {
        "unequal workers": crowd(mixed),
        "equal workers": crowd(equal),
        "two votes a task": crowd(mixed, per_task=2),
        "half leave the list untouched": crowd(idle),
        "two items, half untouched": crowd(idle, 2),
        "two items, nobody idle": crowd(equal, 2),
        "the list as shown is mostly right": crowd(equal, shown_is_right=0.8),
        "noisy scores, 8 items": crowd(by_feel, 8),
        "noisy scores, 40 items": crowd(by_feel, 40, 5),
        "the best 3 of 8": crowd(lambda truth, worker: mixed(truth, worker)[:3], 8, 5),
        "any 4 of 8": crowd(some, 8, 5),
        "buckets": (dealt(sorted_out, into_buckets, len(MIXED), 3, rng), sorted_out, {"options": unsorted}),
    }


def date_crowds(n_tasks: int = 400, seed: int = 0) -> dict[str, Crowd]:
    rng = np.random.default_rng(seed)
    truth = pd.Series([DATES.random_answer(rng) for _ in range(n_tasks)])

    def crowd(vote, per_task: int = 3) -> Crowd:
        return dealt(truth, vote, len(MIXED), per_task, rng), truth, {}

    def mixed(date: str, worker: int) -> str:
        return DATES.random_vote(date, MIXED[worker], rng)

    def a_day_late(date: str, worker: int) -> str:
        return date if rng.random() < MIXED[worker] else str(np.datetime64(date) + 1)

    return {
        "unequal workers": crowd(mixed),
        "equal workers": crowd(lambda date, worker: DATES.random_vote(date, 0.8, rng)),
        "two votes a task": crowd(mixed, 2),
        "all make the same slip": crowd(a_day_late),
        "two always give one date": crowd(lambda date, w: mixed(date, w) if w > 1 else "2025-01-01"),
    }


def scores(kind, frame: pd.DataFrame, truth: pd.Series, options: dict) -> dict[str, float]:
    """In percent: each method's similarity to the truth; how often auto is wholly right, and says so."""
    ours, plain = (cp.aggregate(frame, name, kind=kind, **options) for name in ("auto", kind.baseline_method))
    alike = [kind.similarities(each.labels.to_numpy(), truth.to_numpy()) for each in (ours, plain)]
    found = alike[0].mean(), alike[1].mean(), (alike[0] == 1).mean(), ours.fit.confidence.mean()
    return dict(zip(["auto", "plain", "right", "confidence"], 100 * np.array(found), strict=True))


if __name__ == "__main__":
    for kind, crowds in (ORDERS, order_crowds()), (DATES, date_crowds()):
        table = pd.DataFrame({name: scores(kind, *crowd) for name, crowd in crowds.items()}).T
        print(kind, table.round(1).to_string(), sep="\n", end="\n\n")
