"""The files that a small team brings, given to a command with the fewest options."""

import json
from pathlib import Path

import pandas as pd
import pytest

import crowdplug as cp

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_columns_are_named_after_the_job(run):
    Path("heard.csv").write_text(
        "clip,transcriber,transcript\na.wav,ada,The kettle\na.wav,ben,The cattle\na.wav,cleo,The kettle\n"
    )
    run("aggregate heard.csv --kind text -o labels.csv")
    assert pd.read_csv("labels.csv")[["task", "label"]].to_numpy().tolist() == [["a.wav", "The kettle"]]


def test_the_label_is_not_guessed_among_several_columns(run):
    Path("votes.csv").write_text("task,rater,translation,adequacy\n1,ada,Good day,4\n1,ben,Good day,5\n")
    assert "no column for the label" in run("aggregate votes.csv", status=1).err


def test_dates_that_are_written_in_several_ways_are_named():
    def summary(*dates):
        frame = pd.DataFrame({"task": 1, "worker": range(len(dates)), "label": dates})
        return cp.aggregate(frame, kind="dates").summary()

    assert "such as '2023-07-22', '22 July 2023'" in summary("2023-07-22", "22 July 2023")
    assert "several ways" not in summary("2023-07-22", "2023-07-23T14:30")


def test_gold_dates_that_a_spreadsheet_has_rewritten_are_refused(run):
    Path("votes.csv").write_text("task,worker,label\n1,ada,2023-07-02\n1,ben,2023-07-02\n")
    Path("gold.csv").write_text("task,label\n1,7/2/2023\n")
    said = run("aggregate votes.csv --kind dates --gold gold.csv", status=1).err
    assert "'7/2/2023' is not written as the votes are. Write it like '2023-07-02'" in said


@pytest.mark.slow
def test_a_sheet_with_a_column_per_judge_is_ranked_as_its_rows_are(run):
    votes = pd.read_csv(EXAMPLES / "judgements.csv")
    wide = votes.pivot(index=["task", "prompt", "model_a", "model_b"], columns="worker", values="label")
    wide.to_csv("wide.csv")
    run("rank wide.csv --wide --models judge-large,judge-small -o scores.csv")
    expected = cp.rank(votes, models=["judge-large", "judge-small"]).scores["score"]
    assert pd.read_csv("scores.csv", index_col="item")["score"].to_dict() == pytest.approx(expected.to_dict())
    assert "--gold" not in run("rank --help").out


def test_a_fault_in_an_export_is_quoted(run):
    tasks = json.loads((EXAMPLES / "reviews.json").read_text())[:2]
    tasks[1]["data"]["price"] = float("nan")
    Path("export.json").write_text(json.dumps(tasks))
    assert '"price": NaN' in run("aggregate export.json", status=1).err


def test_an_empty_export_is_called_empty(run):
    Path("export.json").touch()
    said = run(f"aggregate export.json --config {EXAMPLES / 'reviews.xml'}", status=1).err
    assert said.startswith("Error: export.json is empty.")
