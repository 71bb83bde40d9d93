import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import pandas as pd

from .judging import MARGIN, generators, judged, overall

SHOWN = ["kind", "seed", "default", "baseline", "gap", "in", "accepted", "accepted right", "traits"]


def main() -> None:
    parser = argparse.ArgumentParser(description="Draw projects at random, and print the worst results.")
    parser.add_argument(
        "kinds", nargs="*", default=list(generators()), help="By default, every kind in turn."
    )
    parser.add_argument("--projects", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--most-tasks", type=int, default=50_000)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--csv", help="Write a row for each project here.")
    asked = parser.parse_args()
    seeds = range(asked.first_seed, asked.first_seed + asked.projects)
    kinds = [asked.kinds[seed % len(asked.kinds)] for seed in seeds]
    with ProcessPoolExecutor(asked.jobs) as pool:
        table = pd.DataFrame(pool.map(partial(judged, most_tasks=asked.most_tasks), kinds, seeds))
    if asked.csv:
        table.to_csv(asked.csv, index=False)

    fair = table[table["independent"] & (table["accepted"] >= 20)]
    fair = fair.assign(share=fair["accepted right"] / fair["accepted"]).query("share < 0.93")
    worst = {
        "Under the baseline": table[table["gap"] < -100 * MARGIN].sort_values("gap"),
        "Accepted labels under 93% right, with independent errors": fair.sort_values("share"),
        "A false name in an honest team": table[table["false name"] == 1],
    }
    for title, rows in worst.items():
        print(f"\n{title}: {len(rows)}")
        if len(rows):
            print(rows[SHOWN].head(15).round(1).to_string(index=False))
    votes = table["most votes"].clip(upper=3).map({1: "one vote", 2: "two votes", 3: "more votes"})
    parts = {
        name: overall(rows) for name, rows in [*table.groupby("kind"), *table.groupby(votes), ("all", table)]
    }
    print(f"\nIn %\n{pd.DataFrame(parts).T.round(1).to_string()}")


main()
