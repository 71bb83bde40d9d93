"""The rules of a push, against the real server."""

import json
import logging

import pytest

import crowdplug as cp
from crowdplug import InputError
from crowdplug.labelstudio import NeedsMinVotes, Results, WouldUndo
from crowdplug.labelstudio.sandbox import choice, crowd_tasks, sandbox

from .helpers import CONFIG, Trial, email, pet_tasks

MV = "majority_vote"


@pytest.fixture
def own_server(monkeypatch):
    """Each sync lists the organization's members, so a crowd on the shared server slows all later tests."""
    with sandbox() as server:
        monkeypatch.setenv("LABEL_STUDIO_URL", server.url)
        monkeypatch.setenv("LABEL_STUDIO_API_KEY", server.api_key)
        yield server


@pytest.mark.server
def test_a_public_crowd_goes_through_sync(public_set, own_server, cli):
    votes, truth = public_set("d_possent")
    classes = "".join(f'<Choice value="{name}"/>' for name in sorted(set(votes["label"])))
    config = (
        f'<View><Text name="text" value="$text"/><Choices name="pet" toName="text">{classes}</Choices></View>'
    )
    tasks = crowd_tasks(votes, "pet")
    trial = Trial(own_server, tasks, config, overlap=20)
    other = [
        {"task": task, "result": tasks[0]["annotations"][0]["result"], "model_version": "other"}
        for task in trial.tasks[:50]
    ]
    trial.server.call("POST", f"projects/{trial.id}/import/predictions", other)
    others = trial.predictions("other")

    first = json.loads(cli("sync", "--project", trial.id, "--json").splitlines()[0])
    assert first["controls"]["pet"]["workers"] == 85
    right = [
        label == str(truth[task["data"]["key"]]) for label, task in zip(trial.labels(), tasks, strict=True)
    ]
    assert sum(right) / len(right) >= 0.955
    pushed = trial.predictions()
    assert "0 created, 0 updated, 1,000 unchanged, 0 withdrawn" in cli("sync", "--project", trial.id)
    assert trial.predictions() == pushed
    assert len(others) == 50
    assert trial.predictions("other") == others


def test_only_our_predictions_are_written_and_a_second_sync_writes_nothing(pets, proxy):
    trial = pets("ccc", "ddc", "rrr")
    trial.add_model("other", "rrr")
    before = trial.others_work()
    report = trial.connect(url=proxy.url).sync()
    assert trial.labels() == ["cat", "dog", "rat"]
    scores = [trial.predictions()[task]["score"] for task in trial.tasks]
    assert scores == pytest.approx(list(report.results["pet"].tasks["confidence"]), abs=1e-4)
    assert len(proxy.writes) == 1
    assert trial.connect(url=proxy.url).sync().push.unchanged == 3
    assert len(proxy.writes) == 1
    assert trial.others_work() == before


def test_the_model_version_is_the_same_for_every_method(pets):
    trial = pets("ccd", "ddd")
    trial.sync(MV)
    ids = {task: row["id"] for task, row in trial.predictions().items()}
    trial.sync("mace")
    assert {task: row["id"] for task, row in trial.predictions().items()} == ids
    trial.sync(model_version="second opinion")
    assert trial.labels("second opinion") == trial.labels() == ["cat", "dog"]


def test_a_parameter_may_be_called_method(pets, cli):
    trial = pets("ccd", "ddd")
    said = cli("sync", "--project", trial.id, "--method", "mace", "--set", "method=em", "--verbose")
    assert "The method mace aggregated" in said


def test_another_models_name_is_refused(pets):
    trial = pets("ccc")
    trial.add_model("other", "r")
    with pytest.raises(InputError, match="did not write"):
        trial.sync(model_version="other")
    assert trial.labels("other") == ["rat"]


def test_a_dry_run_writes_nothing(pets, proxy, cli):
    trial = pets("ccd", "dd")
    said = cli(
        "sync", "--project", trial.id, "--url", proxy.url, "--dry-run", "--review-tab", "--show-scores"
    )
    assert "1 created" in said
    assert "nothing was written" in said
    assert proxy.writes == []


