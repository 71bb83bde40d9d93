"""Whether an audit keeps its promises on real votes: python -m benchmarks.audit"""

import numpy as np
import pandas as pd
import scipy

import crowdplug as cp

from .timing import THIRTEEN_SETS

DRAWS, SIZE = 200, 200


def wilson_width(right: pd.Series) -> float:
    low, high = scipy.stats.binomtest(int(right.sum()), len(right)).proportion_ci(0.9, "wilson")
    return high - low


def draws(name: str, target: float) -> pd.DataFrame:
    """Only the tasks with a published truth take part. The audit's answers are that truth."""
    frame, truth = cp.datasets.load(name)
    result = cp.aggregate(frame[frame["task"].isin(truth.index)], target_accuracy=target)
    right = result.labels == truth[result.labels.index]
    by_votes = right[result.tasks["action"] == "accept"]
    size = min(SIZE, len(right) // 2)
    rows = []
    for seed in range(DRAWS):
        sample = result.audit_sample(size, random_state=seed)
        audit = result.audit(truth[sample])
        rows.append(
            {
                "accuracy": right.mean(),
                "covers": audit.low <= right.mean() <= audit.high,
                "width": audit.high - audit.low,
                "Wilson's": wilson_width(right[sample]),
                "promise kept": right[audit.accepted].mean() >= target,
                "accepted": len(audit.accepted) / len(right),
                "of which unchecked": len(audit.accepted.difference(sample)) / len(right),
                "accepted by the votes": len(by_votes) / len(right),
                "and right": by_votes.mean() if len(by_votes) else np.nan,
            }
        )
    return pd.DataFrame(rows)


def main() -> None:
    for target in 0.95, 0.9:
        table = 100 * pd.DataFrame({name: draws(name, target).mean() for name in THIRTEEN_SETS}).T
        table.loc["mean"] = table.mean()
        print(f"For {target:.0%} right:\n{table.round(1).to_string()}\n")


if __name__ == "__main__":
    main()
