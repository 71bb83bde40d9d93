"""The commands on real votes."""

import json
from pathlib import Path

import pandas as pd
import pytest

from benchmarks.regions import read_chest


@pytest.fixture
def aggregated(run):
    """The tasks and the summary's figures for a file."""

    def aggregate(path, options=""):
        figures = json.loads(
            run(f"aggregate {path} -o labels.csv --workers workers.csv --json {options}").out
        )
        return pd.read_csv("labels.csv", index_col="task"), figures

    return aggregate


@pytest.fixture
def x_rays(data_dir):
    frame = read_chest(data_dir)
    frame.assign(label=frame["label"].map(json.dumps)).to_csv("chest.csv", index=False)
    return frame


def test_normal_x_rays_are_accepted_and_no_reader_is_said_to_guess(aggregated, x_rays):
    tasks, _ = aggregated("chest.csv", "--kind boxes")
    normal = x_rays.groupby("task")["label"].sum().map(len) == 0
    assert (tasks["action"][normal] == "accept").mean() >= 0.95
    assert set(pd.read_csv("workers.csv")["flag"].dropna()) <= {"too few votes to judge"}


def test_a_confidence_that_leaves_no_box_writes_no_training_set(run, x_rays):
    refused = run("dataset chest.csv --kind boxes --min-confidence 0.8 -o train.jsonl", status=1)
    assert "Only tasks with nothing marked are left" in refused.err
    assert not Path("train.jsonl").exists()
    assert "Wrote" in run("dataset chest.csv --kind boxes --min-confidence 0.3 -o train.jsonl").err


def test_two_groups_who_read_a_task_differently_leave_ties_and_no_blame(aggregated, data_dir):
    path = data_dir / "brexit" / "labels.csv"
    tasks, _ = aggregated(path)
    even = pd.read_csv(path).groupby("task")["label"].sum() == 3
    assert tasks["tied"][even].all()
    assert pd.read_csv("workers.csv")["flag"].isna().all()


def test_lone_labels_of_news_get_no_estimate(aggregated, data_dir):
    tasks, figures = aggregated(data_dir / "news" / "labels.csv")
    assert "accept" not in set(tasks["action"])
    assert figures["expected_errors"] is None


@pytest.mark.parametrize(("name", "method", "least"), [("zc_us", "auto", 0.9), ("dog", "dawid_skene", 0.83)])
def test_the_labels_are_right_and_the_estimate_of_errors_is_near(aggregated, data_dir, name, method, least):
    tasks, figures = aggregated(data_dir / name / "labels.csv", f"--kind classes --method {method}")
    truth = pd.read_csv(data_dir / name / "truth.csv", index_col="task")["label"]
    right = (tasks["label"][truth.index] == truth).mean()
    assert right >= least
    assert figures["expected_errors"] / len(tasks) == pytest.approx(1 - right, abs=0.05)
