"""The experiments that use a published model, here a tiny one with random weights."""

import argparse
import re
from unittest import mock

import numpy as np
import pytest

from support.published import publish
from support.runs import command
from tinyattn import Tensor, nn
from tinyattn.models import Translator
from tinyattn.train import InputError, load
from tinyattn.train.experiments import induction
from tinyattn.train.experiments.kit import Report, published, real_pronoun, riddles
from tinyattn.train.experiments.pronoun import SHOWN
from tinyattn.train.pictures import plots


class Copier(Translator):
    """Its second head looks at what followed the same token before, if it can."""

    def __init__(self):
        self.embedding, self.output = nn.Embedding(100, 1), nn.Identity()

    def encode(self, source, mask):
        return None

    def decode(self, state, ids):
        B, T = ids.shape
        before = np.pad(ids, [(0, 0), (1, 0)])[:, :-1]
        looks = (ids[:, :, None] == before[:, None, :]) & np.tri(T, dtype=bool)
        heads = np.stack([np.broadcast_to(np.eye(T), (B, T, T)), looks], axis=1)
        return Tensor(50.0 * looks @ np.eye(100)[ids]), None, {"self 1": Tensor(heads)}


def test_the_induction_score_finds_a_head_that_was_built_to_copy():
    model = Copier()
    losses, scores = induction.read(
        model, induction.repeated(model, np.random.default_rng(0))
    )
    assert scores.tolist() == [[0, 1]]
    assert losses[: induction.LENGTH + 1] == pytest.approx(np.log(100))
    assert losses[induction.LENGTH + 1 :] == pytest.approx(0, abs=1e-9)


def test_a_words_weight_is_that_of_all_its_tokens(tmp_path):
    run = load(publish(tmp_path, "t5"), langs=("en", "fr"))
    words = ["the", "zebra", "and", "it", "."]
    view = run.attention("The zebra and it.", "a").views["encoder"]
    ends = np.cumsum([len(token) for token in view.columns])
    start = len(run.tokenizer.prefix + "The")
    zebra = (ends > start) & (ends <= start + len(" zebra"))
    [it] = np.flatnonzero(ends == start + len(" zebra and it"))
    assert zebra.sum() > 1
    expected = view.weights[:, :, it, zebra].sum(axis=-1)
    np.testing.assert_allclose(
        real_pronoun.from_it(run, words)[..., 1], expected, 1e-4, 1e-7
    )


def test_pronoun_reports_on_the_published_model(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(riddles, "HELD_OUT", 2)
    monkeypatch.setattr(real_pronoun, "SEARCHED", 4)
    name = publish(tmp_path / "t5", "t5")
    flags = "--quick", "--out", tmp_path, "--published", name
    with mock.patch.object(plots, "save") as save:
        out, _ = command(capsys, "experiment", "pronoun", *flags)
    assert "| the object " in out and f"| {name} " in out
    layer, head = re.search(r"layer\s(\d+),\shead\s(\d+)", out).groups()
    weights = real_pronoun.from_it(load(name, langs=("en", "fr")), SHOWN[0].english)
    bars = save.call_args.args[0].subfigs[1].axes[0].patches
    assert [b.get_height() for b in bars] == [*weights[int(layer) - 1, int(head) - 1]]


def test_only_a_model_that_was_asked_for_by_name_must_be_there(monkeypatch, tmp_path):
    monkeypatch.setattr(published, "USUAL", str(tmp_path / "absent"))
    args, report = argparse.Namespace(published=None, quick=False), Report()
    assert published.translator(args, report, ("en", "fr")) is None
    assert "is left out" in report.notes[0]
    args.published = published.USUAL
    with pytest.raises(InputError):
        published.translator(args, report, ("en", "fr"))
