"""Watch crowdplug work without a project of your own.

Starts a throw-away Label Studio on this machine, fills a project with a simulated crowd, syncs it, and keeps
syncing while you look round. Needs uv (pip install uv). Nothing is kept when you stop it with Ctrl-C.

    python examples/try_label_studio.py
"""

import argparse
import itertools
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from crowdplug.labelstudio import Project
from crowdplug.labelstudio.sandbox import crowd_tasks, sandbox

CONFIG = Path(__file__).with_name("reviews.xml").read_text()
PRODUCTS = [
    "kettle",
    "desk lamp",
    "rucksack",
    "toaster",
    "bike lock",
    "umbrella",
    "radio",
    "tent",
    "fan",
    "clock",
]
REMARKS = {
    "Positive": [
        "The {} is the best thing I bought all year.",
        "I doubted the {} at first, but it has won me over.",
        "Two years on, the {} still works like new.",
        "I can't find a single fault with this {}.",
    ],
    "Neutral": [
        "The {} arrived on Tuesday in a brown box.",
        "It is a {}. It does what the label says.",
        "Some things about the {} are good and some are not.",
        "I have not unpacked the {} yet.",
    ],
    "Negative": [
        "The {} broke within a week.",
        "Wonderful: another {} to take back to the shop.",
        "I wanted to like the {}, but it is going back.",
        "The {} looks nothing like the picture.",
    ],
}
# How often each simulated annotator gives the true answer. Gus guesses, and quickly.
ACCURACY = {"ada": 0.95, "ben": 0.9, "cleo": 0.85, "dev": 0.8, "eve": 0.75, "gus": 1 / 3}
OVERLAP = 4


def simulated_reviews(seed=0):
    """Votes (task, worker, label, seconds), and the texts and the truth by task."""
    rng = np.random.default_rng(seed)
    reviews = [
        (remark.format(product), label)
        for label in REMARKS
        for remark, product in itertools.product(REMARKS[label], PRODUCTS)
    ]
    texts, truth = zip(*(reviews[index] for index in rng.permutation(len(reviews))), strict=True)
    rows = []
    for task, true in enumerate(truth):
        for worker in sorted(rng.choice(list(ACCURACY), OVERLAP, replace=False)):
            wrong = [label for label in REMARKS if label != true]
            label = true if rng.random() < ACCURACY[worker] else rng.choice(wrong)
            seconds = rng.lognormal(0.3 if worker == "gus" else 2.2, 0.3)
            rows.append((task, worker, label, round(seconds, 1)))
    votes = pd.DataFrame(rows, columns=["task", "worker", "label", "seconds"])
    return votes, dict(enumerate(texts)), pd.Series(truth)


def fill(server):
    """A new project of simulated reviews. Returns its id."""
    votes, texts, _ = simulated_reviews()
    tasks = crowd_tasks(votes, "sentiment", texts)
    return server.project(CONFIG, tasks, overlap=OVERLAP, title="Reviews (simulated annotators)")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--port", type=int, default=0, help="the server's port; any free one by default")
    port = parser.parse_args().port
    print("Starting Label Studio. The first time, installing it takes a few minutes.", flush=True)
    with suppress(KeyboardInterrupt), sandbox(port) as server:
        project = Project.connect(fill(server), url=server.url, api_key=server.api_key)
        looks = project.watch(review_tab=True, reviewer=server.email, show_scores=True, interval=3)
        print(next(looks))
        print(f"\nLog in at {server.url} as {server.email} with the password {server.password}")
        print(
            "In the review tab, open a task, press +, answer and submit. Stop with Ctrl-C.",
            flush=True,
        )
        for outcome in filter(None, looks):
            print(getattr(outcome, "push", outcome), flush=True)


if __name__ == "__main__":
    main()
