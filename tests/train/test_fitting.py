"""`fit` from a script: pairs, a callback, and functions of one's own."""

import json
import re
import shutil
from dataclasses import FrozenInstanceError
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from support.runs import (
    PAIRS,
    RECURRENT,
    assert_same_run,
    command,
    in_new_process,
    no_frills,
    program,
    refusal,
    resume,
    tiny,
    train,
    write_pairs,
)
from tinyattn import nn, optim
from tinyattn.models import Cho, LanguageModel, Luong
from tinyattn.train import InputError, fit, load, load_corpus, recording
from tinyattn.train.data import corpus, scores
from tinyattn.train.store import folder as files
from tinyattn.train.store import storage


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


def script(model="luong", data=PAIRS, settings=None, **options):
    """As `train`, but with no learning rate, which an own optimiser would replace."""
    sizes = RECURRENT if isinstance(model, str | type) else {}
    options = {
        "steps": 8,
        "batch_tokens": 64,
        "workers": 1,
        "evaluate": False,
    } | options
    with no_frills():
        settings = sizes | {"tokenizer": "word"} | (settings or {})
        return fit(model, data, settings=settings, **options)


def interrupt_at(step):
    def callback(progress):
        if progress.step == step:
            raise KeyboardInterrupt

    return callback


# Pairs


@pytest.mark.parametrize(
    "shape",
    [list, iter, np.array, lambda pairs: dict(pairs).items(), partial(map, list)],
)
def test_any_iterable_of_pairs_is_the_corpus_that_its_file_is(tmp_path, shape):
    messy = [(f" {source}\n", target.replace(" ", "\xa0")) for source, target in PAIRS]
    found = load_corpus(shape(messy))
    assert found.hashes() == load_corpus(write_pairs(tmp_path / "a.tsv")).hashes()


def test_given_splits_are_kept_and_no_pair_is_taken_for_a_header():
    pairs = [("English", "French"), *PAIRS]
    found = load_corpus({"train": pairs, "dev": PAIRS[:2], "test": iter(PAIRS[2:5])})
    assert (found.train, found.val, found.test) == (pairs, PAIRS[:2], PAIRS[2:5])
    assert "empty side" in load_corpus([*PAIRS, ("a", " ")]).notes[0]
    assert load_corpus(PAIRS, ["de", "pl"]).train == load_corpus(PAIRS).train


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "empty"),
        ([("a", "b"), (1, 2)], r"Item 1 .* is \(1, 2\).*two strings"),
        ([("a", "b", "c")], "two strings"),
        ([{"en": "a", "fr": "b"}], "two strings"),
        (dict(PAIRS), r"\.items\(\)"),
        ({"val": PAIRS, "dev": PAIRS}, "keys train, val and test"),
        ({"train": "a.tsv"}, "must hold pairs"),
        ({"test": PAIRS}, "split named train"),
        ({"train": PAIRS, "test": []}, "test split has no pair"),
        (PAIRS[:1], "too few"),
    ],
)
def test_what_is_no_pairs_is_refused_and_leaves_no_folder(tmp_path, data, message):
    with pytest.raises(InputError, match=message):
        script(data=data)
    assert not (tmp_path / "runs").exists()


def test_a_run_on_pairs_evaluates_and_resumes_in_a_new_process(tmp_path):
    constant = {"schedule": "constant", "tokenizer": "char"}
    whole = script(data=iter(PAIRS), settings=constant, out="whole")
    script(settings=constant, out="cut", steps=3)
    shutil.move("cut", "moved")
    line = program("train", "--out", "moved", "--resume", "--steps", 8, "--no-eval")
    assert b"from step 3" in in_new_process(line).stderr
    found = json.loads(in_new_process(program("evaluate", "moved", "--json")).stdout)
    expected = whole.evaluate()
    assert found == expected | {
        "perplexity": pytest.approx(expected["perplexity"], rel=1e-4)
    }
    np.testing.assert_equal(load("moved").model.state_dict(), whole.model.state_dict())

    with pytest.raises(InputError, match="data is not"):
        resume("moved", data=PAIRS[1:])
    with no_frills():
        tuned = fit(init="moved", steps=1, out="tuned")
    (tmp_path / "moved" / files.PAIRS).unlink()
    assert load("tuned").corpus.test == tuned.corpus.test == whole.corpus.test
    assert whole.evaluate(PAIRS[:7])["sentences"] == 7
    with pytest.raises(InputError, match="data.json, which is missing"):
        load("moved").evaluate()


