"""How time and memory grow: python -m benchmarks.scale [growth] [auto] [many_classes] [hundred_million]

Linux only, since it reads the kernel's count of peak memory.
"""

import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import crowdplug as cp
from crowdplug.aggregation import Aggregator, registered
from crowdplug.votes import Votes, encode

from .timing import accuracy, cpu_seconds, interleaved

MILLION = 1_000_000
ROUNDS = 3


def growth() -> None:
    """Each method at 1 and at 10 million votes, held to a few rounds. `benchmarks.regions` covers regions."""
    crowds = {
        "classes": [
            encode(cp.datasets.simulate(n // 5, 2000, classes=2)[0]) for n in (MILLION, 10 * MILLION)
        ],
        "numbers": [
            encode(cp.datasets.simulate(n // 5, 2000, kind="numbers")[0], kind="numbers")
            for n in (MILLION, 10 * MILLION)
        ],
    }
    print(f"{'Method':<16}{'ms a round at 10 million':>26}{'grew':>7}{'MB':>9}{'grew':>7}   (limit: 13)")
    for name, method in registered().items():
        if not crowds.keys() & set(method.kinds):
            continue
        brief = {"n_iter": ROUNDS, "tol": 0, "n_restarts": 1}
        estimator = method(**{key: value for key, value in brief.items() if key in method.parameters()})
        sizes = crowds["classes" if "classes" in method.kinds else "numbers"]
        (few, rounds_few), (many, rounds_many) = (_trace(estimator, votes) for votes in sizes)
        short, long = interleaved(
            *(lambda votes=votes, e=estimator: e.solve(votes) for votes in sizes), repeats=3
        )
        short, long = short / rounds_few, long / rounds_many
        print(
            f"{name:<16}{1000 * long:>26,.0f}{long / short:>7.1f}{many / 1e6:>9,.0f}{many / few:>7.1f}",
            flush=True,
        )


def _trace(estimator: Aggregator, votes: Votes) -> tuple[int, int]:
    """Peak bytes, and rounds."""
    rounds = []
    tracemalloc.start()
    estimator.solve(votes, rounds.append)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak, len(rounds) or 1


def auto() -> None:
    for n_votes, n_classes in (10 * MILLION, 5), (MILLION, 100):
        frame, truth = cp.datasets.simulate(n_votes // 5, 2000, classes=n_classes, spammers=0.2)
        tracemalloc.start()
        started = time.perf_counter()
        labels = cp.aggregate(frame).labels
        seconds, peak = time.perf_counter() - started, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        vote = accuracy(cp.aggregate(frame, "majority_vote").labels, truth)
        print(
            f"auto, {n_votes:,} votes, {n_classes} classes, 2,000 workers: {seconds:.0f} s, "
            f"{peak / 1e9:.1f} GB, {accuracy(labels, truth):.1f}% right (majority vote {vote:.1f}%)"
        )


def many_classes() -> None:
    frame, found = cp.datasets.simulate(1000, 10, classes=300, votes_per_task=3)[0], []
    tracemalloc.start()
    seconds = cpu_seconds(lambda: found.append(cp.compare(frame)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"compare, 3,000 votes, 300 classes: {seconds:.1f} CPU s, {peak / 1e9:.2f} GB. {found[0].verdict}")


def hundred_million() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        votes, labels = Path(scratch, "votes.parquet"), Path(scratch, "labels.parquet")
        # A child inherits its parent's peak, so the parent stays small.
        writer = multiprocessing.get_context("spawn").Process(target=_write_votes, args=[votes])
        writer.start()
        writer.join()
        command = [
            sys.executable,
            "-m",
            "crowdplug",
            "aggregate",
            votes,
            "--method",
            "dawid_skene",
            "-o",
            labels,
        ]
        started = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
        seconds = time.perf_counter() - started
        assert status == 0
        written = pq.read_metadata(labels).num_rows
        print(
            f"100 million votes: {seconds:.0f} s, {usage.ru_maxrss * 1024 / 1e9:.1f} GB, {written:,} labels"
        )
        _, status, usage = os.wait4(subprocess.Popen([*command, "--workers", Path(scratch, "w.csv")]).pid, 0)
        assert status == 0
        print(f"With --workers: {usage.ru_maxrss * 1024 / 1e9:.1f} GB")
        labels.unlink()
        for share in 0.1, 0.25, 0.5, 0.75:
            process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
            time.sleep(share * seconds)
            process.send_signal(signal.SIGINT)
            sent = time.perf_counter()
            process.wait()
            wait, wrote = time.perf_counter() - sent, "a file" if labels.exists() else "nothing"
            print(f"Ctrl-C at {share:.0%}: stopped in {wait:.1f} s, wrote {wrote}")


def _write_votes(path: Path) -> None:
    """20 million tasks with five votes each, from 2,000 workers on five classes."""
    frame, _ = cp.datasets.simulate(20 * MILLION, 2000, classes=5)
    pq.write_table(pa.Table.from_pandas(frame), path)


PARTS = {part.__name__: part for part in (hundred_million, growth, auto, many_classes)}

if __name__ == "__main__":
    for chosen in sys.argv[1:] or PARTS:
        PARTS[chosen]()
