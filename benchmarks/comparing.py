"""What following a comparison's advice gives on a little gold: python -m benchmarks.comparing [SET...]

It needs the public sets in CROWDPLUG_DATA. Gold is held out of the fits, so one fit serves every draw.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import crowdplug as cp
from crowdplug.kinds import kind_named
from crowdplug.quality.recommendation import Recommendation

SETS = ["face", "dog", "bird", "ms", "cf", "web", "zc_us"]


def wrong_labels(folder: Path) -> pd.DataFrame:
    """Tasks with truth x methods: 1 for a wrong label."""
    truth = pd.read_csv(folder / "truth.csv", index_col="task")["label"]
    labels = cp.compare(pd.read_csv(folder / "labels.csv")).labels
    return labels.reindex(truth.index).ne(truth, axis="index").astype(float)


def choices(wrong: pd.DataFrame, n_gold: int, draws: int = 500) -> dict[str, float]:
    """In percent of the draws. Gold is drawn with replacement, so the whole set is the population."""
    rng, accuracy, rows = np.random.default_rng(0), 100 * (1 - wrong.mean()), []
    for _ in range(draws):
        errors = dict(zip(wrong, wrong.to_numpy()[rng.integers(len(wrong), size=n_gold)].T, strict=True))
        advised = Recommendation(
            kind_named("classes"), errors, errors["majority_vote"], errors, "auto"
        ).method
        top = min(errors, key=lambda name: errors[name].sum())
        rows.append(
            {
                "leaves the default": 100 * (advised != "auto"),
                "for one under the majority": 100
                * (advised != "auto" and accuracy[advised] < accuracy["majority_vote"]),
                "top score is under it": 100 * (top != "auto" and accuracy[top] < accuracy["majority_vote"]),
                "accuracy": accuracy[advised],
                "of the top score": accuracy[top],
                "of the majority": accuracy["majority_vote"],
            }
        )
    return pd.DataFrame(rows).mean().to_dict()


if __name__ == "__main__":
    tables = {name: wrong_labels(Path(os.environ["CROWDPLUG_DATA"]) / name) for name in sys.argv[1:] or SETS}
    found = {(name, size): choices(wrong, size) for name, wrong in tables.items() for size in (30, 150)}
    print(pd.DataFrame(found).T.round(1).to_string())