def test_every_kind_of_system_takes_pairs():
    assert fit("rules", PAIRS, langs=["en", "fr"], out="a").summary["bleu"] > 0
    assert load("a").evaluate()["sentences"] == 4 and load("a").history == []
    assert fit("word-smt", PAIRS, out="b").summary["exact_match"] == 100
    lines = {"train": [english for english, _ in PAIRS]}
    with no_frills():
        fit("lm", lines, steps=1, settings=tiny("lm"), out="c")
        answering = fit("lm", PAIRS, steps=1, settings=tiny("lm"), out="d")
    assert load("c").evaluate()["sentences"] == 4
    assert answering.corpus.train == PAIRS and answering.plan.template
    with pytest.raises(InputError, match="no use for callback="):
        fit("rules", PAIRS, callback=print)


def test_the_data_is_read_once_and_the_plan_is_frozen(tmp_path, capsys):
    data, real = write_pairs(tmp_path / "a.tsv"), corpus.read_parts

    def read_and_remove(*arguments):
        parts = real(*arguments)
        data.unlink()
        return parts

    words = [
        "--data",
        data,
        "--steps",
        1,
        "--out",
        "run",
        "--set",
        "width=8",
        "hidden=8",
    ]
    with mock.patch.object(corpus, "read_parts", read_and_remove), no_frills():
        out, _ = command(capsys, "train", *words)
    assert "Its own translations" in out and "Test: BLEU" in out
    with pytest.raises(FrozenInstanceError):
        load("run").plan.seed = 1


# Exact match


@pytest.mark.parametrize(
    ("suffix", "best_by", "best_step"),
    [("", "auto", 4), (" a b c", "auto", 2), ("", "bleu", 2)],
)
def test_exact_match_picks_the_best_model_for_one_word_outputs(
    monkeypatch, suffix, best_by, best_step
):
    monkeypatch.setattr(recording, "VALIDATION_GAP", 1)
    monkeypatch.setattr(scores, "bleu", mock.Mock(side_effect=[9, 1, 1]))
    monkeypatch.setattr(scores, "exact_match", mock.Mock(side_effect=[10, 30, 20]))
    pairs = [(str(n), str(n)[::-1] + suffix) for n in range(100, 400)]
    settings = {"tokenizer": "char", "validations": 3, "best_by": best_by}
    run = script(data=pairs, settings=settings, steps=6)
    assert storage.read(run.path / files.MODEL)[1]["step"] == best_step
    assert [row["val_exact_match"] for row in load(run.path).history] == [10, 30, 20]


# The callback


def test_a_callback_sees_every_step_and_changes_nothing(tmp_path):
    seen = []
    watched = script(out="watched", steps=20, callback=seen.append)
    assert_same_run(watched.path, script(out="alone", steps=20).path)
    assert [progress.step for progress in seen] == list(range(1, 21))
    assert all(progress.model is watched.model for progress in seen)
    assert watched.history[0]["loss"] == pytest.approx(np.mean([p.loss for p in seen]))


def test_stop_validates_saves_and_leaves_a_run_that_resumes():
    run = script(out="cut", evaluate=True, callback=lambda p: p.step == 3 and p.stop())
    assert (
        run.summary["steps"] == run.history[-1]["step"] == 3 and "bleu" in run.summary
    )
    assert "val_perplexity" in run.history[-1]
    np.testing.assert_equal(load("cut").model.state_dict(), run.model.state_dict())
    np.testing.assert_equal(
        resume("cut").model.state_dict(), script(out="whole").model.state_dict()
    )


# An optimiser and a schedule


class Orthogonal(optim.Optimizer):
    """It works on matrices, as Muon does, so it must get each in its shape."""

    def update(self, w, g, memory, step):
        memory[0][...] = 0.9 * memory[0] + g
        if w.ndim < 2:
            return w - self.lr * memory[0] / step
        u, _, v = np.linalg.svd(memory[0], full_matrices=False)
        return w - self.lr * u @ v


class Duck:
    """No subclass of ours."""

    def __init__(self, parameters):
        self.weights, self.lr, self.velocity = parameters, 0.1, {}

    def step(self):
        for i, p in enumerate(self.weights):
            self.velocity[f"v{i}"] = 0.9 * self.velocity.get(f"v{i}", 0) + p.grad.data
            p.data = p.data - self.lr * self.velocity[f"v{i}"]


class SavingDuck(Duck):
    def state_dict(self):
        return self.velocity

    def load_state_dict(self, state):
        self.velocity = state


