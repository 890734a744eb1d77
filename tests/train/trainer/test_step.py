"""The trainer's update, against PyTorch's given the same gradients."""

import numpy as np
import pytest

from support import optional
from tinyattn.train.systems.catalog import MODELS
from tinyattn.train.trainer import checks, machine
from tinyattn.train.trainer.recipe import Recipe
from tinyattn.train.trainer.step import Stepper

BATCH = [([4, 5], [6]), ([7], [8, 9, 10, 11])]


@pytest.mark.parametrize("weight_decay", [0.0, 0.5])
def test_a_step_clips_and_then_is_adamw(weight_decay):
    torch = optional("torch")
    model = checks.tiny(MODELS["transformer"], {"dropout": 0.0})
    recipe = Recipe(clip=0.1, weight_decay=weight_decay)
    with machine.working(1) as workers:
        ours = Stepper(model, recipe, workers)
        weights = torch.tensor(ours.weights.numpy(), requires_grad=True)
        theirs = torch.optim.AdamW([weights], 1, (0.9, 0.98), weight_decay=weight_decay)
        for step, rate in enumerate([0.01, 0.03, 0.02], 1):
            weights.grad = torch.tensor(ours.gradient(BATCH, step)[:-1])
            assert torch.nn.utils.clip_grad_norm_([weights], recipe.clip) > recipe.clip
            theirs.param_groups[0]["lr"] = rate
            theirs.step()
            ours.step(BATCH, step, rate)
    found = np.concatenate([p.numpy().ravel() for p in model.parameters()])
    np.testing.assert_allclose(found, weights.detach(), rtol=1e-5, atol=1e-6)
