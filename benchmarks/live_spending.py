"""Simulated annotators finish a project under --watch --max-votes: python -m benchmarks.live_spending

Each has a login of their own on a real server, and takes tasks from the labelling stream. The watcher is
killed as soon as it is seen to reopen a task, and started again, several times.
"""

import os
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import httpx
import numpy as np
import pandas as pd

import crowdplug as cp
from crowdplug.labelstudio import Project
from crowdplug.labelstudio.sandbox import Sandbox, choice, sandbox

from .timing import accuracy

N_TASKS, LEAST, MOST, BUDGET = 300, 2, 6, 225
INTERVAL, KILLS = 10, 3
ACCURACY = (0.93, 0.9, 0.87, 0.85, 0.8, 0.75, 0.7)
CLASSES = ("cat", "dog", "rat")
CONFIG = (
    '<View><Text name="text" value="$text"/><Choices name="pet" toName="text">{}</Choices></View>'.format(
        "".join(f'<Choice value="{name}"/>' for name in CLASSES)
    )
)


class Annotator:
    """Somebody with a login of their own. `served` has every task that the stream gave them."""

    def __init__(self, server: Sandbox, project: int) -> None:
        self.project, self.served = project, []
        self.http = httpx.Client(base_url=server.url, timeout=600, trust_env=False)
        self.http.get("/user/signup/")
        login = {"email": f"{secrets.token_hex(4)}@example.com", "password": secrets.token_hex(8)}
        form = login | {"csrfmiddlewaretoken": self.http.cookies["csrftoken"], "how_find_us": "Search engine"}
        assert self.http.post("/user/signup/", data=form).status_code == 302

    def next_task(self) -> dict | None:
        """The task as the stream serves it. We also note the predictions that the table would show."""
        response = self.http.get(f"/api/projects/{self.project}/next/")
        if response.status_code == 404:
            return None
        task = response.raise_for_status().json()
        stored = self.http.get("/api/predictions/", params={"task": task["id"]}).raise_for_status().json()
        self.served.append(task | {"predictions": [*task["predictions"], *stored]})
        return task

    def submit(self, task: dict, label: str) -> None:
        body = {"result": [choice("pet", label)]}
        self.http.post(f"/api/tasks/{task['id']}/annotations/", json=body).raise_for_status()

    @property
    def answers_seen(self) -> int:
        return sum(bool(each["result"]) for task in self.served for each in task["predictions"])


def simulated_answers(n_tasks: int, seed: int) -> tuple[np.ndarray, pd.Series]:
    """What each annotator would say to each task, and the truth."""
    rng = np.random.default_rng(seed)
    truth, shape = rng.integers(3, size=n_tasks), (n_tasks, len(ACCURACY))
    given = (truth[:, None] + (rng.random(shape) > ACCURACY) * rng.integers(1, 3, shape)) % 3
    return np.array(CLASSES)[given], pd.Series(np.array(CLASSES)[truth])


def fixed_overlap(answers: np.ndarray, truth: pd.Series, overlap: int, draws: int = 30) -> float:
    """The mean accuracy of the same answers, dealt out at random."""
    found = []
    for seed in range(draws):
        task, worker = np.nonzero(np.random.default_rng(seed).random(answers.shape).argsort(axis=1) < overlap)
        frame = pd.DataFrame({"task": task, "worker": worker, "label": answers[task, worker]})
        found.append(accuracy(cp.aggregate(frame).labels, truth))
    return float(np.mean(found))


@contextmanager
def watching(server: Sandbox, project: int) -> Iterator[None]:
    options = f"--project {project} --watch --interval {INTERVAL} --max-votes {MOST} --budget {BUDGET}"
    command = [sys.executable, "-m", "crowdplug", "sync", *options.split()]
    environment = os.environ | {"LABEL_STUDIO_URL": server.url, "LABEL_STUDIO_API_KEY": server.api_key}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as run:
        try:
            yield
        finally:
            run.kill()


def main(server: Sandbox) -> None:
    answers, truth = simulated_answers(N_TASKS, seed=0)
    tasks = [{"data": {"text": f"pet {key}", "key": key}} for key in range(N_TASKS)]
    id, rng = server.project(CONFIG, tasks, overlap=LEAST), np.random.default_rng(0)
    team, project = (
        [Annotator(server, id) for _ in ACCURACY],
        Project.connect(id, url=server.url, api_key=server.api_key),
    )

    def somebody_works() -> bool:
        for worker in rng.permutation(len(team)):
            if task := team[worker].next_task():
                team[worker].submit(task, answers[task["data"]["key"], worker])
                return True
        return False

    def spent() -> int:
        return sum(task.overlap - LEAST for task in project.pull().tasks.values())

    def is_unfinished() -> bool:
        time.sleep(INTERVAL)
        would_ask = project.sync(max_votes=MOST, budget=BUDGET, dry_run=True).push.asked
        return bool(would_ask) or any(not task.is_labeled for task in project.pull().tasks.values())

    for _ in range(KILLS):
        with watching(server, id):
            for _ in range(N_TASKS // 2):
                somebody_works()
            before = spent()
            while spent() == before and somebody_works():
                pass
    with watching(server, id):
        while somebody_works() or is_unfinished():
            pass

    result = project.pull().aggregate()["pet"]
    reached, used = accuracy(result.labels.reset_index(drop=True), truth), len(result.votes) / N_TASKS
    fixed = {overlap: fixed_overlap(answers, truth, overlap) for overlap in range(LEAST, len(ACCURACY) + 1)}
    same = float(np.interp(reached, np.maximum.accumulate([*fixed.values()]), [*fixed]))
    print(
        f"{used:.2f} votes a task, {reached:.1f}% right. Spent {spent()} of {BUDGET}, through {KILLS} kills."
    )
    print("Fixed overlaps:", ", ".join(f"{overlap}: {right:.1f}%" for overlap, right in fixed.items()))
    print(f"The same accuracy takes a fixed {same:.2f}, so this is {1 - used / same:.0%} fewer votes.")
    print(f"Answers of ours on the tasks that were served: {sum(each.answers_seen for each in team)}.")


if __name__ == "__main__":
    with sandbox() as running:
        main(running)
