"""Records of older formats, as today's code needs them. Each file states its format.

A model file of format 1 or 2 also reveals more: see `folder.shareable`.
"""

import numpy as np

from tinyattn import nn

from ..errors import InputError
from .storage import Arrays, Record, prefixed, section


def plan_of(record: Record) -> Record:
    """A setting that a run does not have gets its default, unless it is named here."""
    plan: Record = record["plan"]
    if record["format"] == 1:
        newer: Record = {"functions": {}, "code": {}, "base": {}}
        plan = newer | {"languages": None, "device": "cpu"} | plan
        if recipe := plan["recipe"]:
            decay_on = "all" if recipe.get("weight_decay") else "matrices"
            plan["recipe"] = {"decay_on": decay_on, "best_by": "bleu"} | recipe
    if record["format"] < 3:
        plan = plan | {"spare_tokens": 10, "template": "", "questions": 0}
    return plan


def with_named_optimizer(arrays: Arrays, model: nn.Module) -> Arrays:
    """Format 1 joined the learned parameters into one vector. Cut its state apart."""
    flat = section("optimizer", arrays)
    learned = {k: p.data for k, p in model.named_parameters() if p.requires_grad}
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
    return arrays | prefixed("optimizer", state)
