"""A preset is only a list of settings."""

import numpy as np
import pytest

from support.runs import assert_same_run, refusal, train
from tinyattn.models import Luong
from tinyattn.train.systems.catalog import MODELS
from tinyattn.train.trainer import checks, machine, presets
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
    recipe = {k: x for k, x in listed.items() if k in one.plan.recipe}
    assert one.plan.recipe["lr"] == 0.01
    assert one.plan.recipe["schedule"] == listed.get("schedule", "trapezoid")
    assert_same_run(one.path, train(tmp_path / "two", name, recipe | own, steps=2).path)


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
        loss, _ = Stepper(model, recipe, machine.Workers(1)).step(batch, 1, 1)
        return np.concatenate(
            [[loss], *(p.numpy().ravel() for p in model.parameters())]
        )

    found = stepped(loss_per="sentence", lr=0.2)
    np.testing.assert_allclose(found, stepped(lr=0.7), atol=1e-6)
