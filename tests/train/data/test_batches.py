import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tinyattn.train.data.batches import arrays, make_batches

sentences = st.lists(st.integers(4, 9), max_size=30)


@given(st.lists(st.tuples(sentences, sentences), max_size=40), st.integers(1, 200))
def test_batches_hold_every_pair_once_within_the_budget(examples, tokens):
    batches = make_batches(examples, tokens, np.random.default_rng(0))
    assert sorted(e for batch in batches for e in batch) == sorted(examples)
    assert len(batches) == len(make_batches(examples, tokens))
    for batch in batches:
        source, target = arrays(batch)
        assert len(batch) == 1 or (target.size <= tokens and source.size <= 2 * tokens)
