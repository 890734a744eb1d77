"""The harness and its flags, the training of variants, and their measures."""

import argparse
import json
import math
import sys
import textwrap
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from support.runs import command, in_new_process
from tinyattn import nn
from tinyattn.models.cho import Cho
from tinyattn.models.classic.lexicon import NOUNS
from tinyattn.models.transformer import Transformer
from tinyattn.train import cli
from tinyattn.train.data.batches import arrays
from tinyattn.train.experiments import alignment, order, pronoun, reversal
from tinyattn.train.experiments.kit import Report, harness, riddles, sentences, trials
from tinyattn.train.experiments.kit.sentences import Sentence
from tinyattn.train.experiments.kit.silencing import silenced
from tinyattn.train.trainer import machine, twins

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
    return trials.train_all(args, Report(), variants, corpus)


def sentence(english, french, links=()):
    return Sentence(english.split(), french.split(), set(links))


# The command.


def test_the_example_script_runs_wherever_it_is_saved(tmp_path):
    example = harness.__doc__.partition("saved:\n")[2].partition("\nThe docstring")[0]
    (script := tmp_path / "dot_size.py").write_text(textwrap.dedent(example), "utf-8")
    flags = "--quick", "--size", "3", "--out", tmp_path
    done = in_new_process([sys.executable, script, *flags])
    out = done.stdout.decode().replace("\r", "")
    question, _, table, note, figure = out.split("\n\n")
    assert question == "How large is a dot product?"
    assert table.splitlines()[-1].split()[1] == "3"
    assert "these numbers mean nothing" in note
    assert figure == f"Figure: {tmp_path / 'dot-size-quick.png'}\n"
    assert (tmp_path / "dot-size-quick.png").read_bytes().startswith(b"\x89PNG")


def test_the_list_has_a_question_for_each_script(capsys):
    listed = json.loads(command(capsys, "experiment", "--json")[0])
    files = Path(order.__file__).parent.glob("[a-z]*.py")
    assert {x["name"] for x in listed} == {f.stem.replace("_", "-") for f in files}
    assert all(x["question"].endswith("?") for x in listed)


def test_a_users_files_are_never_replaced(experiment, tmp_path):
    mine = [tmp_path / "sonnets-quick.png", tmp_path / "silence-quick" / "data.json"]
    mine[1].parent.mkdir()
    for file in mine:
        file.write_text("mine", "utf-8")
    for _ in range(2):  # the second time, it replaces its own picture
        assert experiment("sonnets", "--quick")[1].endswith("sonnets-quick-2.png\n")
    assert experiment("silence", "--quick")[0] == 2
    assert [file.read_text("utf-8") for file in mine] == ["mine", "mine"]


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("reversal", ["--seeds", "0"], "1 or more"),
        ("reversal", ["--set", "steps"], "KEY=VALUE"),
        ("reversal", ["--set", "steps=0"], "a whole number, 1 or more"),
        (
            "reversal",
            ["--set", "heads=2"],
            "no setting 'heads'. --set can change steps",
        ),
        ("reversal", ["--set", "reverse=false"], "compares values of 'reverse'"),
        ("reversal", ["--set", "lr=1e9", "warmup=0"], "diverged"),
        ("heads", ["--set", "width=6"], "heads"),
        ("speedrun", ["--set", "lr=0.1"], "compares values of 'lr'"),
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


@pytest.mark.parametrize(
    ("found", "best", "said"),
    [
        ({"a": [1, 3], "b": [5, 5]}, max, 'highest x is 5.0, for "b".'),
        ({"a": [1, 3], "b": [5, 5]}, min, 'lowest x is 2.0, for "a".'),
        ({"a": [1, 4], "b": [5, 5]}, max, 'too close to be ranked against "a".'),
        ({"a": 2, "b": 1, "c": 2}, max, 'too close to be ranked against "c".'),
    ],
)
def test_a_winner_must_lead_by_twice_the_spread_of_the_seeds(found, best, said):
    report = Report()
    report.rank("x", found, best)
    assert report.notes[0].endswith(said)


def test_a_table_has_every_seed_in_json_and_their_mean_and_deviation_in_text():
    report = Report()
    report.table("T", {"a": [[1.0, 2.0, 6.0]], "b": [np.float32(2)], "c": [math.nan]})
    assert "3.0 ± 2.6" in str(report.tables[0])
    assert json.dumps(report.as_json()["tables"][0]["rows"]) == (
        "[[[1.0, 2.0, 6.0], 2.0, null]]"
    )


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


@pytest.mark.slow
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
    monkeypatch.setattr(twins, "compare", lambda *_: twins.Code.EDITED)
    [trial] = train()["cho"]
    assert trial.code is twins.Code.EDITED
    assert "the plain code runs" in capsys.readouterr().err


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
    trial = mock.Mock(surprise=lambda test: losses)
    assert [reversal.loss_in_third(trial, [], i) for i in range(3)] == [3, 4, 7]


def test_who_saw_whom_sets_each_translation_against_its_opposites():
    cow, elephant = NOUN["cow"], NOUN["elephant"]
    asked = [order.saw(elephant, cow), order.saw(cow, elephant)]
    assert " ".join(asked[0].french) == "l' éléphant a vu la vache ."

    def score(is_wrong):
        trial = mock.Mock(surprise=lambda test: np.array(list(map(is_wrong, test))))
        return order.who_saw_whom(trial, asked)

    assert score(lambda s: s not in asked) == 100
    assert score(lambda s: s.french[0] == "la") == 50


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
        english, answer = (
            r.sentence.english,
            r.sentence.french[riddles.place_of(r.sentence)],
        )
        assert answer == ("elle" if r.meant.feminine else "il")
        assert r.meant.feminine != r.other.feminine
        is_first = english.index(r.meant.english) < english.index(r.other.english)
        cells.append((is_first, answer))
    assert [cells.count(cell) for cell in set(cells)] == [riddles.HELD_OUT] * 4


def test_the_pronoun_is_judged_by_the_likelier_of_the_two():
    class PrefersElle:
        def surprise(self, asked):
            return [[w != "elle" for w in [*s.french, "</s>"]] for s in asked]

    _, unseen = riddles.riddles(1, 1)
    feminine = ["elle" in r.sentence.french for r in unseen]
    assert pronoun.right(PrefersElle(), unseen).tolist() == feminine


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
    heads = [("cross", 1, 2), ("cross", 1, 0)]
    with silenced(model, heads):
        found = model.loss(*batch).item()
    model.decoder.blocks[1].cross_attention.output.weight.data[:, [0, 1, 4, 5]] = 0
    assert found == pytest.approx(model.loss(*batch).item(), rel=1e-6) != whole


def test_a_file_of_the_users_is_not_drawn_over(experiment, tmp_path):
    (mine := tmp_path / "scaling-quick.png").write_bytes(b"my photo")
    assert experiment("scaling", "--quick")[1].endswith("scaling-quick-2.png\n")
    assert mine.read_bytes() == b"my photo"
