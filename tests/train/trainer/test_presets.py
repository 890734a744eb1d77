"""A preset is only a list of settings."""

import numpy as np
import pytest

from support.runs import PAIRS, assert_same_run, no_frills, refusal, train
from tinyattn.models import Luong
from tinyattn.train import fit
from tinyattn.train.data import toy
from tinyattn.train.systems.catalog import MODELS
from tinyattn.train.trainer import checks, presets
from tinyattn.train.trainer.plan import Budget
from tinyattn.train.trainer.recipe import Recipe
from tinyattn.train.trainer.sharding import Stepper

CASES = [
    (preset, cls.__name__.lower())
    for preset, lists in presets.PRESETS.items()
    for cls in lists
]


@pytest.mark.parametrize(("preset", "name"), CASES)
def test_it_equals_its_settings_given_one_by_one(tmp_path, preset, name):
    own = {"lr": 0.01, "average": 1, "warmup": 1}
    listed = presets.settings_for(preset, MODELS[name])
    one = train(tmp_path / "one", name, own, steps=2, preset=preset)
    recorded = vars(one.plan.recipe) | one.plan.settings
    assert recorded == recorded | listed | own
    assert_same_run(one.path, train(tmp_path / "two", name, listed | own, steps=2).path)


def test_a_subclass_gets_its_parents_list():
    class Mine(Luong):
        pass

    assert presets.settings_for("paper", Mine)["optimizer"] == "sgd"


@pytest.mark.parametrize("name", ["lm", "rules", "t5"])
def test_a_model_with_no_such_list_is_refused(capsys, name):
    assert "only for" in refusal(capsys, "train", "--model", name, "--preset", "paper")


def test_a_loss_per_sentence_scales_the_step_but_not_the_reported_loss():
    batch = [([4, 5], [6]), ([7], [8, 9, 10, 11])]  # 7 target tokens in 2 sentences

    def stepped(**settings):
        model = checks.tiny(Luong, {})
        recipe = Recipe(optimizer="sgd", clip=0, **settings)
        loss, _ = Stepper(model, recipe).step(batch, 1, 1)
        return np.concatenate(
            [[loss], *(p.numpy().ravel() for p in model.parameters())]
        )

    found = stepped(loss_per="sentence", lr=0.2)
    np.testing.assert_allclose(found, stepped(lr=0.7), atol=1e-6)


def test_a_short_transformer_gets_muon_unless_the_user_chose(tmp_path):
    def optimizer(name, budget, **settings):
        small = {"width": 8, "layers": 1} | settings
        run = fit(name, PAIRS, settings=small, evaluate=False, **budget)
        return run.plan.recipe.optimizer

    short = {"minutes": 1e-5}
    assert optimizer("transformer", short | {"out": tmp_path / "a"}) == "muon"
    assert optimizer("transformer", short | {"out": tmp_path / "b"}, lr=0.01) == "adam"
    assert optimizer("transformer", {"steps": 1, "out": tmp_path / "c"}) == "adam"
    assert optimizer("luong", short | {"out": tmp_path / "d"}) == "adam"
    assert presets.suited(MODELS["transformer"], [], Budget("minutes", 10), {}) == {}


def test_only_the_demo_gets_the_demos_defaults(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(toy, "TRAIN_PAIRS", 30)
    monkeypatch.setattr(toy, "HELD_OUT_PAIRS", 2)

    def width_and_rate(*arguments, **settings):
        with no_frills():
            run = fit(*arguments, steps=1, settings=settings, evaluate=False)
        return run.model.width, run.plan.recipe.peak

    assert width_and_rate() == (64, 0.008) and width_and_rate(lr=0.1) == (64, 0.1)
    assert width_and_rate(optimizer="adam") == (128, 0.005)
    assert width_and_rate("bahdanau", PAIRS) == (128, 0.005)


def test_the_embeddings_rate_scales_their_step_and_no_other():
    def moves(**settings):
        model = checks.tiny(Luong, {})
        before = model.state_dict()
        stepper = Stepper(model, Recipe(optimizer="sgd", **settings))
        stepper.step([([4, 5], [6])], 1, 0.5)
        return {name: p.numpy() - before[name] for name, p in model.named_parameters()}

    usual = moves()
    for name, move in moves(embedding_lr=3).items():
        times = 3 if name == "embedding.weight" else 1
        np.testing.assert_allclose(move, times * usual[name], atol=1e-6)
