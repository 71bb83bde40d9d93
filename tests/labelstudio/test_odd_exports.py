"""Exports that lack a config, went through other programs, or come from a project per annotator."""

import json

import pandas as pd
import pytest

from crowdplug import InputError
from crowdplug.labelstudio import is_export, read_export
from crowdplug.labelstudio.sandbox import choice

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
