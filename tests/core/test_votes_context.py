"""What travels with the votes, and the spellings that are taken for the same thing."""

import numpy as np
import pandas as pd
import pytest

import crowdplug as cp
from crowdplug.aggregation import DawidSkene
from crowdplug.cli import main
from crowdplug.votes import encode

FRAME = pd.DataFrame(
    {
        "task": [2, 2, 1, 1, 3],
        "worker": [7, 8, 8, 7, 9],
        "label": ["a", "b", "a", "a", "b"],
        "time": [f"2026-03-0{day}T12:00:00+02:00" for day in range(1, 6)],
    }
)
DATA = {task: {"text": f"text {task}"} for task in (1, 2, 3)}
NAMES = {7: "Ann", 8: "Bo", 9: "Bo"}


@pytest.mark.parametrize("data", [DATA, pd.DataFrame.from_dict(DATA, orient="index")])
def test_data_and_times_are_selected_with_the_votes(data):
    votes = encode(FRAME, task_data=data).without([8])
    votes = votes.select_tasks(votes.tasks != 1)
    assert votes.task_data.tolist() == [DATA[2], DATA[3]]
    assert votes.times.tolist() == [pd.Timestamp("2026-03-01 10:00"), pd.Timestamp("2026-03-05 10:00")]


@pytest.mark.parametrize(
    ("time", "wanted"),
    [(86400, "1970-01-02"), (pd.Timestamp("2026-01-02"), "2026-01-02"), ("soon", "NaT"), (1e30, "NaT")],
)
def test_forms_of_time(time, wanted):
    assert str(encode(FRAME.assign(time=time)).times[0].astype("datetime64[D]")) == wanted


def test_a_worker_has_one_key_and_a_name_for_showing():
    result = cp.aggregate(FRAME, "dawid_skene", worker_names=NAMES)
    assert result.votes.workers.tolist() == [7, 8, 9]
    assert result.workers.index.tolist() == ["Ann", "Bo (8)", "Bo (9)"]
    assert result.details["confusions"].index[0][0] == "Ann"
    assert result.disagreements("Bo (8)").equals(result.disagreements(8))
    for name in "Ann", 7:
        assert encode(FRAME, worker_names=NAMES, exclude=[name]).excluded == (7,)
        assert result.votes.without([name]).excluded == (7,)
    with pytest.raises(cp.InputError, match=r"No worker is called 'Bo'.*'Bo \(8\)'"):
        result.votes.without(["Bo"])


@pytest.mark.parametrize(
    ("mark", "reviewed"), [("y", True), (" X", True), (1.0, True), ("No", False), (None, False)]
)
def test_reviewed_reads_alike_in_a_frame_and_a_file(mark, reviewed, tmp_path):
    gold = pd.DataFrame({"task": [1], "label": ["a"], "reviewed": [mark]})
    gold.to_csv(tmp_path / "gold.csv", index=False)
    for given in gold, cp.read_gold(tmp_path / "gold.csv"):
        assert encode(FRAME, gold=given).gold.reviewed.tolist() == [reviewed]


def test_an_unclear_reviewed_mark_is_refused():
    with pytest.raises(cp.InputError, match="true or false; it has 'maybe'"):
        encode(FRAME, gold=pd.DataFrame({"task": [1], "label": ["a"], "reviewed": ["maybe"]}))


def test_classes_typed_as_text_match_the_numbers_in_sets(tmp_path):
    frame = FRAME.assign(label=[[1, 2], [1, 2], [3], [3], [1]])
    assert cp.aggregate(frame, kind="sets", classes=[*"123"]).labels[2] == {"1", "2"}
    cp.write(frame, votes := tmp_path / "votes.csv")
    main(["aggregate", str(votes), "--kind", "sets", "--classes", "1,2,3", "-o", str(tmp_path / "out.csv")])
    labels = cp.read_gold(tmp_path / "out.csv", kind="sets")["label"]
    assert [list(map(str, label)) for label in labels] == [["3"], ["1", "2"], ["1"]]


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [("Wawa", "WeightedVote"), ("GoldMajorityVote", "WeightedVote"), ("OneCoinDawidSkene", "OneCoin")],
)
def test_a_crowd_kit_class_names_ours(theirs, ours):
    with pytest.raises(ImportError, match=rf"Use {ours}\("):
        exec(f"from crowdplug.aggregation import {theirs}")
    with pytest.raises(cp.InputError, match=rf"Use {ours}\("):
        cp.aggregate(FRAME, theirs)


@pytest.mark.parametrize(("theirs", "ours"), [("errors_", "confusions_"), ("skills_", "skill_")])
def test_a_crowd_kit_attribute_names_ours(theirs, ours):
    with pytest.raises(AttributeError, match=f"Use {ours}"):
        getattr(DawidSkene().fit(FRAME), theirs)


def test_numbers_get_a_verdict():
    frame, truth = cp.datasets.simulate(300, kind="numbers", spammers=0.3)
    comparison = cp.compare(frame, ["mean", "auto"], kind="numbers", gold=truth)
    assert comparison.best == "auto"
    assert "The mean is not enough" in comparison.verdict
    reviewed = truth.reset_index().assign(reviewed=np.True_)[:5]
    comparison = cp.compare(frame, ["mean", "auto"], kind="numbers", gold=reviewed)
    assert comparison.best is None
    assert "Gold from reviews is not used to score methods" in comparison.verdict
