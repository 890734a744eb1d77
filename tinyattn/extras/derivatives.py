"""Forward mode, Jacobians and Hessians, from the rules that backward already has.

Let J be the Jacobian of f. A backward pass turns dy into Jᵀ dy, which is linear in dy.
So a backward pass through *that* pass turns a tangent t into (Jᵀ)ᵀ t = J t. This is the
forward derivative, and no op needs a second rule for it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any

import numpy as np

from ..autograd import gradient_of, propagate, record, reverse_topological_order
from ..debug import raw
from ..mode import mode
from ..nest import Nest, leaves, map_nest
from ..nn.extras.checks import expect
from ..nn.parameter import Parameter
from ..ops import constant, floats, stack
from ..tensor import Operand, Tensor


def jvp(f: Callable[..., Nest], inputs: Nest, tangents: Nest) -> tuple[Nest, Nest]:
    """f(inputs), and how fast it changes as the inputs move along the tangents.

    `inputs` is one tensor, or a tuple or list of f's arguments. `tangents` has the same
    form. An input whose tangent is None is passed on as it is.
    """
    if not is_several(inputs):
        tangents = (tangents,)
    elif not isinstance(tangents, tuple | list) or len(tangents) != len(inputs):
        raise ValueError(f"Give a tuple of {len(inputs)} tangents, one for each input.")
    xs, ts = [], []

    def moving(x: Operand, t: Operand) -> Operand:
        if t is None:
            return x
        xs.append(variable(x))
        ts.append(tangent_for(xs[-1], t))
        return xs[-1]

    inputs = map_nest(moving, arguments(inputs), tangents)
    with evaluated(f, inputs, xs) as out:
        ys, random = leaves(out), np.random.default_rng(0)
        # Any dy will do, because the pass is linear in it.
        dys = [variable(constant(random.uniform(1, 2, y.shape), y)) for y in ys]
        with mode.set(grad=True):
            dxs = pull_back(ys, dys, xs, raw.linear_backward)
        with mode.set(grad=is_wanted(ys + ts, xs)):
            slopes = pull_back(dxs, ts, dys)
            return arranged(out, ys), arranged(out, slopes)


def jacobian(f: Callable[..., Nest], x: Nest) -> Nest:
    """∂f/∂x, of shape (*y.shape, *x.shape). Each element of y takes a backward pass.

    With several outputs or inputs, result[i][j] is that of output i and input j.
    """
    inputs = map_nest(variable, arguments(x))
    xs = leaves(inputs)

    def of_output(y: Tensor) -> Nest:
        rows = [pull_back([y], [dy], xs) for dy in unit_vectors(y)]
        blocks = [
            stack([row[j] for row in rows]) if rows else constant([], leaf)
            for j, leaf in enumerate(xs)
        ]
        blocks = [b.reshape(y.shape + v.shape) for b, v in zip(blocks, xs, strict=True)]
        return arranged(inputs if is_several(x) else inputs[0], blocks)

    with evaluated(f, inputs, xs) as out, mode.set(grad=is_wanted(leaves(out), xs)):
        return map_nest(of_output, out)


def hessian(f: Callable[..., Tensor], x: Nest) -> Nest:
    """The second derivatives of a function that returns one number."""

    def number(*inputs: Nest) -> Tensor:
        y = f(*inputs)
        if not (isinstance(y, Tensor) and y.size == 1):
            raise ValueError("For a Hessian, f must return a tensor of one number.")
        return y.reshape(())

    return jacobian(lambda *xs: jacobian(number, xs if is_several(x) else xs[0]), x)


def pull_back(
    ys: list[Tensor],
    dys: list[Tensor],
    xs: list[Tensor],
    backward: Callable[..., Any] = raw.noted_backward,
) -> list[Tensor]:
    """`grad` for several outputs. It visits only the ops between the xs and the ys."""
    nodes = {node for y in ys for node in reverse_topological_order(y)}
    moving, path = set(xs), []
    for node in sorted(nodes, key=lambda node: node.time):
        if any(x in moving for x in node.inputs):
            moving.update(node.outputs())
            path.append(node)
    gradients: dict[Tensor, Tensor] = {}
    for y, dy in zip(ys, dys, strict=True):
        gradients[y] = gradients[y] + dy if y in gradients else dy
    propagate(reversed(path), gradients, set(xs), backward)
    return [gradient_of(x, gradients) for x in xs]


@contextmanager
def evaluated(f: Callable[..., Nest], inputs: Nest, xs: list[Tensor]) -> Iterator[Nest]:
    """f's outputs, with a graph. Twins are off: they have no second derivative."""
    if len(set(xs)) < len(xs):
        raise ValueError("A parameter is among the inputs twice. Pass it only once.")
    frozen = [x for x in xs if not x.requires_grad]  # only a parameter can be frozen
    try:
        for x in frozen:
            x.requires_grad = True
        with mode.set(grad=True, fused=False):
            out = raw.checked_call(lambda: f(*inputs), xs)
        if not all(isinstance(y, Tensor) for y in leaves(out)):
            raise TypeError("f must return tensors, not their .item() or .numpy().")
        yield out
    finally:
        for x in frozen:
            x.requires_grad = False


def variable(x: Operand) -> Tensor:
    """A tensor of its own for x, so that other uses of x do not count as this input.

    A parameter stays itself, because its model reads it without being handed it.
    """
    if isinstance(x, Parameter):
        return x
    (x,) = floats(x if isinstance(x, Tensor) else Tensor(x))
    if not (x.requires_grad and mode.grad):
        return Variable(x, requires_grad=True)
    return record(x.data, (x, lambda dy, y: dy))


class Variable(Tensor):
    """An input that required no gradient until it was passed to this file."""


def is_wanted(ys: list[Tensor], xs: list[Tensor]) -> bool:
    """Whether the caller could differentiate a result that is made from the ys."""
    used = [x for y in ys for n in reverse_topological_order(y) for x in n.inputs]
    roots = {x for x in ys + used if x.requires_grad and not x.node}
    return mode.grad and bool(roots - {x for x in xs if isinstance(x, Variable)})


def unit_vectors(y: Tensor) -> Iterator[Tensor]:
    for i in range(y.size):
        yield constant((np.arange(y.size) == i).reshape(y.shape), y)


def is_several(x: Nest) -> bool:
    """A tuple or a list holds several arguments, but a list of numbers is one array."""
    if isinstance(x, list):
        return not all(isinstance(part, Real) for part in leaves(x))
    return isinstance(x, tuple)


def arguments(x: Nest) -> tuple[Nest, ...]:
    if isinstance(x, list) and not is_several(x):
        return (Tensor(x),)
    return tuple(x) if is_several(x) else (x,)


def tangent_for(x: Tensor, t: Operand) -> Tensor:
    tangent = t if isinstance(t, Tensor) else constant(t, x)
    expect("a tangent", tangent, *x.shape)
    return tangent.astype(x.dtype).to(x.device)


def arranged(nest: Nest, tensors: list[Tensor]) -> Nest:
    """The tensors in the form of that nest; as constants, if nothing is recorded."""
    remaining = iter(tensors if mode.grad else [x.detach() for x in tensors])
    return map_nest(lambda _: next(remaining), nest)