@pytest.mark.parametrize(
    "make",
    [
        lambda model: Orthogonal(model.parameters(), 0.05, memories=1),
        lambda model: optim.Adam(model.decoder.parameters()[::-1], 0.05),
        lambda model: SavingDuck(model.parameters()),
    ],
)
def test_own_functions_are_asked_for_again_and_resume_exactly(
    monkeypatch, capsys, make
):
    monkeypatch.setattr(recording, "SAVE_SECONDS", -1)
    own = {"optimizer": make, "schedule": lambda step, progress: 1 - progress}
    whole = script(out="whole", **own)
    with pytest.raises(KeyboardInterrupt):
        script(out="cut", callback=interrupt_at(5), **own)
    assert len(load("cut").translate(["The cat."])) == 1  # that needs neither
    assert "own optimizer and schedule" in refusal(
        capsys, "train", "--out", "cut", "--resume"
    )
    with pytest.raises(InputError, match="own schedule"):
        resume("cut", optimizer=make)
    with pytest.raises(InputError, match="cannot change your optimizer from"):
        resume("cut", **own | {"optimizer": lambda m: optim.SGD(m.parameters())})
    assert_same_run(whole.path, resume("cut", **own).path)
    assert "Warning" not in capsys.readouterr().err


def test_state_that_an_optimiser_does_not_save_is_named_on_resuming(capsys):
    own = {"optimizer": lambda model: Duck(model.parameters())}
    script(out="run", steps=2, **own)
    resume("run", steps=3, **own)
    assert "optimiser's velocity was not saved" in capsys.readouterr().err


def test_a_schedule_scales_the_optimisers_own_rate():
    calls, rates = [], []

    class Recording(optim.SGD):
        def step(self):
            rates.append(self.lr)

    def schedule(step, progress):
        calls.append((step, progress))
        return 1 / step

    script(
        steps=4, optimizer=lambda m: Recording(m.parameters(), 0.6), schedule=schedule
    )
    assert calls == [(1, 0), (2, 0.25), (3, 0.5), (4, 0.75)]
    assert rates == pytest.approx([0.6, 0.3, 0.2, 0.15])


def test_an_optimiser_of_some_parameters_leaves_the_rest_alone():
    def decoder_only(model):
        return optim.SGD(model.decoder.parameters())

    before = script(steps=1, schedule=lambda *_: 0).model.state_dict()
    after = script(
        optimizer=decoder_only, settings={"weight_decay": 1}
    ).model.state_dict()
    changed = {k.split(".")[0] for k in after if (after[k] != before[k]).any()}
    assert changed == {"decoder"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"optimizer": "adam"}, "takes a function"),
        ({"optimizer": optim.SGD([nn.Parameter(1.0)])}, "takes a function"),
        ({"optimizer": optim.Adam}, "lambda model: optim.Adam"),
        ({"optimizer": lambda model: None}, "must make an optimiser"),
        ({"optimizer": lambda m: optim.SGD([nn.Parameter(1.0)])}, "that it is given"),
        ({"optimizer": Duck, "settings": {"lr": 1}}, "replaces the setting lr"),
        ({"schedule": max, "settings": {"warmup": 1}}, "replaces the setting warmup"),
        ({"schedule": lambda step, progress: None}, "schedule gave None"),
        ({"schedule": lambda step, progress: -1}, "schedule gave -1"),
    ],
)
def test_a_function_that_cannot_work_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        script(**options)


def test_the_optimisers_state_goes_by_name_so_freezing_later_is_safe():
    def model_with(frozen):
        class Mine(Luong):
            def __init__(self, vocab_size, **settings):
                super().__init__(vocab_size, **settings)
                self.embedding.weight.requires_grad = not frozen

        return Mine

    first = script(model_with(False), out="run", steps=3).model.state_dict()
    then = resume("run", model=model_with(True), steps=5).model.state_dict()
    np.testing.assert_equal(then["embedding.weight"], first["embedding.weight"])
    state = storage.section("optimizer", storage.read(Path("run", files.RESUME))[0])
    assert (state["embedding.weight/steps"], state["W_c.weight/steps"]) == (3, 5)
    assert state["W_c.weight/Adam.1"].shape == first["W_c.weight"].shape


# A function for a model; freezing; starting from a parent


def test_a_function_may_build_the_model_and_is_asked_for_again(capsys):
    def small(vocab_size, width=8):
        return Cho(vocab_size, width, 8)

    run = script(small, settings={"width": 6}, out="a")
    assert run.model.width == 6
    assert load("a", model=small).score(*PAIRS[0]) == pytest.approx(
        run.score(*PAIRS[0])
    )
    assert "FILE.py:small" in refusal(capsys, "translate", "a", "cat")
    script(lambda n: Cho(n, 8, 8), out="b")
    assert resume("b", model=lambda size: small(size), steps=9).summary["steps"] == 9
    assert script(partial(Cho, width=4, hidden=4)).model.width == 4
    lines = {"train": [english for english, _ in PAIRS]}
    assert script(lambda n: LanguageModel(n, 8, 2, 1, 8), lines).next_words("The", 1)


