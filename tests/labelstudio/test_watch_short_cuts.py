"""A watch looks only at what changed. It must still leave a project as a fresh sync would."""

import random
from datetime import timedelta

import pytest

from crowdplug.labelstudio.client import mirror

from .helpers import NAMES, PETS, email

MV = "majority_vote"


@pytest.fixture(autouse=True)
def no_grace(monkeypatch):
    """A test is so quick that all its tasks would count as just changed, and be listed again."""
    monkeypatch.setattr(mirror, "_LATE", timedelta(0))


def delete_ours(trial):
    trial.server.call("DELETE", f"projects/{trial.id}/model-versions/", {"model_version": "crowdplug"})


class Changes:
    """What people and other processes do to a project between two looks."""

    def __init__(self, trial, seed):
        self.trial, self.server, self.random = trial, trial.server, random.Random(seed)

    def pick(self):
        return self.random.randrange(len(self.trial.tasks)), self.random.choice(list(PETS.values()))

    def annotate(self):
        position, label = self.pick()
        self.trial.annotate(position, self.random.choice(NAMES), label)

    def edit(self):
        position, label = self.pick()
        if rows := self.trial.annotations(position):
            self.trial.edit(position, self.random.randrange(len(rows)), label)

    def delete(self):
        if rows := self.trial.annotations(self.pick()[0]):
            self.server.call("DELETE", f"annotations/{self.random.choice(rows)['id']}/")

    def reopen(self):
        position, _ = self.pick()
        overlap = max(len({row["completed_by"] for row in self.trial.annotations(position)}) + 1, 3)
        self.server.call(
            "PATCH", f"tasks/{self.trial.tasks[position]}/", {"overlap": overlap, "is_labeled": False}
        )

    def push(self):
        position, _ = self.pick()
        task = self.trial.tasks[position]
        decided = [{"gold": {task: list(PETS.values())[position % 3]}}, {"exclude": email("ada")}]
        self.trial.sync(MV, **self.random.choice(decided))

    def delete_ours(self):
        delete_ours(self.trial)


@pytest.mark.filterwarnings("ignore:One account gave all the votes")
@pytest.mark.parametrize("seed", range(2))
def test_after_each_look_a_fresh_sync_has_nothing_to_write(pets, seed):
    trial = pets("ccc", "cdc", "ddr", "rrrd", "dd", "-rr", "rdcd", "cdd")
    changes, looks = Changes(trial, seed), trial.connect().watch(MV, interval=0)
    next(looks)
    steps = ["annotate"] * 4 + ["edit", "delete", "reopen", "push", "delete_ours"] * 2
    changes.random.shuffle(steps)
    while steps:
        between = [steps.pop() for _ in range(min(changes.random.choice([1, 1, 2]), len(steps)))]
        for step in between:
            getattr(changes, step)()
        assert not isinstance(next(looks), Exception), between
        stored = trial.listed()
        trial.sync(MV)
        assert trial.listed() == stored, between


def test_a_look_after_one_annotation_lists_only_that_task_s_predictions(pets, proxy):
    trial = pets("ccc", "cdc", "dd", "rrr")
    looks = trial.connect(url=proxy.url).watch(MV, interval=0)
    next(looks)
    trial.annotate(2, "eve", "dog")
    proxy.seen.clear()
    assert next(looks).push.created == 1
    listed = {each.url.params.get("task") for each in proxy.seen if each.url.path == "/api/predictions/"}
    assert listed == {str(trial.tasks[2])}


def test_gold_that_was_pushed_in_bulk_in_place_of_our_predictions_is_kept(pets):
    trial = pets("ccd", "ccc", "dd")
    looks = trial.connect().watch(MV, interval=0)
    next(looks)
    delete_ours(trial)
    trial.sync(MV, gold={trial.tasks[0]: "rat"})
    trial.annotate(2, "eve", "dog")
    assert next(looks).results["pet"].labels.tolist() == ["rat", "cat", "dog"]
    assert trial.labels() == ["rat", "cat", "dog"]


def test_a_task_that_is_deleted_while_we_write_to_it_stops_nothing(pets, proxy):
    trial = pets("ccc", "dd", "rr")
    looks = trial.connect(url=proxy.url).watch(MV, interval=0)
    next(looks)

    def delete_first(request):
        trial.server.call("DELETE", f"tasks/{trial.tasks[1]}/")
        return request.forward()

    trial.annotate(1, "eve", "dog")
    trial.annotate(2, "eve", "rat")
    proxy.on(lambda request: request.is_import, delete_first)
    assert next(looks).push.created == 1
    assert trial.labels() == ["cat", None, "rat"]


def test_a_second_watch_follows_its_own_options(pets):
    trial = pets("ccc", "dd")
    trial.annotate(1, "ada", "dog")  # this fills the last place, and closes nothing
    project, gold = trial.connect(), {trial.tasks[1]: "dog"}
    assert next(project.watch(MV, gold=gold)).push.created == 1
    assert next(project.watch(MV, gold=gold, release=True)).push.created == 1
