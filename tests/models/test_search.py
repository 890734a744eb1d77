import itertools

import numpy as np
import pytest

from tinyattn import Tensor, nn
from tinyattn.models import Translator, beam_search, greedy, sampling, search
from tinyattn.models.symbols import BOS, EOS, UNK
from tinyattn.train.systems.catalog import MODELS
from tinyattn.train.trainer import checks

A, B = 4, 5


class Bigrams(Translator):
    """The next token's probabilities are a table's row for the last token."""

    def __init__(self, rows):
        super().__init__(6, 6, dropout=0.0, tied=False)
        self.output.weight = nn.Parameter(np.eye(6))
        self.table = np.full((6, 6), -1000.0)
        for last, row in rows.items():
            self.table[last, list(row)] = np.log(list(row.values()))

    def encode(self, source, mask):
        return None

    def decode(self, state, ids):
        return Tensor(self.table[ids]), state, {}


EARLY_END = Bigrams({BOS: {EOS: 0.55, A: 0.45}, A: {B: 1.0}, B: {EOS: 1.0}})


def test_the_search_does_not_stop_at_the_first_ending():
    [[best, second]] = beam_search(EARLY_END, [[A]], beam=2)
    assert best.ids == [A, B]
    assert best.score == pytest.approx(np.log(0.45) / 3)
    assert second == ([], pytest.approx(np.log(0.55)))


def test_without_a_length_penalty_the_likelier_short_one_wins():
    assert beam_search(EARLY_END, [[A]], 2, length_penalty=0)[0][0].ids == []
    assert greedy(EARLY_END, [[A]]) == [[]]


def test_each_sentence_has_its_own_length_limit():
    endless = Bigrams({BOS: {A: 1.0}, A: {A: 1.0}})
    sources = [[A], [A] * 3, [A] * 9]
    assert [len(ids) for ids in greedy(endless, sources)] == [12, 16, 28]
    assert [len(h[0].ids) for h in beam_search(endless, sources, 1)] == [12, 16, 28]


@pytest.mark.parametrize("name", ["sutskever", "bahdanau", "luong", "transformer"])
def test_a_wide_beam_equals_exhaustive_search(name, monkeypatch):
    monkeypatch.setattr(search, "length_limit", lambda source: 3)
    monkeypatch.setattr(checks, "VOCABULARY", 6)
    model, source = checks.tiny(MODELS[name], {}), [A, B, B]
    everything = {
        ids: search.force(model, source, list(ids))[0].mean()
        for length in range(4)
        for ids in itertools.product([UNK, A, B], repeat=length)
    }
    found = beam_search(model, [[B], source], beam=len(everything))[1]
    assert {tuple(h.ids): h.score for h in found} == pytest.approx(everything, abs=1e-5)
    assert tuple(found[0].ids) == max(everything, key=everything.get)


@pytest.mark.parametrize(
    ("temperature", "top_k", "expected"),
    [
        (1, None, [0.1, 0.6, 0.3]),
        (0.5, None, [1 / 46, 36 / 46, 9 / 46]),
        (1, 2, [0, 2 / 3, 1 / 3]),
        (0, None, [0, 1, 0]),
    ],
)
def test_draws_follow_temperature_and_top_k(temperature, top_k, expected):
    random = np.random.default_rng(0)
    log_p = np.array(
        [-np.inf, 0, -np.inf, *np.log([0.1, 0.6, 0.3])]
    )  # UNK is likeliest
    draws = [sampling.draw(log_p, random, temperature, top_k) for _ in range(2000)]
    shares = np.bincount(draws, minlength=6) / 2000
    assert shares == pytest.approx([0, 0, 0, *expected], abs=0.03)


def test_a_sample_goes_on_from_its_prompt():
    assert sampling.sample(EARLY_END, [A], np.random.default_rng(0)) == [B]
    assert sampling.next_probabilities(EARLY_END, [])[A] == pytest.approx(0.45)
