"""Reverse-mode differentiation: record the ops, then walk them backwards.

Throughout, `dx` means ∂loss/∂x. An op's *rule* turns its output's `dy` into its
inputs' `dx`. Rules only return gradients; summing them and undoing broadcasting is
done here, once. Rules are written in tensor ops, so a backward pass can be recorded
and differentiated like any other computation.
"""

from __future__ import annotations

import itertools
import sys
from collections.abc import Callable, Container, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import TypeAlias

from .backend import Array
from .debug.rules import CheckedNode, check_op
from .mode import mode
from .tensor import Operand, Tensor

Gradient: TypeAlias = "Tensor | None"
Rule: TypeAlias = Callable[[list[Tensor], list[Tensor]], Sequence[Gradient]]

_clock = itertools.count()  # numbers the nodes in the order that their ops ran


class Node(CheckedNode):
    """One use of an op: its inputs, its outputs and its gradient rule.

    From the base class, `outputs()` gives the outputs, and `backward(dys, ys)` calls
    the rule and explains any mistake in what it returns.
    """

    def __init__(
        self,
        op: str,
        inputs: Sequence[Tensor],
        outputs: list[Tensor],
        rule: Rule | None,
    ) -> None:
        self.op, self.inputs, self.rule = op, inputs, rule
        self.time = next(_clock)
        self.remember(outputs)


def record(
    value: Array, *edges: tuple[Tensor, Callable[[Tensor, Tensor], Gradient]]
) -> Tensor:
    """Make an op's result from its value and an `(x, rule)` for each input.

    `rule(dy, y)` returns dx, and is called only if x requires a gradient.
    """
    if not (mode.grad or mode.watcher or isinstance(value, Tensor)):
        return Tensor.wrap(value)  # nothing to record, as in most backward passes

    def rule(dys: list[Tensor], ys: list[Tensor]) -> list[Gradient]:
        return [back(dys[0], ys[0]) if x.requires_grad else None for x, back in edges]

    op = sys._getframe(1).f_code.co_name  # an op is named after its function
    return record_many([value], [x for x, _ in edges], rule, op)[0]


def record_many(
    values: Sequence[Array], inputs: Sequence[Tensor], rule: Rule, op: str = ""
) -> list[Tensor]:
    """`record` for several outputs, or for one rule that serves all the inputs.

    `rule(dys, ys)` returns a gradient for each input. The op leaves a `Node`, which
    holds the inputs and the rule, and each output points to it: that is the graph.
    """
    op = op or sys._getframe(1).f_code.co_name
    check_op(op, values, inputs)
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


def propagate(
    nodes: Iterable[Node],
    gradients: dict[Tensor, Tensor],
    keep: Container[Tensor],
    run_rule: Callable[..., Sequence[Gradient]],
) -> None:
    """The backward pass: each op in turn hands its outputs' gradients to its inputs."""
    for node in nodes:
        ys = node.outputs()
        dys = [gradient_of(y, gradients) for y in ys]
        for x, dx in zip(node.inputs, run_rule(node, dys, ys), strict=True):
            if x.requires_grad and dx is not None:
                dx = unbroadcast(dx, x)
                # Each use of x adds a term to its gradient.
                gradients[x] = gradients[x] + dx if x in gradients else dx
        for y in ys:
            if y not in keep:
                gradients.pop(y, None)  # it has been used, so free its memory


def gradient_of(x: Tensor, gradients: dict[Tensor, Tensor]) -> Tensor:
    """A tensor that the result does not depend on has a gradient of zeros."""
    return gradients[x] if x in gradients else Tensor.wrap(x.xp.zeros_like(x.data))


def unbroadcast(dx: Tensor, x: Tensor) -> Tensor:
    """Broadcasting uses an element many times, so the gradients of its copies add.

    It adds axes in front, and it stretches axes of length 1. This undoes both.
    """
    if dx.shape != x.shape:
        lined_up = (1,) * (dx.ndim - x.ndim) + x.shape
        copied = tuple(i for i, n in enumerate(lined_up) if n != dx.shape[i])
        dx = (dx.sum(copied) if copied else dx).reshape(x.shape)
    return dx if dx.dtype == x.dtype else dx.astype(x.dtype)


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
    with mode.set(grad=create_graph):
        gradients = {y: first_gradient(y, gradient)}
        propagate(reverse_topological_order(y), gradients, set(inputs), Node.backward)
    found = [gradient_of(x, gradients) for x in inputs]
    return found if create_graph else [dx.detach().updatable() for dx in found]


def backward(y: Tensor, dy: Operand, retain_graph: bool, create_graph: bool) -> None:
    """`grad` for all the leaves, added to their `.grad`; then the graph is freed."""
    nodes = reverse_topological_order(y)
    tensors = dict.fromkeys([y, *(x for node in nodes for x in node.inputs)])
    leaves = [x for x in tensors if x.requires_grad and (x.retains_grad or not x.node)]
    gradients = grad(y, leaves, dy, create_graph=create_graph)
    with mode.set(grad=create_graph):
        for x, dx in zip(leaves, gradients, strict=True):
            x.grad = dx.copy() if x.grad is None else x.grad + dx  # an array of its own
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
    return dy.astype(y.dtype)
