"""What one new annotation costs `--watch`, beside a first sync, on a simulated crowd in a real Label Studio.

python -m benchmarks.watching [--tasks 50000]

The figures are the CPU time of our own process. Filling the server takes several minutes.
"""

import argparse
import statistics

import crowdplug as cp
from crowdplug.labelstudio import Project
from crowdplug.labelstudio.sandbox import Sandbox, choice, crowd_tasks, sandbox

from .timing import cpu_seconds

CLASSES = ["cat", "dog", "rat"]
OPTIONS = "".join(f'<Choice value="{name}"/>' for name in CLASSES)
CONFIG = (
    f'<View><Text name="text" value="$text"/><Choices name="pet" toName="text">{OPTIONS}</Choices></View>'
)
LOOKS = 7
BATCH = 5000


def fill(server: Sandbox, n_tasks: int) -> tuple[int, list[int]]:
    """A project with three votes a task, and some tasks that still lack their third."""
    tasks = crowd_tasks(cp.datasets.simulate(n_tasks, 8, classes=CLASSES, votes_per_task=3)[0], "pet")
    for task in tasks[:LOOKS]:
        task["annotations"].pop()
    id = server.project(CONFIG, overlap=3)
    ids = [
        each
        for start in range(0, n_tasks, BATCH)
        for each in server.add_tasks(id, tasks[start : start + BATCH])
    ]
    return id, ids[:LOOKS]


def measure(server: Sandbox, id: int, waiting: list[int]) -> None:
    project = Project.connect(id, url=server.url, api_key=server.api_key, timeout=1800)
    looks, pushes = project.watch(interval=0, review_tab=True), []

    def look() -> None:
        pushes.append(next(looks).push)

    first, later = cpu_seconds(look), []
    for task in waiting:
        server.annotate(task, "late@example.com", [choice("pet", "cat")])
        later.append(cpu_seconds(look))
    assert all(push.created == 1 for push in pushes[1:])
    usual = statistics.median(later)
    print(f"A first sync of {pushes[0].created:,} predictions: {first:.2f} s.")
    print(f"After one new annotation: {usual:.2f} s ({min(later):.2f} to {max(later):.2f}),", end=" ")
    print(f"{usual / first:.3f} of that.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=50_000)
    with sandbox() as running:
        measure(running, *fill(running, parser.parse_args().tasks))
