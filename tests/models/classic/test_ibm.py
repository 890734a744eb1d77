import math
import random
import tracemalloc
from itertools import pairwise, product

import pytest

from support import optional
from tinyattn.models.classic import ibm as ibm_module
from tinyattn.models.classic.ibm import IBM, NULL


def corpus(size, repeats=True):
    """Synthetic pairs: each word's translation is its capital; one word is noise."""
    rng = random.Random(0)
    pairs = []
    for _ in range(size):
        draw = rng.choices if repeats else rng.sample
        e = draw("abcdefghij", k=rng.randint(1, 6))
        pairs.append(([word.upper() for word in e] + [rng.choice("XYZ")], e))
    return pairs


def test_the_likelihood_never_falls():
    ibm = IBM(corpus(60))
    likelihoods = [ibm.step(model) for model in [1] * 10 + [2] * 40]
    assert all(after >= before for before, after in pairwise(likelihoods))
    assert likelihoods[0] < likelihoods[10] < likelihoods[-1] - 10


def test_the_likelihood_is_the_sum_over_every_alignment():
    pairs = [(f, e) for f, e in corpus(20) if len(f) <= 4]
    ibm = IBM(pairs).fit(2, 0)
    expected = 0.0
    for f, e in pairs:
        alignments = product([NULL, *e], repeat=len(f))
        total = sum(math.prod(map(ibm.probability, f, a)) for a in alignments)
        expected += math.log(total / (len(e) + 1) ** len(f))
    assert ibm.step(1) == pytest.approx(expected)


def test_model_1_learns_the_same_table_as_nltk():
    # NLTK counts a word that is repeated in f once, so this corpus repeats none.
    nltk = optional("nltk.translate")
    pairs = corpus(30, repeats=False)
    theirs = nltk.IBMModel1([nltk.AlignedSent(f, e) for f, e in pairs], 5)
    ours = IBM(pairs).fit(5, 0)
    for source, target in pairs:
        for f, e in product(source, [NULL, *target]):
            expected = theirs.translation_table[f][e or None]
            assert ours.probability(f, e) == pytest.approx(expected, rel=1e-9)


def test_a_repeated_word_counts_each_time():
    ibm = IBM([(["A", "A", "B"], ["a"])]).fit(1, 0)
    assert ibm.probability("A", "a") == pytest.approx(2 / 3)


def test_only_model_2_tells_two_copies_of_a_word_apart():
    pairs = [(["A", "B", "A", "X"], ["a", "b", "a"]), *corpus(200)]
    assert (2, 0) in IBM(pairs).fit(5, 0).links()[0]
    assert {(0, 0), (1, 1), (2, 2)} <= IBM(pairs).fit(5, 5).links()[0]


def test_model_2_leaves_a_word_that_translates_nothing_unlinked():
    pairs = [([*f[:-1], "X"], e) for f, e in corpus(200)]
    for (f, _), links in zip(pairs, IBM(pairs).fit(5, 20).links(), strict=True):
        assert {j for j, _ in links} == set(range(len(f) - 1))


def test_words_that_never_met_have_probability_zero():
    ibm = IBM([(["A"], ["a"]), (["B"], ["b"])]).fit()
    assert ibm.probability("A", "b") == ibm.probability("A", "new") == 0


def test_empty_sentences_get_no_links():
    pairs = [([], ["a"]), (["A"], []), ([], []), *corpus(5)]
    assert IBM(pairs).fit().links()[:3] == [set(), set(), set()]
    with pytest.raises(ValueError, match="no words"):
        IBM([])


def test_many_rounds_do_not_underflow_into_nan():
    ibm = IBM(corpus(10)).fit(5, 1500)
    assert math.isfinite(ibm.step(2))


def test_the_size_of_a_chunk_does_not_change_what_is_learned(monkeypatch):
    whole = IBM(corpus(100)).fit()
    monkeypatch.setattr(ibm_module, "CHUNK", 3)
    parts = IBM(corpus(100)).fit()
    assert len(parts.chunks) > 3 * len(whole.chunks)
    assert parts.t == pytest.approx(whole.t, rel=1e-9)
    assert parts.r == pytest.approx(whole.r, rel=1e-9)
    assert parts.links() == whole.links()


def test_em_takes_under_8_bytes_for_each_cell_of_the_corpus():
    rng = random.Random(0)
    pairs = [(rng.choices("ABCDE", k=10), rng.choices("abc", k=9)) for _ in range(8000)]
    tracemalloc.start()
    IBM(pairs).fit(1, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak / (len(pairs) * 10 * 10) < 8
