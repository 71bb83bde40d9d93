"""Tables as people bring them, and outputs that can't be written."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import crowdplug as cp
from crowdplug.cli.stopping import on_signals


def figures(run, line):
    return json.loads(run(f"aggregate {line} --json").out)


def test_a_rater_without_answers_is_named(run):
    Path("sheet.csv").write_text("item,r1,r2,r3\n1,a,a,\n2,b,a,\n")
    assert "No answer at all from 'r3'" in run("aggregate sheet.csv --wide").err


@pytest.mark.parametrize(
    "header",
    [
        "review_no,stars,rater 1,rater 2,rater 3",
        "review,stars,Ann,Bo,Cy",
        "Data,,Answers,,\nno,stars,Ann,Bo,Cy",
    ],
)
def test_the_data_of_a_sheet_does_not_vote(run, header):
    answers = ["good,good,good", "good,bad,good", "bad,bad,bad"]
    rows = [f"{review},{stars},{each}" for review, stars in enumerate([4, 2, 1, 3], 1) for each in answers]
    Path("sheet.csv").write_text("\n".join([header, *rows]))
    found = figures(run, "sheet.csv --wide")
    assert (found["votes"], found["workers"]) == (36, 3)
    assert f"do not vote: '{header.splitlines()[-1].split(',')[0]}', 'stars'" in found["remarks"][0]


@pytest.mark.parametrize("raters", ["rater 1,rater 2", "Ann,Bo"])
def test_a_sheet_that_nobody_has_filled_in_is_refused(run, raters):
    rows = [f"{n},2024-03-0{n},guest{n},en,," for n in range(1, 7)]
    Path("sheet.csv").write_text("\n".join([f"no,date,author,lang,{raters}", *rows]))
    assert "No annotator has answered" in run("aggregate sheet.csv --wide", status=1).err


@pytest.mark.parametrize("more", ["", "--duplicates keep"])
def test_a_task_column_that_is_a_category(run, more):
    rows = [f"{pair},{worker},good,{['news', 'forum'][pair % 2]}" for pair in range(6) for worker in "abc"]
    Path("pairs.csv").write_text("\n".join(["pair,worker,response,task", *rows]))
    assert "may not be the tasks. 'pair' tells their votes apart. Give --columns task=pair" in (
        run(f"aggregate pairs.csv {more}", status=1).err
    )
    assert figures(run, "pairs.csv --columns task=pair")["tasks"] == 6


def test_several_columns_key_a_task(run):
    rows = [f"{doc},{line},{worker},good" for doc in "xy" for line in (1, 2) for worker in "ab"]
    Path("lines.csv").write_text("\n".join(["item,line,worker,label", *rows]))
    assert "--columns task=item,task=line" in run("aggregate lines.csv", status=1).err
    assert "\nx / 1,good," in run("aggregate lines.csv --columns task=item,task=line -o -").out


def test_a_file_per_annotator(run):
    Path("A.csv").write_text("id,clear,useful\n1,good,good\n2,good,bad\n3,bad,bad\n4,good,good\n")
    Path("B.csv").write_text("id,clear,useful\n1,good,good\n2,bad,bad\n3,bad,bad\n4,good,good\n")
    run("aggregate A.csv B.csv --columns label=clear -m majority_vote -o out.csv --workers workers.csv")
    assert pd.read_csv("out.csv")["tied"].tolist() == [False, True, False, False]
    assert pd.read_csv("workers.csv")[["worker", "n_votes"]].to_numpy().tolist() == [["A", 4], ["B", 4]]
    advice = "--columns label=clear,label=useful"
    assert advice in run("aggregate A.csv B.csv --wide", status=1).err
    run(f"aggregate A.csv B.csv {advice} -o out.csv")
    assert pd.read_csv("out.csv").query("control == 'useful'")["label"].tolist() == [
        "good",
        "bad",
        "bad",
        "good",
    ]
    assert "useful" in run(f"compare A.csv B.csv {advice} -m majority_vote").out
    assert figures(run, f"A.csv B.csv {advice} --control useful")["votes"] == 8


def test_batches_without_workers_are_not_taken_for_annotators(run):
    Path("A.csv").write_text("task,who,label\n1,x,good\n")
    Path("B.csv").write_text("task,who,label\n2,x,bad\n")
    assert "--columns worker=NAME" in run("aggregate A.csv B.csv", status=1).err


def test_one_account_with_all_the_votes_on_a_task(run):
    Path("shared.csv").write_text("task,worker,label\n1,a,x\n1,b,x\n2,a,y\n2,b,y\n3,b,x\n3,b,x\n3,b,y\n")
    said = run("aggregate shared.csv").err
    assert said.count("One account gave all the votes on 1 task (3)") == 1
    assert "--duplicates keep" in said


def test_a_line_in_another_encoding_is_named(run):
    Path("mixed.csv").write_bytes("task,worker,label\n1,a,café\n1,b,café\n".encode() + b"2,a,caf\xe9\n")
    assert "Line 4 of mixed.csv is not in UTF-8" in run("aggregate mixed.csv", status=1).err


@pytest.mark.parametrize("low", [-100, 0])
def test_whole_number_scores_need_a_kind(low):
    frame, _ = cp.datasets.simulate(100, kind="numbers")
    frame["label"] = np.interp(frame["label"], (-4, 4), (low, 100)).round().astype(int)
    with pytest.raises(cp.InputError, match=r"look like scores.*kind='numbers'"):
        cp.aggregate(frame)


def test_many_numbered_classes_need_none():
    frame, _ = cp.datasets.simulate(300, classes=50, accuracy=(0.4, 0.7))
    assert cp.aggregate(frame, "majority_vote").votes.kind == "classes"


def test_standard_input_is_not_overwritten(run, monkeypatch, capsys):
    before = Path("votes.csv").read_bytes()
    with Path("votes.csv").open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert cp.cli.main(["aggregate", "-", "-o", "votes.csv"]) == 1
    assert "would be overwritten" in capsys.readouterr().err
    assert Path("votes.csv").read_bytes() == before


@pytest.mark.slow
@pytest.mark.parametrize("room", [1000, 30_000])
def test_a_workbook_on_a_full_disk_gives_one_message(folder, room):
    """A limit on the size of files stands in for the full disk."""
    script = (
        "import resource, sys; from crowdplug.cli import main;"
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}));"
        "sys.exit(main(['aggregate', 'votes.csv', '-o', 'labels.xlsx']))"
    )
    before = set(folder.iterdir())
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert len(done.stderr.splitlines()) == 1, done.stderr
    assert set(folder.iterdir()) == before


def test_a_hang_up_leaves_no_draft(folder):
    def write_until_hung_up():
        with on_signals(), cp.files.whole("labels.csv") as (draft,):
            draft.write_text("half")
            signal.raise_signal(signal.SIGHUP)

    before, usual = set(folder.iterdir()), signal.signal(signal.SIGHUP, signal.SIG_DFL)
    try:
        with pytest.raises(KeyboardInterrupt):
            write_until_hung_up()
    finally:
        signal.signal(signal.SIGHUP, usual)
    assert set(folder.iterdir()) == before


@pytest.mark.parametrize("positions", [range(1, 7), [1, 2, 3, 5, 6, 7, 8, 9, 11, 12, 13, 14]])
def test_row_numbers_do_not_vote_among_ratings(run, positions):
    rows = [f"t{n},{n},{n % 5 + 1},{n % 5 + 1}" for n in positions]
    Path("sheet.csv").write_text("\n".join(["id,position,Ann,Bo", *rows]))
    assert figures(run, "sheet.csv --wide")["workers"] == 2


def test_a_sheet_with_several_questions_for_each_rater_asks_for_one(run):
    Path("sheet.csv").write_text("id,q1_ann,q1_bo,q2_ann,q2_bo\n1,y,y,n,n\n2,n,n,y,y\n")
    assert "Name the columns of one question" in run("aggregate sheet.csv --wide", status=1).err
    assert figures(run, "sheet.csv --wide --columns worker=q1_ann,worker=q1_bo")["votes"] == 4
