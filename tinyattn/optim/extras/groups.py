"""The base of `Optimizer`: groups of parameters, their settings, and saved state.

`param_groups` is the only record of what is optimised, and it is read again at every
step. So any edit to it counts, as it does in PyTorch.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np

from ...backend import Array, move, widened
from ...tensor import Tensor

Group: TypeAlias = dict[str, Any]  # some "params", with their "lr" and other settings

UNSUPPORTED = ("amsgrad", "dampening", "maximize")  # PyTorch's options that we lack


def setting(name: str) -> Any:
    """An attribute, such as `optimizer.lr`, whose value is kept in the groups."""

    def read(self: "OptimizerBase") -> Any:
        return as_python(self.group[name])

    def write(self: "OptimizerBase", value: Any) -> None:
        # A subclass may set it before it calls `__init__`.
        groups = vars(self).setdefault("param_groups", [{"params": []}])
        if any(group[name] != groups[0][name] for group in groups[1:]):
            raise ValueError(
                f"The groups differ in {name}. Set group[{name!r}] for each group of "
                "optimizer.param_groups."
            )
        for group in groups:
            group[name] = value

    return property(read, write)


def as_python(value: Any) -> Any:
    """NumPy's numbers as Python's, because 1 - β in float16 would lose its digits."""
    if isinstance(value, tuple):
        return tuple(map(as_python, value))
    return value.item() if isinstance(value, np.generic) else value


class OptimizerBase:
    lr = setting("lr")
    defaults: Group = {}
    _group_number = 0

    def __init__(self, parameters: Iterable[Any], defaults: Group, memories: int):
        self.defaults, self._memories = defaults, memories
        self.param_groups: list[Group] = []
        self.steps: Counter[Tensor] = Counter()
        self.memory: dict[Tensor, list[Array]] = {}
        if isinstance(parameters, Tensor):  # a loop over it would give its rows
            raise ValueError("Pass a list, such as [weight] or model.parameters().")
        given = list(parameters)
        in_groups = all(isinstance(item, dict) for item in given)
        for group in given if in_groups else [{"params": given}]:
            self.add_param_group(group)
        if not self.parameters:
            raise ValueError("There is nothing to optimise. Pass model.parameters().")

    @property
    def group(self) -> Group:
        return self.param_groups[self._group_number]

    @property
    def parameters(self) -> Any:
        """The only group's own list. Several groups give a tuple, as it is a copy."""
        found = self._group_numbers(self.param_groups)
        return self.group["params"] if len(self.param_groups) == 1 else tuple(found)

    @parameters.setter
    def parameters(self, parameters: Iterable[Tensor]) -> None:
        groups = vars(self).setdefault("param_groups", [{}])
        if len(groups) != 1:
            raise ValueError('Set group["params"] for one of optimizer.param_groups.')
        groups[0]["params"] = parameters

    def add_param_group(self, group: Group) -> None:
        """The settings that the group leaves out are those given to the constructor."""
        group = self.defaults | group
        self._group_numbers([*self.param_groups, group])
        group["params"] = list(dict.fromkeys(group["params"]))
        for key, name in [("lr", "The learning rate"), ("weight_decay", "The decay")]:
            if not group.get(key, 0) >= 0:
                raise ValueError(f"{name} is {group[key]}; it must be 0 or more.")
        if not all(0 <= beta < 1 for beta in group.get("betas", ())):
            raise ValueError(f"betas are {group['betas']}; each must be in [0, 1).")
        if group.get("nesterov") and not group.get("momentum"):
            raise ValueError("nesterov needs a momentum above 0.")
        self.param_groups.append(group)

    def _group_numbers(self, groups: list[Group]) -> dict[Tensor, int]:
        """Complete and check the groups, and find the group of each parameter."""
        numbers: dict[Tensor, int] = {}
        for number, group in enumerate(groups):
            group |= {key: as_python(x) for key, x in (self.defaults | group).items()}
            for key in UNSUPPORTED:
                if group.get(key) and key not in self.defaults:
                    raise ValueError(f"{type(self).__name__} has no {key}; remove it.")
            if not isinstance(given := group.get("params", (None,)), list):
                group["params"] = [given] if isinstance(given, Tensor) else list(given)
            for p in group["params"]:
                if not isinstance(p, Tensor) or p.node:  # only a leaf gets a `.grad`
                    raise ValueError(
                        "Pass model.parameters(), a list of tensors that no op has "
                        'made, or a list of groups: [{"params": [...], "lr": 0.1}].'
                    )
                if numbers.setdefault(p, number) != number:
                    raise ValueError("A parameter, perhaps tied, is in two groups.")
        return numbers

    def each_parameter(self) -> Iterator[Tensor]:
        """Each parameter once, even a tied one. Meanwhile `.group` is its group."""
        try:
            for p, number in self._group_numbers(self.param_groups).items():
                self._group_number = number
                yield p
        finally:
            self._group_number = 0

    def memory_of(self, p: Tensor) -> list[Array]:
        """Its arrays start at zero, and follow it to another device."""
        if p not in self.memory:
            zeros = (np.zeros(p.shape, p.dtype) for _ in range(self._memories))
            self.memory[p] = list(map(widened, zeros))
        self.memory[p] = [move(array, p.device) for array in self.memory[p]]
        return self.memory[p]

    def state_dict(self) -> dict[str, np.ndarray]:
        state = {"steps": np.array([self.steps[p] for p in self.parameters])}
        for i, p in enumerate(self.parameters):
            for j, array in enumerate(self.memory_of(p)):
                state[self.key(i, j)] = Tensor.wrap(array).numpy()
        return state

    def load_state_dict(self, state: Mapping[str, np.ndarray]) -> None:
        shapes = {name: array.shape for name, array in self.state_dict().items()}
        if shapes != {name: array.shape for name, array in state.items()}:
            raise ValueError("This state is from another optimiser or another model.")
        for i, p in enumerate(self.parameters):
            arrays = (np.array(state[self.key(i, j)]) for j in range(self._memories))
            self.steps[p] = int(state["steps"][i])
            self.memory[p] = list(map(widened, arrays))

    def key(self, i: int, j: int) -> str:
        """It names the class, so that Adadelta cannot load Adam's state by mistake."""
        return f"{type(self).__name__}.{i}.{j}"
