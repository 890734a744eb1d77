"""The word-based and the phrase-based system, on a small synthetic language pair."""

import inspect
import math
import random
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load, save

from tinyattn.models.classic.phrase_smt import PhraseSMT, extract, phrase_entries
from tinyattn.models.classic.table import Table
from tinyattn.models.classic.word_smt import WordSMT

NOUNS = {"cat": "chat", "dog": "chien", "baby": "bébé", "rat": "rat"}
COLOURS = {"": "", "black": "noir", "red": "rouge", "grey": "gris"}
VERBS = {"sleeps": "dort", "eats": "mange", "falls": "tombe", "skis": "fait du ski"}
PAIRS = [
    (f"The {c} {n} {v}".split(), f"Le {NOUNS[n]} {COLOURS[c]} {VERBS[v]}".split())
    for c, n, v in product(COLOURS, NOUNS, VERBS)
]
random.Random(0).shuffle(PAIRS)
TRAIN, VAL, TEST = PAIRS[:44], PAIRS[44:52], PAIRS[52:]

both_systems = pytest.mark.parametrize("system", [WordSMT, PhraseSMT])


def exact(outputs, references):
    return sum(a == b for a, b in zip(outputs, references, strict=True))


def trained(system, train=TRAIN, val=VAL, score=exact, **settings):
    model = system(**settings)
    model.fit(train, val, score)
    return model


@both_systems
def test_unseen_sentences_are_translated_and_reordered(system):
    model = trained(system, [pair for pair in TRAIN if "skis" not in pair[0]])
    model.weights["distortion"] = 0.5  # every adjective moves, so jumps must be cheap
    for source, target in TEST:
        assert "skis" in source or model.translate(source) == target


def test_only_phrases_turn_one_word_into_three():
    source = ["The", "cat", "skis"]
    assert trained(PhraseSMT).translate(source) == ["Le", "chat", "fait", "du", "ski"]
    assert len(trained(WordSMT).translate(source)) <= 3


@both_systems
def test_an_unknown_word_is_copied_and_the_explanation_says_so(system):
    model = trained(system)
    assert model.translate(["The", "Zoë", "eats"]) == ["Le", "Zoë", "mange"]
    lines = model.explain(["The", "Zoë", "eats"])
    assert lines == ["The -> Le", "Zoë -> Zoë (copied)", "eats -> mange"]


@both_systems
def test_empty_and_very_long_sentences_are_translated(system):
    model = trained(system)
    assert model.translate([]) == model.explain([]) == []
    output = model.translate(["The", "dog", "eats", "Zoë"] * 500, beam=2)
    assert output.count("Zoë") == output.count("chien") == 500


@both_systems
def test_everything_learned_survives_safetensors(system):
    model, copy = trained(system), system()
    model.weights["words"] += 0.5
    copy.load_state_dict(load(save(model.state_dict())))
    assert (copy.table, copy.weights) == (model.table, model.weights)
    assert vars(copy.lm) == vars(model.lm)
    assert all(copy.translate(source) == model.translate(source) for source, _ in TEST)


def test_the_other_systems_state_is_refused():
    with pytest.raises(ValueError, match="not saved by a WordSMT"):
        WordSMT().load_state_dict(trained(PhraseSMT).state_dict())


@both_systems
def test_training_on_twenty_pairs_twice_gives_the_same_model(system):
    first, second = (trained(system, TRAIN[:20]).state_dict() for _ in range(2))
    assert all(np.array_equal(first[name], second[name]) for name in first)


def test_tuning_fixes_a_bad_weight():
    model = trained(WordSMT, tune_on=0)
    source, target = ["The", "black", "cat", "eats"], ["Le", "chat", "noir", "mange"]
    for distortion in np.arange(0, 10, 0.1):  # until the adjective cannot move
        model.weights["distortion"] = distortion
        if model.translate(source) != target:
            break
    assert model.translate(source) != target
    model.tune([(source, target)], exact)
    assert model.translate(source) == target


@both_systems
def test_empty_and_overlong_training_pairs_are_passed_over(system):
    odd = [([], ["a"]), (["a"], []), (["a"] * 5000, ["b"] * 5000)]
    assert trained(system, TRAIN + odd, val=[]).table == trained(system).table
    with pytest.raises(ValueError, match="No training pair"):
        trained(system, odd)


@both_systems
def test_every_setting_is_described_and_checked(system):
    for name in inspect.signature(system).parameters:
        assert f" {name}: " in system.__doc__ + system.__base__.__doc__
        with pytest.raises(ValueError, match=f"{name} is -1"):
            system(**{name: -1})
    with pytest.raises(ValueError, match="beam is 0"):
        system().translate(["a"], beam=0)


@both_systems
@pytest.mark.parametrize("name", ["model1_rounds", "model2_rounds", "order", "beam"])
def test_a_setting_that_would_never_finish_is_refused(system, name):
    with pytest.raises(ValueError, match=f"{name} is too large; .* at most 10,000"):
        system(**{name: 10**20})


@both_systems
def test_a_huge_setting_that_only_means_all_is_accepted(system):
    model = trained(system, choices=10**18, max_jump=10**18, tune_on=10**18)
    assert model.translate(["The", "cat", "eats"]) == ["Le", "chat", "mange"]


@given(st.sets(st.tuples(st.integers(0, 4), st.integers(0, 5)), max_size=6))
def test_extraction_finds_exactly_the_consistent_phrase_pairs(links):
    def spans(length):
        return [slice(a, a + n) for n in (1, 2, 3) for a in range(length - n + 1)]

    expected = []
    for f, e in product(spans(5), spans(6)):
        from_f = {(j, i) for j, i in links if f.start <= j < f.stop}
        from_e = {(j, i) for j, i in links if e.start <= i < e.stop}
        if from_f and from_f == from_e:
            expected.append((f, e))
    assert sorted(extract(links, 5, 6, 3)) == sorted(expected)


def test_phrase_features_match_the_counts_worked_out():
    pairs = [(["a"], ["x", "y"]), (["a"], ["x"]), (["a"], ["x"]), (["b"], ["x"])]
    links = [[(0, 0), (0, 1)], [(0, 0)], [(0, 0)], [(0, 0)]]
    table = Table.from_entries(phrase_entries(pairs, links, 2, 5))
    features = table[("a",)][("x", "y")]
    expected = [1, 1 / 3, (3 / 4 + 1) / 2, 3 / 4 * 1 / 4]
    assert [math.exp(value) for value in features] == pytest.approx(expected)
