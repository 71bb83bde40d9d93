"""Who said what, on the real server."""

import pytest

from crowdplug.labelstudio import read_export
from crowdplug.labelstudio.sandbox import choice

from .helpers import CONFIG, Trial, email, pet_tasks, write_export

MV = "majority_vote"


def test_a_reviewers_edit_is_theirs_and_anybody_elses_is_named(pets):
    trial = pets("ccc", "ccc")
    trial.edit(0, 0, "dog")
    trial.annotate(1, "dev", "rat")  # sent by the administrator's token, in dev's name
    report = trial.connect().sync(MV)
    assert trial.labels() == ["cat", "cat"]
    assert (
        "Changed by 'admin@example.com', but still counted as their authors' votes: 1 annotation"
        in report.summary()
    )

    result = trial.connect().sync(MV, reviewer=trial.server.email).results["pet"]
    assert trial.labels() == ["dog", "cat"]
    assert result.workers["n_votes"][[email("ada"), email("dev"), trial.server.email]].tolist() == [1, 1, 1]


def test_an_edit_does_not_turn_an_imports_flag_into_a_mark(label_studio):
    tasks = pet_tasks("ccc")
    for annotation in tasks[0]["annotations"]:
        annotation["ground_truth"] = True
    trial = Trial(label_studio, tasks)
    trial.sync(MV, review_tab=True)
    trial.edit(0, 0, "dog")
    assert not trial.connect().sync(MV).results["pet"].tasks["gold"].any()
    assert trial.labels() == ["cat"]


def test_rejected_annotations_are_left_out_and_counted(label_studio):
    trial = Trial(label_studio, pet_tasks(""))
    for name, label, action in (
        ("ada", "dog", "rejected"),
        ("ben", "dog", "rejected"),
        ("cleo", "cat", "accepted"),
    ):
        trial.annotate(0, name, label, last_action=action)
    report = trial.connect().sync(MV, release=True)
    assert report.results["pet"].votes.left_out == {"rejected in review": 2}
    assert trial.labels() == ["cat"]


@pytest.mark.parametrize(("verdicts", "label"), [([False], "cat"), ([False, True], "dog")])
def test_an_exports_last_review_counts(tmp_path, verdicts, label):
    reviewed = {
        "result": [choice("pet", "dog")],
        "reviews": [{"id": n, "accepted": v} for n, v in enumerate(verdicts)],
    }
    export = write_export(tmp_path / "export.json", [reviewed, reviewed, [choice("pet", "cat")]])
    assert read_export(export, config=CONFIG).aggregate(MV)["pet"].labels[1] == label


def test_a_copy_votes_only_if_it_was_changed(pets):
    trial = pets("cd", "cd")
    for position, label in enumerate(["dog", "rat"]):
        trial.annotate(position, "cleo", label, parent_annotation=trial.annotations(position)[1]["id"])
    report = trial.connect().sync(MV)
    assert report.results["pet"].tasks["n_votes"].tolist() == [2, 3]
    assert report.results["pet"].votes.left_out == {"copied from another annotation": 1}
    assert trial.labels()[0] is None


def test_votes_keep_the_users_id_their_time_and_the_tasks_data(pets):
    trial = pets("cd")
    votes = trial.connect().pull().encode()["pet"]
    ids = trial.server.users([email("ada"), email("ben")])
    assert dict(zip(votes.worker_names, votes.workers, strict=True)) == {
        name: str(id) for name, id in ids.items()
    }
    assert str(votes.times[0])[:19] == trial.annotations(0)[0]["created_at"][:19]
    assert dict(votes.task_data[0]) == {"text": "pet 0"}


def test_a_model_may_be_named_by_a_generator(pets):
    trial = pets("cd", overlap=2)
    trial.add_model("other", "d")
    trial.sync(MV, with_model=(name for name in ["other"]))
    assert trial.labels() == ["dog"]
