"""Reverse-mode differentiation: record the ops, then walk them backwards.

Throughout, `dx` means ∂loss/∂x. An op's *rule* turns its output's `dy` into its
inputs' `dx`. Rules only return gradients; summing them and undoing broadcasting is
done here, once. Rules are written in tensor ops, so a backward pass can be recorded
and differentiated like any other computation.

On a first reading, go as far as `grad`, then see `unbroadcast`.
"""

from __future__ import annotations

import itertools
import sys
import weakref
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import TypeAlias

from .backend import Array
from .mode import mode
from .tensor import Operand, Tensor

Gradient: TypeAlias = "Tensor | None"
Rule: TypeAlias = Callable[[list[Tensor], list[Tensor]], Sequence[Gradient]]

_clock = itertools.count()  # numbers the nodes in the order that their ops ran


def record(
    value: Array, *edges: tuple[Tensor, Callable[[Tensor, Tensor], Gradient]]
) -> Tensor:
    """Make an op's result from its value and an `(x, rule)` for each input.

    `rule(dy, y)` returns dx, and is called only if x requires a gradient.
    """

    def rule(dys: list[Tensor], ys: list[Tensor]) -> list[Gradient]:
        return [back(dys[0], ys[0]) if x.requires_grad else None for x, back in edges]

    op = sys._getframe(1).f_code.co_name  # an op is named after its function
    if isinstance(value, Tensor):
        raise TypeError(
            f"`{op}` must compute its value from raw arrays: use x.data. If you set "
            "`.data` yourself, set it to an array."
        )
    return record_many([value], [x for x, _ in edges], rule, op)[0]


def record_many(
    values: Sequence[Array], inputs: Sequence[Tensor], rule: Rule, op: str = ""
) -> list[Tensor]:
    """`record` for several outputs, or for one rule that serves all the inputs.

    `rule(dys, ys)` returns a gradient for each input. The op leaves a `Node`, which
    holds the inputs and the rule, and each output points to it: that is the graph.
    """
    op = op or sys._getframe(1).f_code.co_name
    if isinstance(inputs, Tensor) or hasattr(values, "shape"):
        raise TypeError(f"`{op}` must give record_many lists: [value], [x].")
    outputs = [Tensor.wrap(value) for value in values]
    if mode.grad and any(x.requires_grad for x in inputs):
        node = Node(op, inputs, outputs, rule)
        for y in outputs:
            y.node, y.requires_grad = node, True
    if mode.watcher:
        mode.watcher(op, inputs, outputs)
    return outputs


def no_grad() -> AbstractContextManager[None]:
    """In this block, and in this thread, ops record nothing."""
    return mode.set(grad=False)


def reverse_topological_order(y: Tensor) -> list[Node]:
    """The ops that led to y, latest first.

    An op runs after those that made its inputs. So, going back in time, a tensor's
    gradient is complete before the op that made it needs it.
    """
    found: set[Node] = set()
    stack = [y]  # not recursion, which would give up on a long sentence
    while stack:
        node = stack.pop().node
        if node and node not in found:
            found.add(node)
            stack.extend(node.inputs)
    return sorted(found, key=lambda node: node.time, reverse=True)


def grad(
    y: Tensor,
    inputs: Iterable[Tensor],
    gradient: Operand = None,
    *,
    create_graph: bool = False,
) -> list[Tensor]:
    """∂y/∂x for each x of `inputs`, leaf or not; zeros where y does not depend on x.

    It changes nothing: no `.grad` is set and the graph is kept. `gradient` is dy, for
    a y of more than one element. With `create_graph` the results can be
    differentiated again.
    """
    inputs = [inputs] if isinstance(inputs, Tensor) else list(inputs)
    if not all(x.requires_grad for x in [y, *inputs]):
        raise ValueError(
            "No gradient was recorded. Give the inputs requires_grad=True, and compute "
            "the result from them outside no_grad()."
        )
    wanted = set(inputs)
    with mode.set(grad=create_graph):
        gradients = {y: first_gradient(y, gradient)}
        for node in reverse_topological_order(y):
            ys = node.outputs()
            dys = [gradient_of(out, gradients) for out in ys]
            for x, dx in zip(node.inputs, node.backward(dys, ys), strict=True):
                if x.requires_grad and dx is not None:
                    dx = unbroadcast(dx, x, node.op)
                    # Each use of x adds a term to its gradient.
                    gradients[x] = gradients[x] + dx if x in gradients else dx
            for out in set(ys) - wanted:
                gradients.pop(out, None)  # it has been used, so free its memory
    found = [gradient_of(x, gradients) for x in inputs]
    return found if create_graph else [dx.detach() for dx in found]


