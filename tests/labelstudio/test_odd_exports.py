"""Exports that lack a config, went through other programs, or come from a project per annotator."""

import json

import pandas as pd
import pytest

import crowdplug as cp
from crowdplug import InputError
from crowdplug.labelstudio import is_export, read_export
from crowdplug.labelstudio.sandbox import choice

from .helpers import item, write_export

TEXTS = ["We flew to Brindle today", "Rain fell on Marlow Fen", "The bus left Oxcombe late"]
PLACES = [(11, 18), (13, 23), (13, 20)]
NER = """<View><Text name="text" value="$text"/>
<Labels name="ent" toName="text"><Label value="Place"/></Labels></View>"""


def rows(answers, annotators=(1, 2), **data):
    """Rows of a tabular export. `answers` has a list of cells for each column."""
    return [
        {"id": task + 1, **{name: cells[task] for name, cells in (data | answers).items()}}
        | {"annotator": annotator, "annotation_id": 10 * task + annotator, "lead_time": 2.0}
        for task in range(3)
        for annotator in annotators
    ]


def marks():
    return [
        [{"start": start, "end": end, "text": text[start:end], "labels": ["Place"]}]
        for text, (start, end) in zip(TEXTS, PLACES, strict=True)
    ]


def save(path, content, **options):
    if path.suffix == ".csv":
        cells = pd.DataFrame(content).map(lambda cell: json.dumps(cell) if isinstance(cell, list) else cell)
        cells.to_csv(path, **{"index": False, **options})
    else:
        path.write_text(json.dumps(content, indent=1))
    assert is_export(path)
    return path


@pytest.mark.parametrize("name", ["export.json", "export.csv"])
def test_annotators_who_never_differ_need_no_config(tmp_path, name):
    results = read_export(
        save(tmp_path / name, rows({"mood": ["good", "bad", "good"]}, text=TEXTS))
    ).aggregate()
    assert results["mood"].labels.tolist() == ["good", "bad", "good"]
    assert "Taken as answers: 'mood'. Taken as the tasks' data: 'text'." in results.summary()


def test_two_columns_that_could_be_the_answers_need_the_config(tmp_path):
    with pytest.raises(InputError, match="needs its label config"):
        read_export(save(tmp_path / "export.json", rows({"mood": [*"aba"]}, shop=[*"xxy"])))


@pytest.mark.parametrize("name", ["export.json", "export.csv"])
def test_spans_need_no_config(tmp_path, name):
    content = rows({"ent": marks()}, title=[*"abc"], sentence=TEXTS)
    result = read_export(save(tmp_path / name, content)).aggregate()["ent"]
    assert result.labels.tolist() == [[(*place, "Place")] for place in PLACES]
    assert (len(result.votes), result.votes.texts.tolist()) == (6, TEXTS)


def test_an_export_that_pandas_saved_with_its_index(tmp_path):
    path = save(tmp_path / "again.csv", rows({"mood": ["good", "bad", "good"]}, text=TEXTS), index=True)
    assert read_export(path).aggregate()["mood"].labels.tolist() == ["good", "bad", "good"]
    lines = [line.split(",")[::-1] for line in path.read_text().splitlines()]
    path.write_text("\n".join(map(",".join, lines)))
    assert read_export(path).aggregate()["mood"].labels.tolist() == ["good", "bad", "good"]


def test_a_renamed_control_is_no_vote_for_nothing(tmp_path):
    def joined(column):
        first = save(tmp_path / "a.csv", rows({"ent": marks()}, [1], text=TEXTS))
        second = save(tmp_path / "b.csv", rows({column: marks()}, [1], text=TEXTS))
        return read_export(first, second, config=NER, match_on="text").aggregate()

    with pytest.raises(InputError, match=r"b\.csv has no column or answer 'ent'"):
        joined("label")
    assert joined("ent")["ent"].agreement.overall.at["f1", "value"] == 1


def test_a_config_of_its_own_shows_that_nothing_was_marked(tmp_path):
    paths = [
        save(tmp_path / f"{name}.csv", rows(answers, [1], text=TEXTS))
        for name, answers in [("a", {"ent": marks()}), ("b", {})]
    ]
    for path in paths:
        path.with_suffix(".xml").write_text(NER)
    assert len(read_export(*paths, match_on="text").aggregate()["ent"].votes) == 6


def test_uploads_join_on_their_original_names(tmp_path):
    paths = []
    for project, labels in enumerate(["ggb", "gbb", "ggb"], 1):
        images = [f"/data/upload/{project}/{project}{n}ab34cd-photo_{n}.jpg" for n in range(3)]
        paths.append(save(tmp_path / f"{project}.csv", rows({"label": labels}, [1], image=images)))
    config = (
        '<View><Image name="image" value="$image"/>'
        '<Choices name="label" toName="image"><Choice value="g"/><Choice value="b"/></Choices></View>'
    )
    result = read_export(*paths, config=config, match_on="image").aggregate()["label"]
    assert result.labels.to_dict() == {"photo_0.jpg": "g", "photo_1.jpg": "g", "photo_2.jpg": "b"}
    assert len(result.votes) == 9


