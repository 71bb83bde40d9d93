"""How time and memory grow with ten times the voters, the regions on a task, or the length of an answer.

python -m benchmarks.growth [KIND ...]

The job is a fit, its summary and its report. It fails if any figure grows more than 13 times.
"""

import math
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from crowdplug.widgets.report import report_page

import crowdplug as cp
from crowdplug.kinds import KINDS, Kind, RegionKind
from crowdplug.kinds.pixels import Pixels, Window

MOST = 13
CELL = 600
"""Every kind's first simulated place lies within this of the origin."""
WORDS = [a + b + c for a in "bdklmnprst" for b in "aeiou" for c in "lmnrs"]
Crowd = Callable[[Kind, int], pd.DataFrame]


def voters(kind: Kind, n: int) -> pd.DataFrame:
    return cp.datasets.simulate(5, n, kind=kind, votes_per_task=n)[0]


def moved_mask(place: tuple, x: int, y: int, side: int) -> tuple:
    """On a square image with this side."""
    (left, right, top, bottom), painted = place[0].window, place[0].painted(place[0].window)
    return (Pixels.of_runs(side, side, Window(left + x, right + x, top + y, bottom + y).runs(painted, side)),)


def moved(kind: RegionKind, place: tuple, cell: int, n_cells: int) -> tuple:
    """The place in a cell of its own: of a square grid on an image, and otherwise of a line."""
    columns = math.isqrt(n_cells - 1) + 1
    y, x = (CELL * each for each in divmod(cell, columns))
    if kind == "masks":
        return moved_mask(place, x // 8, y // 8, CELL * columns // 8 + 8)
    if kind == "polygons":
        return (np.add(place[0], (x, y)),)
    if kind == "tracks":
        return (np.add(place[0], (0, x, y, x, y)),)
    shifts = {"x": x, "y": y, "s": CELL * cell, "e": CELL * cell}
    names = (*kind.coordinates, *kind.optional)
    return tuple(value + shifts.get(name[0], 0) for value, name in zip(place, names, strict=False))


def regions(kind: RegionKind, n: int) -> pd.DataFrame:
    """One task with n regions, of which each of five workers finds most."""
    rng = np.random.default_rng(0)
    truth = [kind.read_place(kind.random_place(0, rng)) for _ in range(n)]
    labels = [
        [
            (*moved(kind, kind.random_mark(place, accuracy, rng), cell, n), "abc"[cell % 3])
            for cell, place in enumerate(truth)
            if rng.random() < accuracy
        ]
        for accuracy in (0.75, 0.8, 0.85, 0.9, 0.95)
    ]
    return pd.DataFrame({"task": 0, "worker": range(5), "label": labels})


def words(kind: Kind, n: int) -> pd.DataFrame:
    """Five texts of n words, each written by five workers who get a tenth of them wrong."""
    rng = np.random.default_rng(0)
    rows = [
        (task, worker, " ".join(np.where(rng.random(n) < 0.1, rng.choice(WORDS, n), text)))
        for task, text in enumerate(rng.choice(WORDS, (5, n)))
        for worker in range(5)
    ]
    return pd.DataFrame(rows, columns=["task", "worker", "label"])


def crowds(kind: Kind) -> Iterator[tuple[Crowd, int]]:
    """Each way in which this kind's job grows, with the smaller size."""
    yield voters, 30
    if isinstance(kind, RegionKind):
        yield regions, 100 if kind.dtype is object or kind == "ellipses" else 1000
    if kind == "text":
        yield words, 500


def job(kind: Kind, frame: pd.DataFrame) -> None:
    result = cp.aggregate(frame, kind=kind)
    result.summary()
    report_page(result)


def cost(kind: Kind, frame: pd.DataFrame) -> tuple[float, float]:
    """CPU seconds, and then peak megabytes in a run of their own, since tracing takes time."""
    start = time.process_time()
    job(kind, frame)
    seconds = time.process_time() - start
    tracemalloc.start()
    job(kind, frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def main() -> int:
    worst = 0.0
    print(f"{'kind':10}{'grows in':>22}{'CPU s':>20}{'times':>7}{'MB':>18}{'times':>7}")
    for kind in map(cp.kinds.kind_named, sys.argv[1:] or KINDS):
        job(kind, voters(kind, 3))  # Imports are not part of the job.
        for crowd, n in crowds(kind):
            (s, mb), (more_s, more_mb) = (cost(kind, crowd(kind, size)) for size in (n, 10 * n))
            worst = max(worst, more_s / s, more_mb / mb)
            sizes = f"{n:,} to {10 * n:,} {crowd.__name__}"
            print(
                f"{kind:10}{sizes:>24}{s:9.2f} to {more_s:5.2f}{more_s / s:7.1f}"
                f"{mb:9.1f} to {more_mb:5.1f}{more_mb / mb:7.1f}",
                flush=True,
            )
    return int(worst > MOST)


if __name__ == "__main__":
    sys.exit(main())