def backward(y: Tensor, dy: Operand, retain_graph: bool, create_graph: bool) -> None:
    """`grad` for all the leaves, added to their `.grad`; then the graph is freed."""
    nodes = reverse_topological_order(y)
    tensors = dict.fromkeys([y, *(x for node in nodes for x in node.inputs)])
    leaves = [x for x in tensors if x.requires_grad and (x.retains_grad or not x.node)]
    gradients = grad(y, leaves, dy, create_graph=create_graph)
    with mode.set(grad=create_graph):
        for x, dx in zip(leaves, gradients, strict=True):
            x.grad = dx + (0 if x.grad is None else x.grad)  # no two share an array
    if not (retain_graph or create_graph):
        for node in nodes:
            node.free()


def first_gradient(y: Tensor, dy: Operand) -> Tensor:
    if dy is None and y.size == 1:
        return Tensor.wrap(y.xp.ones_like(y.data))
    if dy is not None and not (isinstance(dy, Tensor) and mode.grad):
        dy = Tensor(dy, dtype=y.dtype).to(y.device)
    if dy is None or dy.shape != y.shape:
        raise ValueError(
            f"The result has shape {y.shape}: sum it to one number first, or pass a "
            "gradient of that shape."
        )
    return dy.astype(y.dtype)  # type: ignore[no-any-return]


def gradient_of(x: Tensor, gradients: dict[Tensor, Tensor]) -> Tensor:
    """A tensor that the result does not depend on has a gradient of zeros."""
    return gradients[x] if x in gradients else Tensor.wrap(x.xp.zeros_like(x.data))


def unbroadcast(dx: Tensor, x: Tensor, op: str) -> Tensor:
    """Broadcasting uses an element many times, so the gradients of its copies add."""
    if not isinstance(dx, Tensor):
        raise TypeError(f"The rule of `{op}` gave {type(dx).__name__}, not a Tensor.")
    if dx.shape != x.shape:
        lined_up = (1,) * (dx.ndim - x.ndim) + x.shape
        sizes = list(zip(lined_up, dx.shape, strict=False))
        if dx.ndim < x.ndim or any(n not in (1, m) for n, m in sizes):
            raise ValueError(
                f"The rule of `{op}` gave shape {dx.shape} for an input of {x.shape}."
            )
        copied = tuple(axis for axis, (n, m) in enumerate(sizes) if n != m)
        dx = (dx.sum(copied) if copied else dx).reshape(x.shape)
    return dx.astype(x.dtype)


class Node:
    """One use of an op: its inputs, its outputs and its gradient rule."""

    def __init__(
        self,
        op: str,
        inputs: Sequence[Tensor],
        outputs: list[Tensor],
        rule: Rule | None,
    ) -> None:
        self.op = op
        self.time = next(_clock)
        self.inputs = inputs
        self.rule = rule
        self.read = [x.data for x in inputs]
        self.made = [y.data for y in outputs]
        # Outputs point to their node, so it points back weakly: with no cycle, a
        # graph is freed the moment that nobody holds its result.
        self.references = [weakref.ref(y) for y in outputs]

    def outputs(self) -> list[Tensor]:
        ys = [reference() for reference in self.references]
        return [self.remake(i) if y is None else y for i, y in enumerate(ys)]

    def remake(self, i: int) -> Tensor:
        """An output that nobody kept. A second derivative may still go through it."""
        y = Tensor.wrap(self.made[i])
        y.node, y.requires_grad = self, True
        self.references[i] = weakref.ref(y)
        return y

    def backward(self, dys: list[Tensor], ys: list[Tensor]) -> Sequence[Gradient]:
        if self.rule is None:
            raise RuntimeError(
                "An earlier backward() freed this graph, or the result is a copy. "
                "Compute it again, or pass retain_graph=True to the first backward()."
            )
        for x, data in zip(self.inputs, self.read, strict=True):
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
        return dxs

    def free(self) -> None:
        self.inputs, self.rule, self.read, self.made = (), None, [], []
        self.references = []
