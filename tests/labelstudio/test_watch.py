"""Keeping a project in step as it changes."""

import json
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from crowdplug import InputError
from crowdplug.labelstudio import ServerError, watching
from crowdplug.labelstudio.client import server
from crowdplug.labelstudio.sandbox import sandbox

from .helpers import COMMAND, CONFIG, Trial, pet_tasks
from .proxy import DROP

MV = "majority_vote"


@pytest.fixture
def watched(pets, proxy):
    """A project that has been synced once. `look()` polls, with the proxy's record wiped first."""
    trial = pets("ccc", "ccd", "ddd", "rrrr", "cc")
    looks = trial.connect(url=proxy.url).watch(MV, interval=0)
    assert next(looks).push.created == 4

    def look():
        proxy.seen.clear()
        return next(looks)

    trial.look = look
    return trial


def test_an_idle_poll_makes_two_requests(watched, proxy):
    assert watched.look() is None
    assert len(proxy.seen) == 2


def test_one_new_annotation_pulls_one_task_and_rewrites_one_prediction(watched, proxy):
    pulled = []

    def count(request):
        answer = request.forward()
        pulled.extend(task["id"] for task in answer.json()["tasks"])
        return answer

    proxy.on(lambda request: request.is_page, count, times=99)
    watched.annotate(1, "ada", "dog")
    assert watched.look().push.updated == 1
    assert pulled == [watched.tasks[1]]
    assert len(proxy.writes) == 1
    assert watched.labels()[1] == "dog"
    assert watched.look() is None  # our own change is no news


def test_tasks_that_finish_appear_or_go(watched):
    watched.annotate(4, "eve", "cat")
    watched.tasks += watched.server.add_tasks(watched.id, pet_tasks("ddd"))
    watched.server.call("DELETE", f"tasks/{watched.tasks[0]}/")
    assert watched.look().results.figures()["tasks"] == 5
    assert watched.labels() == [None, "cat", "dog", "rat", "cat", "dog"]
    watched.server.call("DELETE", f"tasks/{watched.tasks[1]}/")
    assert watched.look().results.figures()["tasks"] == 4


def test_bulk_actions_are_noticed(watched):
    chosen = {"selectedItems": {"all": False, "included": watched.tasks[:1]}}
    watched.server.call("POST", "dm/actions/", chosen, id="delete_tasks_annotations", project=watched.id)
    assert watched.look().push.withdrawn == 1
    chosen["selectedItems"]["included"] = watched.tasks[1:2]
    watched.server.call("POST", "dm/actions/", chosen, id="delete_tasks_predictions", project=watched.id)
    assert watched.look().push.created == 1


def test_a_changed_overlap_is_noticed(watched):
    watched.set(maximum_annotations=4)
    assert watched.look().push.withdrawn == 3
    watched.set(maximum_annotations=2)
    assert watched.look().push.created == 4
    watched.set(maximum_annotations=1)
    assert isinstance(watched.look(), InputError)
    watched.set(maximum_annotations=3)
    assert watched.look().push.withdrawn == 1


def test_a_changed_config_is_noticed(watched):
    watched.set(label_config=CONFIG.replace("rat", "mouse"))
    assert watched.look().push.withdrawn == 1
    watched.set(label_config=CONFIG)
    assert watched.look().push.created == 1


def test_a_push_that_failed_is_made_up_for(watched, proxy):
    watched.annotate(4, "eve", "cat")
    proxy.on(lambda request: request.is_import, lambda request: DROP)
    assert isinstance(watched.look(), ServerError)
    assert watched.look().push.created == 1


@pytest.mark.server
def test_a_server_restart_is_outlasted(tmp_path, monkeypatch):
    monkeypatch.setattr(server, "PAUSES", (0.05,))
    with sandbox(folder=tmp_path) as first:
        trial = Trial(first, pet_tasks("ccc", "dd"))
        looks = trial.connect().watch(interval=0)
        next(looks)
    assert "Can't reach" in str(next(looks))
    with sandbox(int(first.url.rpartition(":")[2]), tmp_path):
        assert next(looks) is None
        trial.annotate(1, "eve", "dog")
        assert next(looks).push.created == 1


def test_the_command_says_when_the_server_is_back(pets, proxy, cli, monkeypatch):
    trial, looks = pets("ccc"), iter([True, False, False])

    def pause(seconds):
        proxy.faults.clear()
        if (is_down := next(looks, None)) is None:
            raise KeyboardInterrupt
        proxy.on(lambda request: is_down, lambda request: DROP, times=99)

    monkeypatch.setattr(watching, "time", SimpleNamespace(sleep=pause))
    *_, down, back, _ = cli("sync", "--project", trial.id, "--url", proxy.url, "--watch").splitlines()
    assert "Can't reach" in down
    assert back.endswith(f"{proxy.url} is back.")


def test_the_command_stops_cleanly_on_ctrl_c(pets):
    trial = pets("ccc", "dd")
    args = ["sync", f"--project={trial.id}", "--watch", "--interval", "0.3", "--json"]
    with subprocess.Popen(
        [*COMMAND, *args], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c
    ) as process:
        try:
            assert json.loads(process.stdout.readline())["push"]["created"] == 1
            trial.annotate(1, "eve", "dog")
            assert json.loads(process.stdout.readline())["push"]["created"] == 1
        finally:
            process.send_signal(signal.SIGINT)
        said = process.stderr.read()
    assert process.returncode == 0
    assert said.endswith("Stopped watching.\n")
    assert trial.labels() == ["cat", "dog"]


@pytest.mark.server
def test_the_example_script_fills_and_syncs_a_server_of_its_own():
    script = Path(__file__).parents[2] / "examples" / "try_label_studio.py"
    with subprocess.Popen(
        [sys.executable, script], stdout=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c
    ) as process:
        try:
            said = ""
            while "Log in at" not in said and (line := process.stdout.readline()):
                said += line
        finally:
            process.send_signal(signal.SIGINT)
        process.stdout.read()
    assert "worker 'ben@example.com', who has been getting worse" in said
    assert "Asked for 30 more votes" in said
    assert " of 60 labels were right" in said
    assert "120 created" in said
    assert "Log in at http://127.0.0.1:" in said
    assert process.returncode == 0


def hear_ctrl_c():
    """A test run in the background ignores the signal, and its children would too."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
