"""Runs of format 1, as today's code needs them. Each file states its own format."""

from typing import Any

import numpy as np

from ..errors import InputError
from . import storage

# What format 1 always did, where there is now a setting.
NEWER_SETTINGS = {"decay_on": "all", "freeze": "", "best_by": "bleu"}


def upgrade_plan(plan: dict[str, Any]) -> dict[str, Any]:
    recipe = plan["recipe"] and {"weight_decay": 0.0} | NEWER_SETTINGS | plan["recipe"]
    if recipe and not recipe["weight_decay"]:
        recipe["decay_on"] = "matrices"  # no difference, so it compares with new runs
    return {"languages": None, "functions": {}} | plan | {"recipe": recipe}


def split_optimizer(arrays: storage.Arrays, learned: storage.Arrays) -> storage.Arrays:
    """Format 1 joined the learned parameters into one vector. Cut its state apart."""
    flat = storage.section("optimizer", arrays)
    [steps] = flat.pop("steps")
    ends = np.cumsum([weights.size for weights in learned.values()])
    state = {f"{name}/steps": np.array(steps) for name in learned}
    for key, vector in flat.items():
        if vector.size != ends[-1]:
            raise InputError(
                "This model learns other parameters than it did when the run was "
                "saved. Start a new run from its weights with --init."
            )
        kind, _, number = key.split(".")  # such as Adam.0.1
        for (name, weights), end in zip(learned.items(), ends, strict=True):
            part = vector[end - weights.size : end].reshape(weights.shape)
            state[f"{name}/{kind}.{number}"] = part.astype(weights.dtype)
    return arrays | storage.prefixed("optimizer", state)
