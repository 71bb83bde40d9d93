"""What spending votes where they count saves, replayed on real votes: python -m benchmarks.spending"""

import numpy as np
import pandas as pd

import crowdplug as cp

from .timing import accuracy

ORDERS = {"d_possent": 10, "bird": 60, "web": 10, "zc_all": 10, "sp": 10, "cf": 30}
"""How often each set is replayed. A small one varies more."""
FIRST, MOST = 1, 9
ROUND = 0.1
"""The votes a task that are dealt out between two fits."""
STOPS = (2.6, 3.0, 3.5)


def replay(name: str, order: int) -> dict[str, float]:
    """Each task's votes come in a random order. A task that has run out of them is passed over."""
    frame, truth = cp.datasets.load(name)
    frame = frame.drop_duplicates(["task", "worker"]).sample(frac=1, random_state=order)
    turn, available = frame.groupby("task").cumcount(), frame.groupby("task").size().clip(upper=MOST)
    found = {
        "5, majority vote": accuracy(cp.aggregate(frame[turn < 5], "majority_vote").labels, truth),
        "5, auto": accuracy(cp.aggregate(frame[turn < 5]).labels, truth),
        "3, auto": accuracy(cp.aggregate(frame[turn < 3]).labels, truth),
    }
    given = available.clip(upper=FIRST)
    result = cp.aggregate(frame[turn < FIRST])
    for stop in STOPS:
        while (left := int(stop * len(given)) - given.sum()) > 0:
            best = result.next_votes(len(given))
            best = best[(given < available)[best]]
            given[best[: min(left, int(np.ceil(ROUND * len(given))))]] += 1
            result = cp.aggregate(frame[turn < frame["task"].map(given)])
        found[f"{stop}, next_votes"] = accuracy(result.labels, truth)
    return found


def main() -> None:
    means = {
        name: pd.DataFrame([replay(name, order) for order in range(n)]).mean() for name, n in ORDERS.items()
    }
    table = pd.DataFrame(means)
    print(table.assign(mean=table.mean(axis=1)).round(1).to_string())


if __name__ == "__main__":
    main()
