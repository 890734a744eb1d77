import statistics

import numpy as np
import pytest

from tinyattn.train.data import significance
from tinyattn.train.data.significance import seeds_p_value, sentences_p_value


def p_of_simulated_systems(seed, error_rates, length):
    """Each system replaces each word of the reference with its own chance."""
    random = np.random.default_rng(seed)
    words = random.integers(50, size=(12, length))
    wrong = [np.where(random.random(words.shape) < p, 99, words) for p in error_rates]
    a, b, references = ([" ".join(map(str, x)) for x in y] for y in [*wrong, words])
    return sentences_p_value(a, b, references, tokenized=True)


@pytest.mark.parametrize("length", [1, 6], ids=["exact match", "BLEU"])
def test_equally_good_systems_raise_few_false_alarms(monkeypatch, length):
    """A one-sided test would have about 40% of its p-values under 0.2."""
    monkeypatch.setattr(significance, "SHUFFLES", 49)
    found = [p_of_simulated_systems(seed, [0.2, 0.2], length) for seed in range(100)]
    assert sum(p <= 0.2 for p in found) <= 28  # 20, plus two standard deviations


def test_a_far_better_system_is_found(monkeypatch):
    monkeypatch.setattr(significance, "SHUFFLES", 999)
    assert p_of_simulated_systems(0, [0.05, 0.5], 6) < 0.01


def test_a_difference_in_one_sentence_proves_nothing(monkeypatch):
    monkeypatch.setattr(significance, "SHUFFLES", 99)
    references = [f"it is number {n} now" for n in range(30)]
    assert sentences_p_value(references, ["no", *references[1:]], references, True) == 1


@pytest.mark.parametrize(
    ("t", "n", "p"), [(4.303, 2, 0.05), (2.776, 3, 0.05), (4.604, 3, 0.01), (0, 3, 1)]
)
def test_the_seeds_p_value_is_that_of_the_tables_of_students_t(t, n, p):
    """Two samples of n with equal variance have 2n - 2 degrees of freedom."""
    a = [float(i) for i in range(n)]
    gap = t * (2 * statistics.variance(a) / n) ** 0.5
    found = seeds_p_value(a, [x + gap for x in a])
    assert found == pytest.approx(p, abs=1e-4)


def test_the_seeds_p_value_allows_for_unequal_spreads_and_for_none():
    # Only one side varies, so there is one degree of freedom, and t = 1 gives a half.
    assert seeds_p_value([5, 5, 5], [5, 7]) == pytest.approx(0.5, abs=1e-4)
    assert seeds_p_value([5, 5], [6, 6]) == 0
    assert seeds_p_value([5, 5], [5, 5]) == 1
    assert seeds_p_value([5], [6, 7]) is None
