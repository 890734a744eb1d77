"""A learner's own code: a new score in their own file, and an edit to the library."""

import json

import numpy as np
import pytest

import tinyattn as ta
from support.runs import (
    BLOCKS,
    PAIRS,
    RECIPE,
    RECURRENT,
    as_flags,
    command,
    in_new_process,
    no_frills,
    program,
    refusal,
    train,
    write_pairs,
)
from tinyattn import nn, optim
from tinyattn.autograd import record
from tinyattn.models import Luong
from tinyattn.train import InputError, fit, load
from tinyattn.train.trainer.settings import pairs_of

OWN = """
import tinyattn as ta
from tinyattn import nn
from tinyattn.models import Luong, Transformer


class Cosine(nn.Score):
    def __init__(self):
        self.sharpness = nn.Parameter(5.0)

    def forward(self, query, keys):
        return self.sharpness * (unit(query) @ unit(keys).mT)


def unit(x):
    return x / ta.sqrt((x * x).sum(axis=-1, keepdims=True) + 1e-6)


class CosineLuong(Luong):
    def __init__(self, vocab_size, **settings):
        super().__init__(vocab_size, **settings)
        self.attention.score = Cosine()


class CosineTransformer(Transformer):
    def __init__(self, vocab_size, **settings):
        super().__init__(vocab_size, **settings)
        for layer in self.modules():
            if isinstance(layer, nn.MultiHeadAttention):
                layer.score = Cosine()
"""


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(
        tmp_path
    )  # undone afterwards, as importing would not be
    (tmp_path / "my.py").write_text(OWN, "utf-8")
    return tmp_path / "my.py"


def fit_own(cls, out, **settings):
    data = write_pairs(out.parent / "a.tsv")
    settings = RECURRENT | RECIPE | settings
    return fit(cls, data, out=out, settings=settings, steps=1, evaluate=False)


@pytest.mark.parametrize(
    ("name", "sizes"), [("CosineLuong", RECURRENT), ("CosineTransformer", BLOCKS)]
)
def test_an_own_score_trains_and_opens_only_when_named_again(file, capsys, name, sizes):
    own, out, sentence = f"{file}:{name}", file.parent / "run", PAIRS[0][0]
    words = ["--data", write_pairs(file.parent / "a.tsv"), *as_flags(sizes | RECIPE)]
    with no_frills():
        _, err = command(
            capsys, "train", "--model", own, "--out", out, "--steps", 4, *words
        )
    assert "fused twins on" in err
    run = load(out, model=own)
    learned = [w for key, w in run.model.state_dict().items() if "sharpness" in key]
    assert learned and 5 not in learned

    words = ["translate", out, sentence, "--nbest", 1, "--json"]
    [[[text, score]]] = json.loads(
        in_new_process(program(*words, "--model", own)).stdout
    )
    assert (text, pytest.approx(score)) == run.nbest([sentence])[0][0]
    assert f"--model FILE.py:{name}" in refusal(capsys, *words)
    assert f"--model FILE.py:{name}" in refusal(
        capsys, "train", "--out", out, "--resume"
    )
    assert "not of luong" in refusal(capsys, *words, "--model", "luong")


def test_an_own_score_is_gradient_checked(file, capsys):
    out, _ = command(capsys, "gradcheck", "--model", f"{file}:CosineLuong")
    assert "attention.score.sharpness" in out and "gradients hold" in out


def test_a_wrong_file_or_class_is_named(file, capsys):
    for own, message in [
        ("absent.py:A", "no file absent.py"),
        (f"{file}:Typo", "no class Typo"),
        (f"{file}:Cosine", "not a subclass"),
    ]:
        assert message in refusal(capsys, "train", "--model", own)


def test_a_class_from_a_notebook_has_settings_of_its_own(tmp_path):
    class Mine(Luong):
        def __init__(self, vocab_size, shift=0.5, score="dot", **settings):
            super().__init__(vocab_size, score=score, **settings)
            self.shift = shift

    class Clashing(Luong):
        def __init__(self, vocab_size, **settings):
            super().__init__(vocab_size, score="dot", **settings)

    with no_frills():
        fit_own(Mine, tmp_path / "run", shift=2)
    model = load(tmp_path / "run", model=Mine).model
    assert model.shift == 2 and type(model.attention.score) is nn.scores.Dot
    with pytest.raises(InputError, match="'score'.*your own __init__"):
        fit_own(Clashing, tmp_path / "other")


