"""What the benchmarks share."""

import resource
import statistics
import time
from collections.abc import Callable

import pandas as pd

TEN_SETS = ["d_product", "d_possent", "s_rel", "s_adult", "bird", "web", "ms", "zc_all", "cf", "sp"]
THIRTEEN_SETS = [*TEN_SETS, "face", "dog", "trec"]
Work = Callable[[], object]


def seconds(work: Work) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def cpu_seconds(work: Work) -> float:
    """Those of this process, and of the processes that the work starts and waits for."""

    def used() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    started = used()
    work()
    return used() - started


def interleaved(*works: Work, repeats: int) -> list[float]:
    """The median CPU seconds of each work. They take turns, so that a busy moment hits them alike."""
    times = [[cpu_seconds(work) for work in works] for _ in range(repeats)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def accuracy(labels: pd.Series, truth: pd.Series) -> float:
    return 100 * float((labels.reindex(truth.index) == truth).mean())