def test_unfinished_tasks_are_held_back_even_with_gold(pets):
    trial = pets("ccc", "cc", "", "cd", "cc", "cc")
    trial.mark_gold(3, 1)
    trial.annotate(4, "ada", "cat")  # three annotations, but two people
    trial.annotate(5, "eve", "cat", was_cancelled=True)
    report = trial.sync()
    assert trial.labels() == ["cat", None, None, None, None, None]
    assert f"Held back: 4 tasks unfinished ({trial.tasks[1]}, {trial.tasks[2]}, " in report.summary()


def test_at_overlap_one_the_push_asks_for_min_votes(pets, cli):
    trial = pets("ccc", "ddd", "c", overlap=1)
    with pytest.raises(NeedsMinVotes):
        trial.sync()
    said = cli("sync", "--project", trial.id, status=1)
    assert "1 task with 1, 2 tasks with 3" in said
    assert "--min-votes N" in said
    assert trial.predictions() == {}
    cli("sync", "--project", trial.id, "--min-votes", 3)
    assert trial.labels() == ["cat", "dog", None]


def test_min_votes_never_lowers_the_overlap(pets):
    trial = pets("cc", "ccc", "cccc")
    trial.sync(min_votes=2)
    assert trial.labels() == [None, "cat", "cat"]
    trial.sync(min_votes=4)
    assert trial.labels() == [None, None, "cat"]


def test_a_task_that_no_longer_qualifies_loses_our_prediction(pets):
    trial = pets("ccc", "ddd", "rrrr")
    trial.add_model("other", "ccc")
    project = trial.connect()
    project.sync()
    trial.server.call("DELETE", f"annotations/{trial.annotations(0)[0]['id']}/")
    assert project.sync().push.withdrawn == 1
    assert trial.labels() == [None, "dog", "rat"]
    trial.set(maximum_annotations=4)
    project.sync()
    assert trial.labels() == [None, None, "rat"]
    assert trial.labels("other") == ["cat"] * 3


def test_predictions_go_when_every_annotation_has(pets):
    trial = pets("ccc")
    trial.sync()
    for row in trial.annotations(0):
        trial.server.call("DELETE", f"annotations/{row['id']}/")
    assert trial.sync().withdrawn == 1
    assert trial.predictions() == {}


def test_our_echo_votes_only_as_gold_or_when_changed(pets):
    trial = pets("ccd", "ccd", "ccd")
    trial.sync(MV)
    results = [trial.predictions()[task]["result"][0] for task in trial.tasks]
    trial.annotate(0, "eve", results[0])
    trial.annotate(1, "eve", results[1] | {"value": {"choices": ["rat"]}})
    trial.annotate(2, "eve", results[2])
    trial.mark_gold(2, 3)
    consensus = trial.connect().pull().aggregate(MV)["pet"]
    assert list(consensus.tasks["n_votes"]) == [3, 4, 4]
    assert list(consensus.tasks["gold"]) == [False, False, True]
    assert consensus.votes.left_out == {"accepted from our own prediction": 1}


def test_an_echo_does_not_finish_a_task(pets):
    trial = pets("ccc")
    trial.sync()
    trial.annotate(0, "eve", *trial.predictions()[trial.tasks[0]]["result"])
    trial.server.call("DELETE", f"annotations/{trial.annotations(0)[0]['id']}/")
    assert trial.sync().withdrawn == 1


def test_predictions_turned_into_annotations_do_not_vote(label_studio):
    config = CONFIG.replace('name="pet"', 'name="pet" choice="multiple"')
    tasks = pet_tasks("ccc", "ccc")
    for annotation in tasks[1]["annotations"]:
        annotation["result"] = []
    trial = Trial(label_studio, tasks, config)
    trial.sync()
    assert trial.predictions()[trial.tasks[1]]["result"] == []
    chosen = {"selectedItems": {"all": True, "excluded": []}, "model_version": "crowdplug"}
    label_studio.call("POST", "dm/actions/", chosen, id="predictions_to_annotations", project=trial.id)
    report = trial.connect().sync()
    assert report.results["pet"].votes.left_out == {"accepted from our own prediction": 2}
    assert report.push.writes == 0


