"""The experiments that use a published model, here a tiny one with random weights."""

import argparse

import numpy as np
import pytest

from support.published import publish
from support.runs import command
from tinyattn import Tensor, nn
from tinyattn.models import Translator
from tinyattn.train import InputError, load
from tinyattn.train.experiments import induction
from tinyattn.train.experiments.kit import published, real_pronoun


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


def test_pronoun_reports_on_the_published_model(tmp_path, capsys):
    flags = "--quick", "--out", tmp_path, "--published", publish(tmp_path / "t5", "t5")
    out, _ = command(capsys, "experiment", "pronoun", *flags)
    assert "| the object " in out and f"| {tmp_path / 't5'} " in out


def test_only_a_model_that_was_asked_for_by_name_must_be_there(monkeypatch, tmp_path):
    monkeypatch.setattr(published, "USUAL", str(tmp_path / "absent"))
    args, notes = argparse.Namespace(published=None, quick=False), []
    assert published.translator(args, ("en", "fr"), notes) is None
    assert "is left out" in notes[0]
    args.published = published.USUAL
    with pytest.raises(InputError):
        published.translator(args, ("en", "fr"), notes)
