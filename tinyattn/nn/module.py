"""`Module`: an object that can list the parameters inside it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from .. import backend, noise
from ..autograd import no_grad
from ..tensor import Operand, Tensor

M = TypeVar("M", bound="Module")


class Parameter(Tensor):
    """A tensor that a module saves and, if it requires a gradient, learns."""

    def __init__(self, data: Operand, requires_grad: bool = True) -> None:
        super().__init__(data, requires_grad)


def uniform(*shape: int, fan_in: int) -> Parameter:
    """Weights from U(-1/√n, 1/√n), so that a sum of n inputs stays of their size."""
    values = noise.generator().uniform(-1, 1, shape) / fan_in**0.5
    return Parameter(values.astype(np.float32))


class Module:
    """Give it parameters and modules as attributes, and write `forward`.

    They are found in lists, tuples and dicts too. Nothing needs registering.
    """

    training: bool = True
    forward: Any

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.forward(*args, **kwargs)

    def _walk(self) -> Iterator[tuple[str, Any]]:
        """Everything inside, with its dotted name; what is shared comes only once."""
        seen = set()
        stack: list[tuple[str, Any]] = [("", self)]
        while stack:
            name, value = stack.pop()
            if id(value) in seen:
                continue
            seen.add(id(value))
            yield name.lstrip("."), value
            if isinstance(value, Module):
                value = vars(value)
            elif isinstance(value, list | tuple):
                value = dict(enumerate(value))
            if isinstance(value, dict):
                stack += [(f"{name}.{key}", value[key]) for key in reversed(value)]

    def modules(self) -> list["Module"]:
        return [value for _, value in self._walk() if isinstance(value, Module)]

    def named_parameters(self) -> list[tuple[str, Parameter]]:
        return [(name, p) for name, p in self._walk() if isinstance(p, Parameter)]

    def parameters(self) -> list[Parameter]:
        return [p for _, p in self.named_parameters()]

    def zero_grad(self) -> None:
        for p in self.parameters():
            p.grad = None

    def train(self: M, training: bool = True) -> M:
        for module in self.modules():
            module.training = training
        return self

    def eval(self: M) -> M:
        return self.train(False)

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """No dropout and no graph in this block; then each mode is put back."""
        training = [module for module in self.modules() if module.training]
        try:
            self.eval()
            with no_grad():
                yield
        finally:
            for module in training:
                module.training = True

    def to(self: M, device: str) -> M:
        for p in self.parameters():
            p.data = backend.move(p.data, device)
            p.grad = None if p.grad is None else p.grad.to(device)
        return self

    def state_dict(self) -> dict[str, np.ndarray]:
        """Host copies of the parameters. A tied weight goes by its first name."""
        return {name: p.numpy() for name, p in self.named_parameters()}

    def load_state_dict(self, state: Mapping[str, Operand]) -> None:
        """Take over all the weights, or none if any of them does not fit."""
        mine = dict(self.named_parameters())
        for name in sorted(mine.keys() | state.keys()):
            needed = mine[name].shape if name in mine else "nothing"
            given = tuple(np.shape(state[name])) if name in state else "nothing"
            if needed != given:
                raise ValueError(
                    f"For {name}, the model needs {needed} but was given {given}. "
                    "Build the model with the settings that it was saved with."
                )
        for name, p in mine.items():
            p.data = Tensor(state[name], dtype=p.dtype).to(p.device).data
