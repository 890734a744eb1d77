import math
import random
from itertools import product

import pytest

from tinyattn.models.classic.ngram import EDGE, NGram

rng = random.Random(0)
TEXT = [rng.choices("abcd", [8, 4, 2, 1], k=rng.randint(0, 7)) for _ in range(40)]


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_probabilities_sum_to_one_after_any_history(order):
    lm = NGram(order).fit(TEXT)
    outcomes = [*"abcd", EDGE, "unknown"]
    for length in range(4):
        for history in product(outcomes, repeat=length):
            total = sum(math.exp(lm.log_prob(history, word)) for word in outcomes)
            assert total == pytest.approx(1, abs=1e-12)


def test_a_bigram_matches_the_formula_worked_out():
    lm = NGram(2).fit([["a", "b"], ["a", "b"], ["a"]])
    # Four different bigrams: one ends in a, one in b, two in EDGE.
    unigram = (1 - 0.75) / 4 + 0.75 * 3 / 4 * (1 / 4)
    bigram = (2 - 0.75) / 3 + 0.75 * 2 / 3 * unigram
    assert math.exp(lm.log_prob(("a",), "b")) == pytest.approx(bigram)


def test_a_frequent_word_with_one_context_is_a_poor_guess_elsewhere():
    lm = NGram(2).fit([["san", "francisco"]] * 20 + [[w, "glasses"] for w in "abc"])
    assert lm.log_prob(("new",), "glasses") > lm.log_prob(("new",), "francisco")


def test_shortening_the_history_changes_no_probability():
    lm = NGram(4).fit(TEXT[:20])
    for words in [*TEXT[20:], ["a", "unknown", "b", "a"]]:
        steps = [lm.log_prob((EDGE, *words[:n]), w) for n, w in enumerate(words)]
        total, history = lm.extend((EDGE,), words)
        assert total == pytest.approx(sum(steps))
        assert len(history) <= 3


def test_the_perplexity_of_fair_draws_is_the_number_of_outcomes():
    draws = "".join(random.Random(1).choices("abc ", k=20_000)).split(" ")
    lm = NGram(2).fit(draws[:4000])
    assert lm.perplexity(draws[4000:]) == pytest.approx(4, rel=0.01)


def test_the_window_hides_what_came_before_it():
    text = [list("axxb"), list("cxxd")] * 50
    # Of five predictions, the first is a coin toss; so is the fourth, to a trigram.
    assert NGram(3).fit(text).perplexity(text) == pytest.approx(4**0.2, rel=0.02)
    assert NGram(4).fit(text).perplexity(text) == pytest.approx(2**0.2, rel=0.02)


def test_impossible_requests_are_refused():
    with pytest.raises(ValueError, match="order is 0"):
        NGram(0)
    with pytest.raises(ValueError, match="no text"):
        NGram().fit(TEXT).perplexity([])
