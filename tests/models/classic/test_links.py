import pytest
from hypothesis import given
from hypothesis import strategies as st

from tinyattn.models.classic.links import (
    alignment_error_rate,
    flip,
    parse_gold,
    symmetrise,
)

some_links = st.sets(st.tuples(st.integers(0, 5), st.integers(0, 5)))


@given(some_links, some_links)
def test_symmetrised_links_lie_between_the_intersection_and_the_union(a, b):
    assert a & b <= symmetrise(a, b) <= a | b


def test_links_grow_from_neighbour_to_neighbour():
    forward, backward = {(0, 2), (1, 2), (2, 2)}, {(2, 2)}
    assert symmetrise(forward, backward) == forward


def test_a_neighbour_between_two_linked_words_is_left_out():
    assert symmetrise({(0, 0), (1, 1), (0, 1)}, {(0, 0), (1, 1)}) == {(0, 0), (1, 1)}


def test_a_distant_link_needs_both_of_its_words_free():
    assert symmetrise({(0, 0), (3, 0)}, {(0, 0), (5, 5)}) == {(0, 0), (5, 5)}


def test_flipping_swaps_the_languages():
    assert flip({(0, 2), (1, 1)}) == {(2, 0), (1, 1)}


def test_gold_links_count_from_one_and_sure_links_are_possible():
    assert parse_gold("1-2 3p4") == ({(0, 1)}, {(0, 1), (2, 3)})


@pytest.mark.parametrize("line", ["0-1", "1", "a-b", "1-2-3"])
def test_a_malformed_gold_link_is_refused(line):
    with pytest.raises(ValueError, match="not a gold link"):
        parse_gold(line)


def test_the_error_rate_sums_its_counts_before_dividing():
    gold = [parse_gold("1-1 2-2 3p3"), parse_gold("1-1")]
    found = [{(0, 0), (2, 2), (2, 0)}, {(0, 0)}]
    assert alignment_error_rate(found, gold) == pytest.approx(1 - (2 + 3) / (4 + 3))


def test_possible_links_may_be_found_or_missed():
    gold = [parse_gold("1-1 2p2")]
    assert alignment_error_rate([{(0, 0)}], gold) == 0
    assert alignment_error_rate([{(0, 0), (1, 1)}], gold) == 0
    assert alignment_error_rate([set()], gold) == 1


def test_the_error_rate_needs_gold_links_for_every_sentence():
    with pytest.raises(ValueError, match="must match"):
        alignment_error_rate([set()], [])
