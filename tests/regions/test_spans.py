import pandas as pd
import pytest

import crowdplug as cp
from crowdplug.errors import InputError

from .test_methods import one_task


def consensus(text, *votes, **options):
    """Votes are lists of selected text, or of (text, class). Gives the same for the consensus."""

    def span(chosen, name="a"):
        return text.index(chosen), text.index(chosen) + len(chosen), name

    labels = [[span(*each) if isinstance(each, tuple) else span(each) for each in vote] for vote in votes]
    label = cp.aggregate(one_task(*labels), "spans", texts={"t": text}, **options).labels["t"]
    return [text[start:end] if name == "a" else (text[start:end], name) for start, end, name in label]


@pytest.mark.parametrize(
    ("text", "selections", "expected"),
    [
        ("to New York now", [" New York", "New York ", "New York "], "New York"),
        ("to\xa0Oslo\nnow", ["\xa0Oslo\n"], "Oslo"),
        ("to New York now", ["ew York", "New Yor", "New Yo"], "New York"),
        ("в Москве зимой", ["Моск", "оскве"], "Москве"),
        ("में दिल्ली से", ["दिल", "दिल्ल"], "दिल्ली"),
        ("a cafe\u0301 here", ["cafe"], "cafe\u0301"),
        ("👍 to Oakby 👍", ["Oakb", "Oakby ", "Oakby"], "Oakby"),
        ("hi 👩🏽\u200d🚀👍 there", ["👩"], "👩🏽\u200d🚀"),
        ("我住在北京市中心", ["北京", "北京", "在北京市"], "北京"),
        ("東京タワーへ", ["タワ"], "タワ"),
        ("ฉันอยู่กรุงเทพนะ", ["กรุงเทพ"], "กรุงเทพ"),
        ("서울에서 왔다", ["서울"], "서울"),
        ("take 50mg daily", ["50"], "50"),
        ("eine Berlinreise", ["Berlin", "Berlin", "Berlin"], "Berlin"),
        ("A" * 80 + "CGT" + "A" * 80, ["CGT"], "CGT"),
        ("a   b", ["   "], "   "),
    ],
)
def test_selections_are_mended_only_where_they_slipped(text, selections, expected):
    assert consensus(text, *[[each] for each in selections]) == [expected]


def test_words_stay_cut_on_request():
    assert consensus("to York ", [" Yor"], whole_words=False) == ["Yor"]


def test_two_parts_of_one_word_stay_apart():
    assert consensus("so unkind", ["un", "kind"]) == ["un", "kind"]


def test_a_class_for_parts_of_words_is_left_alone():
    frame = pd.DataFrame(
        {
            "task": range(20),
            "worker": "w",
            "label": [[(0, 2, "prefix"), (7, end, "noun")] for end in [10] + [11] * 19],
        }
    )
    result = cp.aggregate(frame, "spans", texts=dict.fromkeys(range(20), "unkind word"))
    assert result.labels[0] == [(0, 2, "prefix"), (7, 11, "noun")]


def test_nested_spans_survive_workers_who_mark_only_one():
    outer, inner = ("Bank of America", "org"), ("America", "place")
    votes = [outer, inner], [outer], [outer], [inner], [inner]
    assert consensus("the Bank of America said", *votes) == [outer, inner]


def test_overlapping_spans_survive():
    pair = ["New York", "York Times"]
    assert consensus("the New York Times", pair, pair, pair[:1]) == pair


def test_a_whole_and_its_parts_are_not_both_kept_unless_somebody_nests_them():
    whole, parts = ["Rewe and Lidl"], ["Rewe", "Lidl"]
    assert consensus("at Rewe and Lidl", whole, whole, whole, parts, parts) == whole
    assert consensus("at Rewe and Lidl", whole, whole, parts, parts, parts) == parts


def test_workers_who_always_stop_early_are_outvoted_by_one_who_does_not():
    rows = [
        (t, w, [(0, 4 if w.startswith("short") else 9, "a")])
        for t in range(30)
        for w in ("p", "q", "r", f"short{t % 2}")
    ]
    rows += [(30, "p", [(0, 9, "a")]), (30, "short0", [(0, 4, "a")]), (30, "short1", [(0, 4, "a")])]
    result = cp.aggregate(pd.DataFrame(rows, columns=["task", "worker", "label"]), "spans")
    assert result.labels[30] == [(0, 9, "a")]


def test_texts_may_cover_only_some_tasks():
    frame = pd.DataFrame({"task": [1, 2], "worker": "w", "label": [[(0, 3, "a")]] * 2})
    assert list(cp.aggregate(frame, "spans", texts={1: "ab cd"}).labels) == [[(0, 2, "a")], [(0, 3, "a")]]


@pytest.mark.parametrize(
    ("text", "message"), [("👍👍", "ends after the text in 1 task: 't'"), (12345, "must hold text")]
)
def test_texts_that_do_not_fit_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        cp.aggregate(one_task([(2, 4, "a")]), "spans", texts={"t": text})


def test_edges_on_which_no_two_agree_fall_in_the_middle():
    spans = [(10, 90), (18, 120), (20, 95), (24, 100), (45, 104)]
    assert cp.aggregate(one_task(*[[(*span, "a")] for span in spans]), "spans").labels["t"] == [
        (20, 100, "a")
    ]
