"""Table 6 of Zheng et al. 2017, published beside ours: python -m benchmarks.published [--defaults]

With --defaults, every method's accuracy on the ten class sets at its default parameters.
Exits with 1 if a cell that is not marked "!" is worse than published by more than its tolerance.
"""

import argparse
import sys
import time
from functools import cache
from typing import Any, NamedTuple

import numpy as np

import crowdplug as cp
from crowdplug.aggregation import Fit, built_in, create
from crowdplug.votes import Votes, encode

from .timing import TEN_SETS

CLASS_SETS = ("d_product", "d_possent", "s_rel", "s_adult")


class Row(NamedTuple):
    """A method with the benchmark's settings. `published` is in the order of the sets."""

    title: str
    method: str
    published: tuple[tuple[float, ...], ...]
    tolerance: tuple[float, float] = (0.01, 0.01)
    params: dict[str, Any] | None = None
    duplicates: str = "keep"


# Accuracy and F1 on the two-class sets, accuracy on the others, in percent.
# fmt: off
CLASS_ROWS = [
    Row("MV", "majority_vote", ((89.66, 59.05), (93.31, 92.85), (54.19,), (36.04,)), (0.1, 0.1)),
    Row("ZC", "one_coin", ((92.80, 63.59), (95.10, 94.60), (48.21,), (35.34,)), (0.05, 0.05),
        {"smoothing": 0, "n_iter": 20, "tol": 0}),
    Row("GLAD", "glad", ((92.20, 60.17), (95.20, 94.71), (53.59,), (36.47,)), (0.2, 0.3),
        {"prior_strength": 0}),
    Row("D&S", "dawid_skene", ((93.66, 71.59), (96.00, 95.66), (61.30,), (36.05,)),
        params={"smoothing": 0, "n_iter": 20, "tol": 0}),
    Row("Minimax", "mmce", ((84.09, 55.26), (95.80, 95.43), (57.59,), (36.03,)), (0.2, 0.3),
        {"prior_skill": 0}, "last"),
    Row("BCC", "bcc", ((93.78, 70.10), (96.00, 95.66), (60.72,), (36.34,)), (0.2, 0.3)),
    Row("CBCC", "cbcc", ((93.72, 70.87), (96.00, 95.66), (56.05,), (36.28,)), (0.3, 1.5),
        {"n_communities": 4}),
    Row("LFC", "lfc", ((93.73, 71.48), (96.00, 95.66), (61.64,), (36.29,)),
        params={"prior_right": 0, "prior_wrong": 0, "n_iter": 20, "tol": 0}),
    Row("CATD", "catd", ((92.66, 65.92), (95.50, 95.07), (45.32,), (36.23,)), (0.15, 0.15), {"smoothing": 0}),
    Row("PM", "pm", ((89.81, 59.34), (95.04, 94.53), (59.02,), (36.50,)), (0.15, 0.15)),
    Row("Multi", "multi", ((88.67, 58.32), (95.70, 95.44)), (0.2, 0.3)),
    Row("KOS", "kos", ((89.55, 50.31), (93.80, 93.06)), params={"n_iter": 10, "tol": 0}, duplicates="last"),
    Row("VI-BP", "vi_bp", ((64.64, 37.43), (96.00, 95.66)), params={"even_classes": True}, duplicates="last"),
    Row("VI-MF", "vi_mf", ((83.91, 55.31), (96.00, 95.66)), params={"even_classes": True}, duplicates="last"),
]
# Mean absolute error and root mean square error on n_emotion.
NUMBER_ROWS = [
    Row("Mean", "mean", ((12.02, 17.84),)),
    Row("Median", "median", ((13.53, 21.26),)),
    Row("LFC_N", "lfc_n", ((12.20, 18.97),), params={"marginal": False, "smoothing": 0}),
    Row("PM", "pm_n", ((13.91, 21.96),)),
    Row("CATD", "catd_n", ((16.36, 25.94),), params={"smoothing": 0}),
]
# fmt: on
NOT_REPRODUCED = {("vi_bp", "d_product"), ("kos", "d_possent"), ("catd_n", "n_emotion"), ("cbcc", "s_rel")}
"""The cells that the method, as its paper gives it, does not reproduce."""


class Cell(NamedTuple):
    published: tuple[float, ...]
    ours: tuple[float, ...]
    seconds: float
    holds: bool
    matches: bool


def cells() -> list[tuple[Row, str]]:
    by_class = [(row, name) for row in CLASS_ROWS for name in CLASS_SETS[: len(row.published)]]
    return by_class + [(row, "n_emotion") for row in NUMBER_ROWS]