def test_the_files_of_a_target_storage(tmp_path):
    task = {"id": 7, "data": {"text": TEXTS[0]}, "project": 1}
    paths = [
        save(
            tmp_path / str(n),
            {"id": n, "completed_by": {"id": n}, "result": [choice("mood", label)], "task": task},
        )
        for n, label in enumerate(["good", "bad", "good"], 1)
    ]
    result = read_export(*paths).aggregate()["mood"]
    assert (result.labels.to_dict(), len(result.votes)) == ({7: "good"}, 3)


def test_completions_from_before_version_1(tmp_path):
    completions = [{"id": n, "created_at": 1600000001, "result": [choice("mood", "good")]} for n in (1, 2)]
    path = save(tmp_path / "old.json", [{"id": 1, "data": {"text": TEXTS[0]}, "completions": completions}])
    result = read_export(path).aggregate()["mood"]
    assert (result.labels.tolist(), len(result.votes)) == (["good"], 2)


def marked(tmp_path, text, *offsets):
    """The consensus of an annotator for each pair of offsets, who all quote the word Brindle."""
    results = [
        [item("ent", "labels", {"start": start, "end": end, "text": "Brindle", "labels": ["Place"]})]
        for start, end in offsets
    ]
    other = {"data": {"text": TEXTS[1]}, "results": [[item("ent", "labels", marks()[1][0])]]}
    path = write_export(tmp_path / "export.json", {"data": {"text": text}, "results": results}, other)
    return read_export(path, config=NER).aggregate()


@pytest.mark.parametrize(
    ("text", "stored", "meant"),
    [
        ("🎈🎈 We flew to Brindle, dear Brindle", 16, 14),
        ("Hi\r\nall\r\nwe met in Brindle, dear Brindle", 17, 19),
        ("Café Brindle, dear Brindle", 6, 5),
        ("Cut: Brindle", 30, 5),
    ],
)
def test_shifted_offsets_are_mended_before_agreement_is_measured(tmp_path, text, stored, meant):
    results = marked(tmp_path, text, (stored, stored + 7), (stored, stored + 7), (meant, meant + 7))
    assert results["ent"].labels[1] == [(meant, meant + 7, "Place")]
    assert results["ent"].agreement.overall.at["f1", "value"] == 1
    assert "Mended: 2 marks" in results.summary()


@pytest.mark.parametrize("text", ["To Brindle and back to Brindle", "To Oxcombe and back"])
def test_a_span_that_cannot_be_placed_holds_its_task_back(tmp_path, text):
    results = marked(tmp_path, text, (12, 19))
    assert results["ent"].votes.left_out == {"with a span whose offsets don't select its own text": 1}
    assert cp.dataset(results).table["task"].tolist() == [2]


def test_a_box_is_cut_to_its_image_unless_it_is_mostly_outside(tmp_path):
    def box(x, width):
        place = {"x": x, "y": 10, "width": width, "height": 20}
        return [item("box", "rectanglelabels", {**place, "rectanglelabels": ["Car"]}, to_name="image")]

    results = read_export(
        write_export(tmp_path / "export.json", [box(60, 44)] * 2, [box(60, 300)])
    ).aggregate()
    assert results["box"].labels[1] == [(60, 10, 100, 30, "Car")]
    assert results["box"].votes.left_out == {"with a box off the image": 1}
    assert "Mended: 2 marks" in results.summary()


@pytest.mark.parametrize("mark", [{"last_action": "rejected"}, {"reviews": [{"id": 1, "accepted": False}]}])
def test_annotations_rejected_in_review_do_not_vote(tmp_path, mark):
    rejected = {"result": [choice("mood", "bad")], **mark}
    path = write_export(tmp_path / "export.json", [rejected, rejected, [choice("mood", "good")]])
    result = read_export(path).aggregate()["mood"]
    assert (result.labels.tolist(), list(result.votes.left_out.values())) == (["good"], [2])


def test_one_account_with_all_the_votes_on_a_task(tmp_path):
    same = [{"result": [choice("mood", label)], "completed_by": 2} for label in ("good", "good", "bad")]
    path = write_export(tmp_path / "export.json", [[choice("mood", "good")]] * 2, same)
    with pytest.warns(cp.CrowdplugWarning, match=r"One account gave all the votes on 1 task \(2\)"):
        read_export(path).aggregate()
