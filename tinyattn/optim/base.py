"""`Optimizer`: the loop over the parameters, their settings and their saved state."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from .. import backend
from ..backend import Array, widened
from ..tensor import Tensor

Group: TypeAlias = dict[str, Any]  # some "params", with their "lr" and other settings
Parameters: TypeAlias = Iterable[Tensor] | Iterable[Group]

UNSUPPORTED = ("amsgrad", "dampening", "maximize")  # PyTorch's options that we lack


def setting(name: str) -> Any:
    """An attribute, such as `optimizer.lr`, whose value is kept in the groups."""

    def read(self: "Optimizer") -> Any:
        return as_python(self.group[name])

    def write(self: "Optimizer", value: Any) -> None:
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


class Optimizer:
    """Moves parameters against their `.grad`. To follow a schedule, set `.lr`.

    A subclass writes `update`. It gets `memories` arrays for each parameter, which
    start at zero and are saved by `state_dict`. A group of parameters may have settings
    of its own. In `update`, `.lr` and `.group` are those of the current parameter.
    """

    lr = setting("lr")
    _group_number = 0

    def __init__(
        self, parameters: Parameters, lr: float, memories: int = 0, **settings: Any
    ) -> None:
        self.defaults = {"lr": lr, **settings}
        self._memories = memories
        self.param_groups: list[Group] = []
        self.parameters: list[Tensor] = []
        self.steps: list[int] = []
        self.memory: list[list[Array]] = []
        if isinstance(parameters, Tensor):  # a loop over it would give its rows
            raise ValueError("Pass a list, such as [weight] or model.parameters().")
        given: list[Any] = list(parameters)
        in_groups = all(isinstance(item, dict) for item in given)
        for group in given if in_groups else [{"params": given}]:
            self.add_param_group(group)
        if not self.parameters:
            raise ValueError("There is nothing to optimise. Pass model.parameters().")

    @property
    def group(self) -> Group:
        return self.param_groups[self._group_number]

    def add_param_group(self, group: Group) -> None:
        """The settings that the group leaves out are those given to the constructor."""
        group = {key: as_python(x) for key, x in (self.defaults | group).items()}
        given = group.get("params", [None])
        given = [given] if isinstance(given, Tensor) else list(given)
        if not all(isinstance(p, Tensor) and not p.node for p in given):
            raise ValueError(  # only a leaf is given a `.grad`
                "Pass model.parameters(), a list of tensors that no op has made, or a "
                'list of groups: [{"params": [...], "lr": 0.1}, ...].'
            )
        group["params"] = list(dict.fromkeys(given))  # a tied weight steps once
        if set(given) & set(self.parameters):
            raise ValueError("A parameter is in two groups; a tied one counts once.")
        self.check(group)
        self.param_groups.append(group)
        for p in group["params"]:
            zeros = [p.xp.zeros(p.shape, p.dtype) for _ in range(self._memories)]
            self.parameters.append(p)
            self.steps.append(0)
            self.memory.append(list(map(widened, zeros)))

    def check(self, group: Group) -> None:
        for key, name in [("lr", "The learning rate"), ("weight_decay", "The decay")]:
            if not group.get(key, 0) >= 0:
                raise ValueError(f"{name} is {group[key]}; it must be 0 or more.")
        betas = group.get("betas", ())
        if not all(0 <= beta < 1 for beta in betas):
            raise ValueError(f"betas are {betas}; each must be at least 0 and below 1.")
        if group.get("nesterov") and not group.get("momentum"):
            raise ValueError("nesterov needs a momentum above 0.")
        for key in UNSUPPORTED:
            if group.get(key) and key not in self.defaults:
                raise ValueError(f"{type(self).__name__} has no {key}; leave it out.")

    def update(self, w: Array, g: Array, memory: list[Array], step: int) -> Array:
        """The new weights. `memory` is this parameter's own, to change in place."""
        raise NotImplementedError

    def decayed(self, w: Array, g: Array) -> Array:
        """Weight decay adds λ w² / 2 to the loss, and so λ w to the gradient."""
        decay = self.group["weight_decay"]
        return g + decay * w if decay else g

    def step(self) -> None:
        groups = enumerate(self.param_groups)
        numbers = {p: number for number, group in groups for p in group["params"]}
        for i, p in enumerate(self.parameters):
            if p.grad is not None:
                self._group_number = numbers.get(p, 0)
                self.steps[i] += 1
                memory = [backend.move(m, p.device) for m in self.memory[i]]
                w, g = widened(p.data), widened(p.grad.data)
                new = self.update(w, g, memory, self.steps[i])
                # A new array, so that a graph can tell that its weights are gone.
                p.data, self.memory[i] = p.xp.asarray(new, p.dtype), memory
        self._group_number = 0

    def zero_grad(self) -> None:
        for p in self.parameters:
            p.grad = None

    def state_dict(self) -> dict[str, np.ndarray]:
        state = {"steps": np.array(self.steps)}
        for i, memory in enumerate(self.memory):
            for j, array in enumerate(memory):
                state[self.key(i, j)] = Tensor.wrap(array).numpy()
        return state

    def load_state_dict(self, state: Mapping[str, np.ndarray]) -> None:
        shapes = {name: array.shape for name, array in self.state_dict().items()}
        if shapes != {name: array.shape for name, array in state.items()}:
            raise ValueError("This state is from another optimiser or another model.")
        self.steps = state["steps"].tolist()
        for i, memory in enumerate(self.memory):
            memory[:] = [
                widened(np.array(state[self.key(i, j)])) for j in range(len(memory))
            ]

    def key(self, i: int, j: int) -> str:
        """It names the class, so that Adadelta cannot load Adam's state by mistake."""
        return f"{type(self).__name__}.{i}.{j}"
