"""The compact table behaves like the lists and dicts that it stands in for."""

import tracemalloc
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tinyattn.models.classic.table import Phrases, Table

phrases = st.lists(st.sampled_from(["a", "b", "é", ""]), max_size=3).map(tuple)


@given(st.lists(phrases))
def test_phrases_come_back_as_they_went_in(written):
    saved = Phrases.unpack("x", Phrases(written).pack("x"))
    assert list(saved) == [saved[n] for n in range(len(saved))] == written


@given(st.lists(phrases))
def test_a_group_holds_all_the_places_of_one_phrase_in_order(written):
    places = [[n for n, p in enumerate(written) if p == one] for one in set(written)]
    assert sorted(Phrases(written).groups()) == sorted(places)


@given(st.dictionaries(st.tuples(phrases, phrases), st.floats(-9, 0)), phrases)
def test_a_table_reads_like_a_dict_of_dicts(entries, wanted):
    table = Table.from_entries((f, e, (x, 1.0)) for (f, e), x in entries.items())
    expected = {}
    for (f, e), x in entries.items():
        expected.setdefault(f, {})[e] = (x, 1.0)
    assert dict(table) == expected and len(table) == len(expected)
    assert (wanted in table) == (wanted in expected)
    assert list(table.get(wanted, {})) == list(expected.get(wanted, {}))


@pytest.mark.parametrize("ids", [[0], [0, 2], [0, -1]])
def test_damaged_phrases_are_refused(ids):
    state = Phrases([("a", "b")]).pack("x") | {"x.ids": np.array(ids)}
    with pytest.raises(ValueError, match="damaged"):
        Phrases.unpack("x", state)


def test_a_table_takes_little_more_memory_than_its_numbers():
    sources = list(product("abcdefghijkl", repeat=3))
    tracemalloc.start()
    table = Table.from_entries((f, f[::-1], (0.1, 0.2, 0.3, 0.4)) for f in sources)
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    numbers = 6 * 4 + 4 * 8  # bytes in an entry's six words and four features
    assert size / len(table.features) < 2 * numbers
