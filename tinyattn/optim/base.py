"""`Optimizer`: the loop that gives each parameter its new weights."""

from collections.abc import Iterable
from typing import Any, TypeAlias

from ..backend import Array, widened
from ..tensor import Tensor
from .extras.groups import Group, OptimizerBase

Parameters: TypeAlias = Iterable[Tensor] | Iterable[Group]


class Optimizer(OptimizerBase):
    """Moves parameters against their `.grad`. To follow a schedule, set `.lr`.

    A subclass writes `update`. It gets `memories` arrays for each parameter, which
    start at zero and are saved by `state_dict`. A group of parameters may have settings
    of its own. In `update`, `.lr` and `.group` are those of the current parameter.
    """

    def __init__(
        self, parameters: Parameters, lr: float, memories: int = 0, **settings: Any
    ) -> None:
        super().__init__(parameters, {"lr": lr, **settings}, memories)

    def update(self, w: Array, g: Array, memory: list[Array], step: int) -> Array:
        """The new weights. `memory` is this parameter's own, to change in place."""
        raise NotImplementedError

    def step(self) -> None:
        for p in self.each_parameter():
            if p.grad is not None:
                self.steps[p] += 1
                w, g = widened(p.data), widened(p.grad.data)
                new = self.update(w, g, self.memory_of(p), self.steps[p])
                # A new array, so that a graph can tell that its weights are gone.
                p.data = p.xp.asarray(new, p.dtype)

    def zero_grad(self) -> None:
        for p in self.parameters:
            p.grad = None

    def decayed(self, w: Array, g: Array) -> Array:
        """Weight decay adds λ w² / 2 to the loss, and so λ w to the gradient."""
        decay = self.group["weight_decay"]
        return g + decay * w if decay else g
