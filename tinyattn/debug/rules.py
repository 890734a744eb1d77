"""Checks on an op and its rule, since a user may have written them."""

import weakref
from collections.abc import Callable, Sequence
from typing import Any

from ..tensor import Tensor


def check_op(op: str, values: Any, inputs: Any) -> None:
    if isinstance(inputs, Tensor) or hasattr(values, "shape"):
        raise TypeError(f"`{op}` must give record_many lists: [value], [x].")
    for value in values:
        if isinstance(value, Tensor):
            raise TypeError(
                f"`{op}` must compute its value from raw arrays: use x.data. If you "
                "set `.data` yourself, set it to an array."
            )


class CheckedNode:
    """The base of `autograd.Node`: what it takes to run a rule safely."""

    op: str
    inputs: Sequence[Tensor]
    rule: Callable[..., Sequence[Tensor | None]] | None

    def remember(self, outputs: list[Tensor]) -> None:
        self.read = [(x, x.data) for x in self.inputs]
        # Outputs point to their node, so it points back weakly: with no cycle, a
        # graph is freed the moment that nobody holds its result.
        self.made = [(weakref.ref(y), y.data) for y in outputs]

    def outputs(self: Any) -> list[Tensor]:
        """One that nobody kept is made again: a second derivative may go through it."""
        ys = []
        for i, (reference, data) in enumerate(self.made):
            if (y := reference()) is None:
                y = Tensor.wrap(data)
                y.node, y.requires_grad = self, True
                self.made[i] = weakref.ref(y), data
            ys.append(y)
        return ys

    def backward(self, dys: list[Tensor], ys: list[Tensor]) -> Sequence[Tensor | None]:
        if self.rule is None:
            raise RuntimeError(
                "An earlier backward() freed this graph, or the result is a copy. "
                "Compute it again, or pass retain_graph=True to the first backward()."
            )
        for x, data in self.read:
            if x.data is not data:
                raise RuntimeError(
                    f"A parameter that `{self.op}` read has changed since. Call "
                    "backward() before you update it, or compute the loss again."
                )
        dxs = self.rule(dys, ys)
        if not isinstance(dxs, (list, tuple)) or len(dxs) != len(self.inputs):
            raise TypeError(
                f"The rule of `{self.op}` must return a list with a gradient for each "
                f"of its {len(self.inputs)} inputs."
            )
        for x, dx in zip(self.inputs, dxs, strict=True):
            fits = dx is None or (isinstance(dx, Tensor) and dx.shape == x.data.shape)
            if not fits and x.requires_grad:
                check_gradient(self.op, dx, x.shape)
        return dxs

    def free(self) -> None:
        self.inputs, self.rule, self.read, self.made = (), None, [], []


def check_gradient(op: str, dx: Any, shape: tuple[int, ...]) -> None:
    """It must have its input's shape, or one that the input is broadcast to."""
    if not isinstance(dx, Tensor):
        raise TypeError(f"The rule of `{op}` gave {type(dx).__name__}, not a Tensor.")
    sizes = zip(shape[::-1], dx.shape[::-1], strict=False)
    if dx.ndim < len(shape) or any(n not in (1, m) for n, m in sizes):
        raise ValueError(f"The rule of `{op}` gave shape {dx.shape}, not {shape}.")