def test_what_builds_no_new_translator_is_refused():
    model = Cho(40, 8, 8)
    for build, message in [
        (model, "instance of Cho"),
        (lambda n: model, "new model at each call"),
        (lambda n: nn.Linear(n, n), "Linear is not a subclass"),
    ]:
        with pytest.raises(InputError, match=message):
            script(build)
    assert model.embedding.weight.dtype == np.float32


@pytest.mark.parametrize(
    ("pattern", "frozen"),
    [
        ("encoder", r"encoder\."),
        ("encoder.*", r"encoder\."),
        ("*.bias_hh, embedding", r".*\.bias_hh|embedding\."),
        (["W_c", "attention.score"], r"W_c\.|attention\."),
    ],
)
def test_frozen_parameters_neither_learn_nor_decay(pattern, frozen):
    before = script(steps=1, schedule=lambda *_: 0).model.state_dict()
    run = script(settings={"freeze": pattern, "weight_decay": 1, "warmup": 0})
    after = {name: p.numpy() for name, p in run.model.named_parameters()}
    same = {name for name in after if (after[name] == before[name]).all()}
    assert same == {name for name in after if re.match(frozen, name)}
    assert run.summary["parameters"] == sum(after[k].size for k in after.keys() - same)


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("enc", "begin with embedding, encoder"), ("output", "tied"), ("*", "nothing")],
)
def test_a_pattern_that_freezes_nothing_or_everything_is_refused(pattern, message):
    with pytest.raises(InputError, match=message):
        script(settings={"freeze": pattern})


def test_a_subclass_starts_from_its_parents_weights_and_says_what_it_left(
    tmp_path, capsys
):
    class Child(Luong):
        def __init__(self, vocab_size, score="dot", **settings):
            super().__init__(vocab_size, score=score, **settings)
            self.extra = nn.Parameter(1.0)

    parent = train(tmp_path / "parent", steps=3)
    with no_frills():
        child = fit(
            Child, init=parent.path, steps=1, schedule=lambda *_: 0, out="child"
        )
    said = capsys.readouterr().err
    assert "fit extra, so" in said and "left out attention.score.W.weight," in said
    state, theirs = child.model.state_dict(), parent.model.state_dict()
    assert state.pop("extra") == 1 and theirs.pop("attention.score.W.weight").any()
    np.testing.assert_equal(state, theirs)
    with pytest.raises(InputError, match="luong, not of cho"):
        fit("cho", init=parent.path)


def in_two_groups(kind, model, **settings):
    matrices = [p for p in model.parameters() if p.ndim > 1]
    others = [p for p in model.parameters() if p.ndim == 1]
    return kind([{"params": matrices}, {"params": others, **settings}], lr=0.01)


class Normed(Luong):
    """Its running means are state that no optimiser knows of."""

    def __init__(self, vocab_size):
        super().__init__(vocab_size, 8, 8)
        self.norm = nn.BatchNorm1d(8)

    def embed(self, ids):
        return self.norm(super().embed(ids).mT).mT


@pytest.mark.parametrize("kind", [optim.AdamW, optim.RMSprop, optim.Adagrad])
def test_groups_and_running_means_resume_exactly_on_two_workers(kind):
    def options(lr):
        own = partial(in_two_groups, kind, lr=lr, weight_decay=0.1)
        return {"model": lambda size: Normed(size), "optimizer": own}

    whole = script(out="whole", workers=2, **options(0.03))
    with pytest.raises(KeyboardInterrupt):
        script(out="cut", workers=2, callback=interrupt_at(5), **options(0.03))
    with pytest.raises(InputError, match="cannot change your optimizer"):
        resume("cut", **options(0.02))
    assert_same_run(whole.path, resume("cut", **options(0.03)).path)
    saved = load("cut", model=options(0)["model"]).model.norm
    assert saved.num_batches_tracked.item() == 16  # a source and a target at each step
    assert saved.running_mean.numpy().all()


def test_the_schedule_and_the_decay_follow_each_groups_own_rate():
    rates = []

    class Recording(optim.SGD):
        def step(self):
            rates.extend(group["lr"] for group in self.param_groups)

    before = script(steps=1, schedule=lambda *_: 0).model.parameters()
    after = script(
        steps=2,
        settings={"weight_decay": 1.0, "decay_on": "all"},
        optimizer=partial(in_two_groups, Recording, lr=0.5),
        schedule=lambda step, progress: step - 1,
    ).model.parameters()
    assert rates == [0, 0, 0.01, 0.5]
    for old, new in zip(before, after, strict=True):
        left = 0.99 if old.ndim > 1 else 0.5
        np.testing.assert_allclose(new.numpy(), left * old.numpy(), 1e-6)
