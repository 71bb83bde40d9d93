"""Open, finished, stranded and held: only a finished task carries an answer of ours."""

import json

from crowdplug.labelstudio import read_export

from .helpers import Trial, pet_tasks

MV = "majority_vote"


def test_stranded_tasks_are_named_reviewed_and_released(pets, cli):
    trial = pets("ccc", "cc", "cc", "cc")
    trial.annotate(1, "cleo", was_cancelled=True)
    trial.annotate(2, "ada", "cat")
    trial.tasks.append(
        trial.server.call("POST", "tasks/", {"project": trial.id, "data": {"text": "late"}})["id"]
    )
    trial.annotate(4, "ada", "dog")
    _, skipped, twice, waiting, late = trial.tasks

    said = cli("sync", "--project", trial.id, "--review-tab", "-m", MV)
    assert f"1 task unfinished ({waiting})" in said
    assert f"1 task skipped, with no annotator left to take them ({skipped})" in said
    assert f"annotations that don't vote ({twice})" in said
    assert f"lower overlap than the project's ({late})" in said
    assert "--release" in said
    assert trial.in_tab(trial.tabs()[-1]["id"]) == [skipped, twice, late]
    assert trial.labels() == ["cat", None, None, None, None]

    assert trial.sync(MV, release=True, min_votes=2, dry_run=True).released == 2
    assert not trial.is_closed(1)
    cli("sync", "--project", trial.id, "-m", MV, "--release", "--min-votes", 2)
    assert trial.labels() == ["cat", "cat", "cat", None, None]
    assert [trial.is_closed(position) for position in (1, 2, 3)] == [True, True, False]
    assert trial.sync(MV).writes == 0

    cli("overlap", "--project", trial.id, 3)
    assert [trial.is_closed(position) for position in (1, 4)] == [True, False]
    assert trial.sync(MV).held == {"unfinished": 2}


def test_a_skip_strands_nothing_while_somebody_else_may_take_the_task(pets):
    trial = pets("cccc", "cc")
    trial.annotate(1, "cleo", was_cancelled=True)
    assert trial.sync(release=True).held == {"unfinished": 1}


def test_the_table_says_which_tasks_are_finished(pets, cli, tmp_path):
    trial = pets("ccc", "c", "cc")
    trial.annotate(2, "cleo", was_cancelled=True)
    table = trial.aggregated(cli, tmp_path)
    assert table["finished"].tolist() == [True, False, False]
    assert table["state"].tolist() == ["finished", "open", "stranded"]


def test_a_pulled_file_puts_no_answer_of_ours_before_annotators(pets, tmp_path):
    trial = pets("cc", "dd", overlap=2)
    trial.sync(gold={trial.tasks[0]: "rat"})
    trial.connect().export(tmp_path / "export.json")
    copy = Trial(trial.server, overlap=3)
    trial.server.call(
        "POST", f"projects/{copy.id}/import", json.loads((tmp_path / "export.json").read_text())
    )
    assert copy.listed() == []
    served = trial.server.call("GET", f"projects/{copy.id}/next/")
    assert "crowdplug" not in json.dumps(served)
    assert read_export(tmp_path / "export.json").aggregate()["pet"].labels.tolist() == ["rat", "dog"]


def test_no_prediction_goes_where_an_import_can_reopen_the_task(pets, proxy, cli):
    trial = pets("ccc", "c", "c", "c")
    trial.set(overlap_cohort_percentage=25)
    assert "3 tasks outside the overlap cohort" in cli("sync", "--project", trial.id)
    assert trial.labels() == ["cat", None, None, None]
    trial.server.add_tasks(trial.id, pet_tasks(*[""] * 8))
    assert trial.is_closed(0)

    cli("overlap", "--project", trial.id, 3, "--url", proxy.url)
    assert proxy.writes == []


def test_pull_replaces_no_config_but_its_own(pets, cli, tmp_path):
    trial, pull = pets("c"), ("pull", "-o", tmp_path / "reviews.json", "--project")
    (tmp_path / "reviews.xml").write_text("<View>mine</View>")
    assert "would replace" in cli(*pull, trial.id, status=1)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["<View>mine</View>"]
    (tmp_path / "reviews.xml").unlink()
    cli(*pull, trial.id)
    trial.set(label_config=(tmp_path / "reviews.xml").read_text().replace("rat", "mouse"))
    cli(*pull, trial.id)
    assert "mouse" in (tmp_path / "reviews.xml").read_text()


def test_a_reviewed_task_waits_until_it_is_closed(pets):
    trial = pets("ccc", "cc")
    trial.annotate(1, "cleo", was_cancelled=True)
    trial.edit(1, 0, "dog")
    report = trial.sync(reviewer=trial.server.email, review_tab=True, target_accuracy=0.1)
    assert (report.held, report.to_review) == ({"reviewed, but still open to a new annotator": 1}, 0)
    trial.sync(release=True)
    assert trial.labels() == ["cat", "dog"]