def test_a_wrong_gradient_is_pointed_out_before_training(tmp_path, capsys):
    class Wrong(Luong):
        def embed(self, ids):
            x = super().embed(ids)
            return record(2 * x.data, (x, lambda dy, y: dy))

    fit_own(Wrong, tmp_path / "run")
    err = capsys.readouterr().err
    assert "do not check out" in err and "embedding.weight" in err


def test_an_edit_to_a_plain_layer_is_trained_and_not_ignored(
    tmp_path, capsys, monkeypatch
):
    def sharper(scores, **options):
        return ta.softmax(3 * scores, **options)

    original = train(tmp_path / "original", steps=2, plain=True).model.state_dict()
    monkeypatch.setattr(nn.attention, "softmax", sharper)
    capsys.readouterr()
    edited = train(tmp_path / "edited", steps=2).model.state_dict()
    assert "The plain code runs, because it differs" in capsys.readouterr().err
    plain = train(tmp_path / "plain", steps=2, plain=True).model.state_dict()
    np.testing.assert_equal(edited, plain)
    assert (edited["W_c.weight"] != original["W_c.weight"]).any()


def test_an_edit_to_adam_is_noticed_too(tmp_path, capsys, monkeypatch):
    def signs(w, g, m, v, step, lr, *rest):
        return w - lr * np.sign(g)

    monkeypatch.setattr(optim.optimizers, "adam", ta.fused.twin(ta.fused.adam)(signs))
    train(tmp_path / "run", steps=1)
    assert "The plain code runs, because it differs" in capsys.readouterr().err


class Free(Luong):
    def __init__(
        self,
        vocab_size,
        name,
        *,
        cap=None,
        sizes=(1, 2),
        shift=0.0,
        extra=2,
        scale=1,
        layers=None,
        activation=ta.tanh,
        **settings,
    ):
        if extra == 13:
            raise ValueError("extra must not be 13.")
        super().__init__(vocab_size, **settings)
        self.given = [name, cap, sizes, shift, extra, scale, layers]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"name": "a"}, ["a", None, (1, 2), 0.0, 2, 1, None]),
        (
            {"name": "7", "cap": {"a": [1]}, "sizes": (3,), "shift": -1, "extra": None},
            ["7", {"a": [1]}, (3,), -1.0, None, 1, None],
        ),
        (
            pairs_of(
                [
                    "name=b",
                    "cap=0.5",
                    "sizes=(3,4)",
                    "shift=-1",
                    "extra=0",
                    "scale=0.5",
                    "layers=null",
                ]
            ),
            ["b", 0.5, (3, 4), -1.0, 0, 0.5, None],
        ),
        ({"name": np.int64(3), "extra": "4"}, [3, None, (1, 2), 0.0, 4, 1, None]),
    ],
)
def test_an_own_class_takes_any_json_like_setting(tmp_path, given, expected):
    with no_frills():
        assert repr(fit_own(Free, tmp_path / "run", **given).model.given) == repr(
            expected
        )
        fit(Free, out=tmp_path / "run", settings=given, resume=True, evaluate=False)
    assert repr(load(tmp_path / "run", model=Free).model.given) == repr(expected)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "required.*'name'.*--set"),
        ({"name": 1, "extra": 13}, "extra must not be 13"),
        ({"name": 1, "activation": ta.relu}, "saves its settings as JSON"),
        ({"name": 1, "hidden": 0}, "1 or more"),
    ],
)
def test_an_own_class_judges_its_own_values(tmp_path, given, message):
    with pytest.raises(InputError, match=message):
        fit_own(Free, tmp_path / "run", **given)


class Peeking(Luong):
    def decode(self, state, ids):
        features, state, maps = super().decode(state, ids)
        return features + self.embed(ids)[:, -1:], state, maps


class Forgetful(Luong):
    def decode(self, state, ids):
        features, _, maps = super().decode(state, ids)
        return features, state, maps


@pytest.mark.parametrize(
    ("cls", "future", "parting"), [(Peeking, 1, 0), (Forgetful, 0, 1), (Luong, 0, None)]
)
def test_a_leak_or_a_dropped_state_is_pointed_out_before_training(
    tmp_path, capsys, cls, future, parting
):
    fit_own(cls, tmp_path / "run")
    before = capsys.readouterr().err.partition("Training ")[0]
    leak = "output at position 0 changes with the target token at position 3"
    assert before.count("sees the future") == before.count(leak) == future
    assert ("step by step" in before) == (parting is not None)
    assert parting is None or f"first at position {parting}" in before
