import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdplug.aggregation.families.regions import count_matches, pair_regions, region_f1

boxes = st.lists(
    st.builds(
        lambda x, y, w, h, name: (x, y, x + w, y + h, name), *[st.integers(0, 4)] * 4, st.sampled_from("ab")
    ),
    max_size=5,
)


@pytest.mark.parametrize("kind", ["spans", "boxes"])
def test_two_empty_lists_agree(kind):
    assert region_f1((), [], kind) == 1


def test_spans_match_exactly_and_in_any_order():
    both = [(0, 3, "name"), (0, 3, "name.first")]
    assert region_f1(both, both[::-1], "spans") == 1
    assert region_f1(both, [[0, 3, "name"], [0, 4, "name.first"]], "spans") == 0.5
    assert region_f1(both, [], "spans") == 0


def test_boxes_need_the_class_and_half_the_union():
    box = [(0, 0, 10, 10, "a")]
    assert region_f1(box, [(0, 0, 10, 5, "a")], "boxes") == 1
    assert region_f1(box, [(0, 0, 10, 4.9, "a")], "boxes") == 0
    assert region_f1(box, [(0, 0, 10, 10, "b")], "boxes") == 0
    assert count_matches(box, [(0, 0, 10, 9, "a"), (0, 0, 9, 10, "a")], "boxes") == 1


def test_the_best_pair_gives_way_when_that_matches_more():
    a, b = [(0, 0, 10, 1, "a"), (3, 0, 13, 1, "a")], [(1, 0, 11, 1, "a"), (-3, 0, 7, 1, "a")]
    assert count_matches(a, b, "boxes") == 2


@given(boxes, boxes)
def test_f1_is_symmetric_and_free_of_order(a, b):
    assert region_f1(a, b, "boxes") == region_f1(b[::-1], a, "boxes")
    assert region_f1(a, a[::-1], "boxes") == 1


def test_loose_pairs_cross_classes_and_edges():
    ours, theirs = (
        [(0, 15, "Org"), (8, 15, "Place"), (30, 35, "Org")],
        [(8, 15, "Org"), (0, 14, "Place"), (20, 30, "Org")],
    )
    assert pair_regions(ours, theirs, "spans") == [(0, 1), (1, 0)]
