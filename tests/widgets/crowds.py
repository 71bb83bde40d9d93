"""Simulated crowds of every kind of answer."""

import numpy as np
import pandas as pd

import crowdplug as cp
from crowdplug.datasets.regions import simulate_boxes, simulate_spans

HOSTILE = "<img src=x onerror=window.pwned=1></script>"
TOPICS = ["price", "delivery", "quality", "support"]
PATHS = [("Home", "Kitchen"), ("Home", "Garden"), ("Toys",), ("Toys", "Puzzles")]


def classes(n_tasks=150, n_workers=12):
    options = {"classes": ["negative", "neutral", "positive"], "spammers": 0.2, "accuracy": (0.55, 0.9)}
    return cp.datasets.simulate(n_tasks, n_workers, **options)[0]


def crowd(kind, n_tasks=40):
    """A frame, and the options that Explorer needs for it."""
    if kind in ("spans", "boxes"):
        made = (simulate_spans if kind == "spans" else simulate_boxes)(n_tasks, 6)
        return made.frame, {"kind": kind, **({"texts": made.texts} if kind == "spans" else {})}
    frame = cp.datasets.simulate(n_tasks, 6, classes=4, accuracy=(0.5, 0.85))[0]
    names = {
        "classes": TOPICS,
        "ordinal": [1, 2, 3, 4],
        "sets": [set(), {"price"}, {"price", "delivery"}, {"quality", "support"}],
        "paths": PATHS,
    }.get(kind)
    if names is None:
        return cp.datasets.simulate(n_tasks, 6, kind=kind)[0], {"kind": kind}
    labels = pd.Series([names[code] for code in np.asarray(frame["label"])], frame.index)
    return frame.assign(label=labels), {"kind": kind}