def test_duplicates_are_removed_and_the_lowest_id_stays(pets):
    trial = pets("ccc", "ddd")
    trial.sync()
    first = trial.predictions()
    copies = [
        {key: row[key] for key in ("task", "result", "score", "model_version")} for row in first.values()
    ]
    trial.server.call("POST", f"projects/{trial.id}/import/predictions", copies * 2)
    assert trial.sync().duplicates == 4
    assert trial.predictions() == first


@pytest.mark.parametrize(("moved", "updates"), [(0.015, 0), (0.03, 1)])
def test_a_score_must_move_by_two_hundredths(pets, moved, updates):
    trial = pets("ccd")
    trial.sync(MV)
    row = trial.predictions()[trial.tasks[0]]
    trial.server.call("PATCH", f"predictions/{row['id']}/", {"score": row["score"] + moved})
    assert trial.sync(MV).updated == updates


def test_a_changed_label_is_updated_in_place(pets):
    trial = pets("ccd", "ccc")
    trial.sync(MV)
    before = trial.predictions()
    trial.annotate(0, "ada", "dog")
    report = trial.sync(MV)
    assert (report.updated, report.unchanged) == (1, 1)
    assert trial.labels() == ["dog", "cat"]
    assert trial.predictions()[trial.tasks[0]]["id"] == before[trial.tasks[0]]["id"]


def test_refits_are_pushed_with_their_gold_and_exclusions(pets):
    trial = pets("ccd", "ddd", "cdd")
    trial.mark_gold(2, 0)
    project = trial.connect()
    study = project.pull().encode()
    votes = study.with_gold("pet", {trial.tasks[1]: "rat"})
    project.push(Results(study, {"pet": cp.aggregate(votes, MV, exclude=[email("ada"), email("ben")])}))
    assert trial.labels() == ["dog", "rat", "cat"]
    with pytest.raises(
        WouldUndo, match=r"gold for 1 task .*exclusion of 'ada@example.com', 'ben@example.com'"
    ):
        project.push(Results(study, {"pet": cp.aggregate(study["pet"], MV)}))
    assert project.sync(MV).push.writes == 0


def test_a_label_that_the_config_lost_holds_its_task_back(pets, cli):
    trial = pets("ccc", "rrc")
    trial.sync()
    trial.set(label_config=CONFIG.replace("rat", "mouse"))
    said = cli("sync", "--project", trial.id)
    assert "does not have 'rat'" in said
    assert f"1 task with a label that the config does not have ({trial.tasks[1]})" in said
    assert "--rename OLD=NEW" in said
    assert trial.labels() == ["cat", None]
    cli("sync", "--project", trial.id, "--rename", "rat=mouse", "--method", MV)
    assert trial.labels() == ["cat", "mouse"]


def test_imported_ground_truth_flags_are_ordinary_votes(label_studio_env, cli):
    tasks = pet_tasks("ccd", "ccd")
    for annotation in (*tasks[0]["annotations"], tasks[1]["annotations"][2]):
        annotation["ground_truth"] = True
    trial = Trial(label_studio_env, tasks)
    assert "Counted as ordinary votes: 4 annotations" in cli("sync", "--project", trial.id, "--method", MV)
    assert trial.labels() == ["cat", "cat"]
    cli("sync", "--project", trial.id, "--method", MV, "--imported-gold")
    assert trial.labels() == ["cat", "dog"]


def test_drafts_do_not_vote_and_workers_are_shown_by_email(pets):
    trial = pets("cd")
    trial.server.call("POST", f"tasks/{trial.tasks[0]}/drafts", {"result": [choice("pet", "rat")]})
    assert list(trial.connect().pull().aggregate()["pet"].workers.index) == [email("ada"), email("ben")]


def test_the_token_is_never_shown(pets, cli, caplog):
    trial = pets("ccc")
    caplog.set_level(logging.DEBUG)
    project = trial.connect()
    report = project.sync()
    shown = [project, project.server, report, report.figures(), vars(report.results.predictions())]
    shown += [cli("sync", "--project", trial.id), cli("sync", "--project", 10**6, status=1), caplog.text]
    assert trial.server.api_key not in repr(shown)
