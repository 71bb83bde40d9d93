import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdplug.kinds import kind_named

SPANS, BOXES = kind_named("spans"), kind_named("boxes")

boxes = st.lists(
    st.builds(
        lambda x, y, w, h, name: (x, y, x + w, y + h, name), *[st.integers(0, 4)] * 4, st.sampled_from("ab")
    ),
    max_size=5,
)


@pytest.mark.parametrize("kind", [SPANS, BOXES])
def test_two_empty_lists_agree(kind):
    assert kind.similarity((), []) == 1


def test_spans_match_exactly_and_in_any_order():
    both = [(0, 3, "name"), (0, 3, "name.first")]
    assert SPANS.similarity(both, both[::-1]) == 1
    assert SPANS.similarity(both, [[0, 3, "name"], [0, 4, "name.first"]]) == 0.5
    assert SPANS.similarity(both, []) == 0


def test_boxes_need_the_class_and_half_the_union():
    box = [(0, 0, 10, 10, "a")]
    assert BOXES.similarity(box, [(0, 0, 10, 5, "a")]) == 1
    assert BOXES.similarity(box, [(0, 0, 10, 4.9, "a")]) == 0
    assert BOXES.similarity(box, [(0, 0, 10, 10, "b")]) == 0
    assert BOXES.count_matches(box, [(0, 0, 10, 9, "a"), (0, 0, 9, 10, "a")]) == 1


def test_the_best_pair_gives_way_when_that_matches_more():
    a, b = [(0, 0, 10, 1, "a"), (3, 0, 13, 1, "a")], [(1, 0, 11, 1, "a"), (-3, 0, 7, 1, "a")]
    assert BOXES.count_matches(a, b) == 2


@given(boxes, boxes)
def test_f1_is_symmetric_and_free_of_order(a, b):
    assert BOXES.similarity(a, b) == BOXES.similarity(b[::-1], a)
    assert BOXES.similarity(a, a[::-1]) == 1


def test_loose_pairs_cross_classes_and_edges():
    ours, theirs = (
        [(0, 15, "Org"), (8, 15, "Place"), (30, 35, "Org")],
        [(8, 15, "Org"), (0, 14, "Place"), (20, 30, "Org")],
    )
    assert SPANS.pair_regions(ours, theirs) == [(0, 1), (1, 0)]
