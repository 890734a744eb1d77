import itertools

import numpy as np
import pytest

import tinyattn as ta
from tinyattn import Tensor, nn
from tinyattn.models import Translator, beam_search, greedy, sampling, search
from tinyattn.models.blocks import Block
from tinyattn.models.fused.block import covers
from tinyattn.models.symbols import BOS, EOS, UNK
from tinyattn.nest import leaves
from tinyattn.train.systems.catalog import MODELS, find_model
from tinyattn.train.trainer import checks
from tinyattn.train.trainer.twins import Code, for_search, for_training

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
    monkeypatch.setattr(search, "length_limit", lambda model, source: 3)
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
    ("options", "expected"),
    [
        ({}, [0.1, 0.6, 0.3]),
        ({"temperature": 0.5}, [1 / 46, 36 / 46, 9 / 46]),
        ({"top_k": 2}, [0, 2 / 3, 1 / 3]),
        ({"top_p": 0.61}, [0, 2 / 3, 1 / 3]),
        ({"top_p": 0.59}, [0, 1, 0]),
        ({"temperature": 0}, [0, 1, 0]),
    ],
)
def test_draws_follow_temperature_top_k_and_top_p(options, expected):
    random, log_p = np.random.default_rng(0), np.log([0.1, 0.6, 0.3])
    draws = [sampling.draw(log_p, random, **options) for _ in range(2000)]
    shares = np.bincount(draws, minlength=3) / 2000
    assert shares == pytest.approx(expected, abs=0.03)


def test_samples_go_on_from_their_prompts_and_never_draw_unk():
    model = Bigrams({BOS: {UNK: 0.9, A: 0.1}, A: {B: 1.0}, B: {EOS: 1.0}})
    prompts = [[BOS], [BOS, B, B, A], [BOS, B]]
    assert sampling.sample(model, [[]] * 3, prompts, np.argmax) == [[A, B], [B], []]
    assert sampling.next_probabilities(model, [], [BOS])[A] == pytest.approx(0.1)


class Remembering(Translator):
    """Its state has a part that is passed on, a view of that, and a growing list."""

    def __init__(self):
        self.output = ta.sin

    def encode(self, source, mask):
        return Tensor(1.0 * source[:, :1]), None, []

    def decode(self, state, ids):
        source, view, past = state
        x = source + (0 if view is None else view) + ids
        x = x + sum(0.3 * t * earlier for t, earlier in enumerate(past, 1))
        state = source, source[:, :1], [*past, Tensor(1.0 * ids)]
        return x[:, :, None] * np.arange(6), state, {}


@pytest.mark.parametrize("beam", [1, 2, 5])
def test_the_batched_beam_keeps_each_prefix_with_its_own_state(beam):
    model, sources = Remembering(), [[4 + n] * (1 + n % 3) for n in range(9)]
    for source, found in zip(sources, beam_search(model, sources, beam), strict=True):
        plain = search.beam_search_one(model, source, beam)
        assert [h.ids for h in found] == [h.ids for h in plain]
        assert [h.score for h in found] == pytest.approx([h.score for h in plain])


@pytest.mark.parametrize("name", ["transformer", "lm", "t5", "gpt2", "llama"])
@pytest.mark.parametrize("variant", [0, 1, 2])
def test_a_search_with_the_twins_reads_as_the_plain_code_does(name, variant):
    settings = [{}, *checks.VARIANTS[name], {}, {}][variant]
    model, results = checks.tiny(find_model(name), settings), []
    for twins in (False, True):
        with model.evaluating(), ta.fused.enabled(twins):
            state = model.encode(checks.SOURCE, checks.SOURCE != 0)
            first, state, maps = model.decode(state, checks.INPUT[:, :3])
            results.append(leaves([first, maps, model.decode(state, checks.INPUT)]))
    for plain, fast in zip(*results, strict=True):
        np.testing.assert_allclose(plain, fast, rtol=1e-4, atol=1e-5)


def test_an_edit_to_a_block_is_not_lost_in_a_search(monkeypatch):
    model = checks.tiny(MODELS["transformer"], {})
    assert for_search(model) is Code.FUSED
    monkeypatch.setattr(Block, "feed_forward", lambda self, x: ta.tanh(x))
    assert (for_training(model), for_search(model)) == (Code.FUSED, Code.EDITED)
    model.decoder.blocks[0].widen.forward = lambda x: 0 * x
    assert not covers(model.eval().decoder.blocks[0], Tensor([[[1.0]]]))
    assert covers(model.decoder.blocks[1], Tensor([[[1.0]]]))