def measure(row: Row, name: str) -> Cell:
    votes = encoded(name, row.duplicates)
    params = dict(row.params or {})
    if row.method == "bcc":
        params["prior_strength"] = (votes.n_classes - 1) / 0.3  # a count of 1 for each wrong answer
    start = time.process_time()
    fit = create(row.method, **params).solve(votes)
    seconds = time.process_time() - start

    ours, tolerance = score(name, votes, fit), row.tolerance
    if name == "s_adult":
        # The benchmark also scored a guess among 4 classes on each of 1,184 tasks that have no votes.
        ours, tolerance = ((333 * ours[0] + 1184 * 25) / 1517,), (0.5, 0.5)
    published = row.published[0 if name == "n_emotion" else CLASS_SETS.index(name)]
    shortfall = (np.array(published) - np.round(ours, 2)) * (-1 if name == "n_emotion" else 1)
    gaps, allowed = shortfall.round(2), tolerance[: len(ours)]
    return Cell(published, ours, seconds, bool((gaps <= allowed).all()), bool((abs(gaps) <= allowed).all()))


@cache
def encoded(name: str, duplicates: Any = "keep") -> Votes:
    kind = cp.datasets.catalogue().at[name, "kind"]
    return encode(cp.datasets.load(name)[0], kind=kind, duplicates=duplicates)


def score(name: str, votes: Votes, fit: Fit) -> tuple[float, ...]:
    """Tied classes share the credit, which is what the benchmark's random choice gives on average."""
    truth = cp.datasets.load(name)[1]
    truth = truth[truth.index.isin(votes.tasks)]
    tasks = votes.tasks.get_indexer(truth.index)
    if fit.scores is None:
        errors = fit.labels[tasks] - truth.to_numpy()
        return np.abs(errors).mean(), np.sqrt(np.square(errors).mean())
    best = fit.scores[tasks] >= fit.confidence[tasks, None] * (1 - 1e-12)
    chosen, true = (
        best / best.sum(axis=1, keepdims=True),
        np.equal.outer(truth.to_numpy(), votes.classes.to_numpy()),
    )
    accuracy = 100 * chosen[true].mean()
    if votes.n_classes > 2:
        return (accuracy,)
    return accuracy, 200 * chosen[true[:, 1], 1].sum() / (chosen[:, 1].sum() + true[:, 1].sum())


def default_accuracy(method: str, name: str, **params: Any) -> float:
    """Of the labels that a user gets with duplicates="keep". NaN if the method refuses the set."""
    votes, truth = encoded(name), cp.datasets.load(name)[1]
    if create(method).refusal(votes):
        return np.nan
    labels = cp.aggregate(votes, method, **params).labels
    truth = truth[truth.index.isin(labels.index)]
    return 100 * float((labels[truth.index] == truth).mean())


def print_published() -> bool:
    def figures(values: tuple[float, ...]) -> str:
        return "/".join(f"{value:.2f}" for value in values)

    holds, total = True, 0.0
    for rows, names in (CLASS_ROWS, CLASS_SETS), (NUMBER_ROWS, ("n_emotion",)):
        _line("Method", *(title for name in names for title in (f"{name} published", "ours", "ms")))
        _line(*["---"] * (1 + 3 * len(names)))
        for row in rows:
            texts = []
            for name in names[: len(row.published)]:
                cell = measure(row, name)
                excepted = (row.method, name) in NOT_REPRODUCED
                mark = " !" if excepted else " WORSE" * (not cell.holds)
                texts += [figures(cell.published), figures(cell.ours) + mark, f"{1000 * cell.seconds:,.0f}"]
                holds, total = holds and (cell.holds or excepted), total + cell.seconds
            _line(row.title, *texts, *["-"] * (3 * len(names) - len(texts)))
        print()
    verdict = "Every unmarked cell is" if holds else "NOT every unmarked cell is"
    print(f"{verdict} within its tolerance or better. All fits took {total:.1f} s of CPU.")
    return holds


def print_defaults() -> None:
    _line("Method", *TEN_SETS, "mean", "seconds")
    _line(*["---"] * (3 + len(TEN_SETS)))
    for name in TEN_SETS:
        encoded(name)
    for method, declared in built_in().items():
        if "classes" in declared.kinds:
            start = time.process_time()
            found = [default_accuracy(method, name) for name in TEN_SETS]
            texts = [f"{value:.2f}".replace("nan", "-") for value in (*found, np.mean(found))]
            _line(f"`{method}`", *texts, f"{time.process_time() - start:.1f}")


def _line(*texts: str) -> None:
    print("|", " | ".join(texts), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--defaults", action="store_true")
    if parser.parse_args().defaults:
        print_defaults()
    else:
        sys.exit(0 if print_published() else 1)
