"""Runs of format 1, as today's code needs them. Each file states its own format."""

from typing import Any, TypeAlias

import numpy as np

from ..errors import InputError

Arrays: TypeAlias = dict[str, np.ndarray]

# What format 1 always did, where there is now a setting.
NEWER_SETTINGS = {"decay_on": "all", "freeze": "", "best_by": "bleu", "lora": 0}
NEWER_SETTINGS |= {"loss_per": "token", "snapshots": 0, "embedding_lr": 1.0}
NEWER_MODEL_SETTINGS = {"kv_heads": 0, "normalizer": "layer", "feed_forward": "relu"}


def upgrade(record: dict[str, Any]) -> dict[str, Any]:
    """The record of any of a run's files. It still says that its format is 1."""
    if "plan" not in record:
        return record | {"unsaved": []}
    plan: Any = {"languages": None, "functions": {}, "code": {}, "device": "cpu"}
    plan |= {"base": {}} | record["plan"]
    if plan["recipe"]:
        plan["recipe"] = {"weight_decay": 0.0} | NEWER_SETTINGS | plan["recipe"]
        if not plan["recipe"]["weight_decay"]:  # so that it compares with new runs
            plan["recipe"]["decay_on"] = "matrices"
    return record | {"plan": plan}


def split_optimizer(flat: Arrays, learned: Arrays) -> Arrays:
    """Format 1 joined the learned parameters into one vector. Cut its state apart."""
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
    return state
