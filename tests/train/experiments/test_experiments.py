"""Every experiment runs, its flags act, and its measures match hand-worked values."""

import argparse
import json
import math

import numpy as np
import pytest

from tinyattn import nn
from tinyattn.models.cho import Cho
from tinyattn.models.classic.lexicon import NOUNS
from tinyattn.models.transformer import Transformer
from tinyattn.train import cli
from tinyattn.train.data.batches import arrays
from tinyattn.train.experiments import (
    NAMES,
    alignment,
    order,
    pronoun,
    reversal,
    silence,
)
from tinyattn.train.experiments.kit import riddles, sentences, trials
from tinyattn.train.experiments.kit.harness import Table, plain
from tinyattn.train.experiments.kit.sentences import Sentence
from tinyattn.train.trainer import machine

NOUN = {noun.english: noun for noun in NOUNS}
CORPUS = sentences.training_set(60, longest=8, without=[])
CHO = {"cho": trials.Variant(Cho)}


@pytest.fixture
def experiment(tmp_path, capsys):
    def run(name, *flags):
        status = cli.main(["experiment", name, "--out", str(tmp_path), *flags])
        return status, *capsys.readouterr()

    return run


def train(variants=CHO, corpus=CORPUS, seeds=1, quick=True, **changes):
    args = argparse.Namespace(quick=quick, seeds=seeds, set=changes)
    return trials.train_all(variants, corpus, args)


def sentence(english, french, links=()):
    return Sentence(english.split(), french.split(), set(links))


# The command.


@pytest.mark.parametrize("name", NAMES)
def test_each_prints_a_question_a_table_and_a_figure(name, experiment, tmp_path):
    status, out, err = experiment(name, "--quick")
    assert status == 0, err
    figure = tmp_path / f"{name}-quick.png"
    assert "?" in out.split("\n\n")[0]
    assert "\n|--" in out
    assert "these numbers mean nothing" in out
    assert out.endswith(f"Figure: {figure}\n")
    assert figure.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("reversal", ["--seeds", "0"], "1 or more"),
        ("reversal", ["--set", "steps"], "KEY=VALUE"),
        ("reversal", ["--set", "steps=0"], "a whole number, 1 or more"),
        ("reversal", ["--set", "optimizer=lion"], "one of adam, muon, sgd"),
        (
            "reversal",
            ["--set", "heads=2"],
            "no setting 'heads'. --set can change steps",
        ),
        ("reversal", ["--set", "reverse=false"], "compares values of 'reverse'"),
        ("reversal", ["--set", "label_smoothing=1"], "below 1"),
        ("reversal", ["--set", "lr=1e9", "warmup=0"], "diverged"),
        ("heads", ["--set", "width=6"], "heads"),
        ("luong", ["--set", "hidden=7"], "even number"),
        ("bottlenek", [], "Choose from bottleneck"),
    ],
)
def test_a_mistake_is_named_and_draws_nothing(
    name, flags, message, experiment, tmp_path
):
    status, out, err = experiment(name, "--quick", *flags)
    assert (status, out) == (2, "")
    assert message in err
    assert not list(tmp_path.iterdir())


