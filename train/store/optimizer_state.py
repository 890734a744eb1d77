"""An optimiser's state in a run's file, where it goes by the parameters' names.

`Optimizer.state_dict()` numbers the parameters. With names, a run still resumes after
a parameter has been frozen, or the class lists them in another order.
"""

from typing import Any

import numpy as np

from tinyattn import Tensor, backend, nn, optim
from tinyattn.nest import leaves

from .storage import Arrays, prefixed, section


def renaming(optimizer: Any, model: nn.Module) -> tuple[list[str], dict[str, str]]:
    """The names of the optimiser's parameters, and the new key of each memory."""
    if not isinstance(optimizer, optim.Optimizer):
        return [], {}
    name_of: dict[Tensor, str] = {p: name for name, p in model.named_parameters()}
    names = [name_of[p] for p in optimizer.parameters]
    return names, {
        optimizer.key(i, j): f"{name}/{type(optimizer).__name__}.{j}"
        for i, (name, p) in enumerate(zip(names, optimizer.parameters, strict=True))
        for j in range(len(optimizer.memory_of(p)))
    }


def by_name(optimizer: Any, model: nn.Module) -> Arrays:
    given: dict[str, Any] = getattr(optimizer, "state_dict", dict)()
    state = {
        key: Tensor(np.asarray(x) if np.isscalar(x) else x).numpy()
        for key, x in given.items()
    }
    names, keys = renaming(optimizer, model)
    named = {keys[key]: state.pop(key) for key in keys if key in state}
    if names and "steps" in state:
        counts = zip(names, state.pop("steps"), strict=True)
        named |= {f"{name}/steps": np.array(count) for name, count in counts}
    return prefixed("optimizer", named) | prefixed("optimizer extra", state)


def restore(optimizer: Any, model: nn.Module, saved: Arrays) -> None:
    """A parameter that the file does not have keeps its fresh state."""
    named = section("optimizer", by_name(optimizer, model) | saved)
    names, keys = renaming(optimizer, model)
    state = {key: named[name] for key, name in keys.items() if name in named}
    if names and f"{names[0]}/steps" in named:
        state["steps"] = np.array([named[f"{name}/steps"] for name in names])
    if hasattr(optimizer, "load_state_dict"):
        optimizer.load_state_dict(state | section("optimizer extra", saved))


def unsaved(optimizer: Any) -> list[str]:
    """The attributes of a user's optimiser that hold arrays which nothing saves."""

    def is_state(x: Any) -> bool:
        is_array = isinstance(x, (Tensor, backend.module_of(x).ndarray))
        return is_array and not isinstance(x, nn.Parameter)

    inherited = optim.Optimizer.state_dict
    if getattr(type(optimizer), "state_dict", inherited) is not inherited:
        return []
    found = [k for k, v in vars(optimizer).items() if any(map(is_state, leaves(v)))]
    return [k for k in found if k != "memory" or not hasattr(optimizer, "state_dict")]