def test_a_folder_that_cannot_be_made_is_refused_before_training(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert cli.main(["experiment", "luong", "--out", str(tmp_path / "file")]) == 2
    err = capsys.readouterr().err
    assert "Give --out another folder" in err
    assert "Training" not in err


def test_seeds_and_settings_reach_the_table(experiment):
    flags = "--quick", "--json", "--seeds", "2", "--set", "width=4", "steps=2"
    result = json.loads(experiment("heads", *flags)[1])
    one_head, four_heads, deep, _ = result["tables"][0]["rows"]
    assert one_head[1] == four_heads[1] < deep[1]  # parameters
    assert len(set(one_head[2])) == 2  # a perplexity for each seed
    assert " width=4 " in result["notes"][0]
    assert " steps=2 " in result["notes"][0]


def test_a_table_shows_the_mean_and_the_sample_deviation():
    table = Table("T", ["a", "b", "c", "d"], [[[1.0, 2.0, 6.0], [2.0], 1200, None]])
    assert str(table).splitlines()[-1] == "| 3.0 ± 2.6 | 2.0 | 1,200 |   |"
    assert plain([np.float32(1.5), math.nan]) == [1.5, None]


# Training.


def test_a_setting_goes_to_the_models_that_have_it():
    variants = CHO | {"transformer": trials.Variant(Transformer, {"heads": 2})}
    [cho], [transformer] = train(variants, hidden="6", layers="3", steps="5").values()
    assert cho.model.start.weight.shape == (6, 6)
    assert len(transformer.model.encoder.blocks) == 3
    assert len(cho.losses) == len(transformer.losses) == 5


def test_the_rate_changes_every_loss_but_the_first():
    [usual], [slow] = train()["cho"], train(lr="0.0001")["cho"]
    same = [a == b for a, b in zip(usual.losses, slow.losses, strict=True)]
    assert same == [True, False, False]


def test_processes_train_the_same_models_as_one_core_does(monkeypatch, capsys):
    here = train(seeds=2)["cho"]
    monkeypatch.setattr(machine, "cores", lambda: 2)
    there = train(seeds=2, quick=False, width="8", hidden="8", steps="3")["cho"]
    assert "2 at a time" in capsys.readouterr().err
    assert here[0].losses != here[1].losses
    for a, b in zip(here, there, strict=True):
        assert a.losses == b.losses
        assert a.perplexity(CORPUS) == b.perplexity(CORPUS)


def test_an_edit_to_the_plain_code_is_trained(monkeypatch, capsys):
    monkeypatch.setattr(trials.checks, "twins_agree", lambda model: False)
    [trial] = train()["cho"]
    assert not trial.twins
    assert "the plain code trains" in capsys.readouterr().err


def test_a_model_that_has_learned_its_corpus_scores_perfectly():
    corpus = [sentence("a b c d", "w x y z"), sentence("b a", "z y x w w")]
    [trial] = train(corpus=corpus, steps="60", lr="0.05", warmup="5")["cho"]
    assert trial.translate(corpus) == ["w x y z", "z y x w w"]
    assert trial.bleu(corpus) == pytest.approx(100)
    assert trial.perplexity(corpus) < 1.1


def test_perplexity_counts_each_word_and_eos_and_no_padding():
    [trial] = train()["cho"]
    loss = trial.model.loss(*arrays(trial.examples(CORPUS))).item()
    tokens = sum(len(s.french) + 1 for s in CORPUS)
    assert trial.perplexity(CORPUS) == pytest.approx(math.exp(loss / tokens), rel=1e-4)
    trial.model.output.weight = nn.Parameter(trial.model.output.weight.numpy() * 0)
    assert trial.perplexity(CORPUS) == pytest.approx(len(trial.tokenizer), rel=1e-4)


# Sentences and measures.


def test_held_out_sentences_are_distinct_and_kept_out_of_training(monkeypatch):
    monkeypatch.setattr(sentences, "TEST_SEED", sentences.TRAIN_SEED)  # the worst case
    test = sentences.held_out(40, 4, 6)
    kept = sentences.training_set(100, 6, without=test)
    words = {tuple(s.english) for s in test}
    assert len(words) == 40
    assert {len(w) for w in words} == {4, 5, 6}
    assert max(len(s.english) for s in kept) == 6
    assert not words & {tuple(s.english) for s in kept}


def test_links_come_from_the_strongest_word_and_never_from_eos():
    weights = np.array([[0.1, 0.3, 0.6], [0.7, 0.2, 0.1], [0.5, 0.1, 0.4]])
    assert sentences.strongest(weights) == {(1, 0), (0, 1)}
    assert sentences.strongest(weights, just_read=True) == {(0, 0), (0, 1)}


def test_alignment_measures_on_one_sentence():
    gold = {(0, 0), (2, 1), (1, 2), (3, 3), (3, 4)}
    test = [sentence("the black cat slept", "le chat noir a dormi", gold)]
    guess = alignment.diagonal(test[0])
    assert guess == {(0, 0), (1, 1), (2, 2), (2, 3), (3, 4)}
    assert sentences.error_rate([guess], test) == pytest.approx(100 * (1 - 4 / 10))
    assert alignment.moved(gold) == {1, 2}
    assert alignment.moved({(0, 0), (0, 1), (1, 0), (1, 1)}) == set()  # one phrase
    assert alignment.moved_and_found([guess], test) == 0
    assert alignment.moved_and_found([{(2, 1), (0, 2)}], test) == 50
    assert alignment.pointed_at(alignment.SHOWN.links) == "area economic european"


def test_ibm_links_point_from_english_to_french():
    corpus = [sentence(*p) for p in [("a", "x"), ("b", "y"), ("c", "z"), ("d", "w")]]
    found = alignment.ibm_links(corpus * 3, [sentence("a b c", "z x y")])
    assert list(found.values()) == [[{(0, 1), (1, 2), (2, 0)}]] * 3


def test_loss_by_third_weighs_every_word_alike():
    losses = [np.array([1.0, 2, 3]), np.array([4.0, 4, 5, 5, 9, 9])]
    assert reversal.by_third(losses) == [3, 4, 7]


def test_only_a_transformer_without_positions_is_blind_to_order():
    pairs = [("cat", "dog"), ("owl", "hen"), ("cow", "elephant")]
    one_way = [order.saw(NOUN[a], NOUN[b]) for a, b in pairs]
    other_way = [order.saw(NOUN[b], NOUN[a]) for a, b in pairs]
    assert " ".join(other_way[2].french) == "l' éléphant a vu la vache ."
    settings = {"steps": "100", "width": "32", "ffn": "32", "layers": "1"}
    variants = {name: order.VARIANTS[name] for name in ("no positions", "sinusoidal")}
    [blind], [placed] = train(variants, one_way + other_way, **settings).values()
    assert order.change_on_shuffling(blind, one_way[0]) < 1e-5
    assert order.change_on_shuffling(placed, one_way[0]) > 0.1
    assert order.who_saw_whom(blind, one_way, other_way) == 50
    assert order.who_saw_whom(placed, one_way, other_way) == 100


def test_the_riddles_test_nouns_that_are_known_but_never_met():
    seen, unseen = riddles.riddles(1, 1)

    def nouns(asked):  # read from the text, not from the labels
        return {frozenset(NOUN.keys() & r.sentence.english) for r in asked}

    assert len(nouns(unseen)) == 2 * riddles.HELD_OUT
    assert {"animal", "street"} in nouns(unseen)
    assert not nouns(seen) & nouns(unseen)
    assert set().union(*nouns(unseen)) <= set().union(*nouns(seen))


def test_no_shortcut_beats_chance_on_the_riddles():
    _, unseen = riddles.riddles(1, 1)
    cells = []
    for r in unseen:
        english, answer = r.sentence.english, r.sentence.french[r.place]
        assert answer == ("elle" if r.meant.feminine else "il")
        assert r.meant.feminine != r.other.feminine
        is_first = english.index(r.meant.english) < english.index(r.other.english)
        cells.append((is_first, answer))
    assert [cells.count(cell) for cell in set(cells)] == [riddles.HELD_OUT] * 4


def test_the_pronoun_is_judged_by_the_likelier_of_the_two():
    class PrefersElle:
        def surprise(self, asked):
            return [np.array([w != "elle" for w in s.french], float) for s in asked]

    _, unseen = riddles.riddles(1, 1)
    feminine = ["elle" in r.sentence.french for r in unseen]
    assert pronoun.right(PrefersElle(), unseen) == feminine


def test_weight_on_a_noun_is_read_at_its_own_place(monkeypatch):
    text = pronoun.SHOWN[1]  # the animal didn't cross the street because it was wide
    riddle = riddles.Riddle(text, meant=NOUN["street"], other=NOUN["animal"])
    english, french = np.zeros((2, 1, 1, 1, 16))
    english[..., [1, 4, 5, 9]] = 0.1, 0.2, 0.3, 0.4  # animal, the, street, wide
    french[..., [0, 1, 7, 8]] = 0.1, 0.2, 0.3, 0.4  # BOS, l', la, rue
    weights = {"cross": english, "self": french}
    monkeypatch.setattr(pronoun, "looking", lambda trial, asked: weights)
    found = pronoun.on_the_nouns(None, [riddle])
    assert np.allclose(found["cross"], [[0.5, 0.1]])
    assert np.allclose(found["self"], [[0.7, 0.2]])


def test_the_heads_are_read_at_the_step_that_writes_the_pronoun():
    variants = {"t": pronoun.VARIANTS["transformer"]}
    [trial] = train(variants, pronoun.SHOWN, layers="2")["t"]
    weights = pronoun.looking(trial, pronoun.SHOWN)
    assert all(a.shape[:3] == (2, 2, 4) for a in weights.values())
    assert all(np.allclose(a.sum(axis=-1), 1) for a in weights.values())
    # It has read BOS and the ten words up to qu', and not the pronoun itself.
    assert (weights["self"][..., :11] > 0).all()
    assert (weights["self"][..., 11:] == 0).all()


def test_a_silenced_head_is_one_whose_output_columns_are_zero():
    model = Transformer(9, width=8, heads=4, layers=2, ffn=8).eval()
    batch = arrays([([4, 5], [6, 7, 8])])
    whole = model.loss(*batch).item()
    heads = [silence.Head("cross", 1, 2), silence.Head("cross", 1, 0)]
    with silence.silenced(model, heads):
        found = model.loss(*batch).item()
    model.decoder.blocks[1].cross_attention.output.weight.data[:, [0, 1, 4, 5]] = 0
    assert found == pytest.approx(model.loss(*batch).item(), rel=1e-6) != whole
