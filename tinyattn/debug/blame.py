"""Trace a failed gradient check to the op at fault.

What must hold of the whole function must hold of each op in it. Run the function at
x + s and at x - s, and see how far the op's inputs and outputs move. Then

    ⟨dy, Δy⟩  ≈  Σ ⟨rule(dy), Δx⟩

for any dy, even one that a later op got wrong. So only a faulty op breaks it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..autograd import Node
from ..mode import mode
from ..tensor import Tensor
from .probe import Probe, change, perturbed


class Call(NamedTuple):
    """The values that one op took and gave."""

    inputs: list[np.ndarray]
    outputs: list[np.ndarray]


def blame(probe: Probe, x: Tensor, step: np.ndarray) -> str:
    """What is wrong on the way from x to the outputs.

    A short step goes first: a long one may cross the corner of an innocent relu.
    """
    found = faults(probe, x, step / 100) or faults(probe, x, step)
    return found or "no rule is at fault; is an output detached?"


def faults(probe: Probe, x: Tensor, step: np.ndarray) -> str:
    """What each faulty op does wrong along this step, the latest op first."""
    highs, lows = calls_at(probe, x, step), calls_at(probe, x, -step)
    if not len(highs) == len(lows) == len(probe.ops):
        return "the function takes another branch within the step"
    notes = [
        fault(probe, ys[0].node, high, low)
        for ys, high, low in zip(probe.ops, highs, lows, strict=True)
        if ys and ys[0].node
    ]
    return "; ".join(dict.fromkeys(note for note in reversed(notes) if note))


def calls_at(probe: Probe, x: Tensor, step: np.ndarray) -> list[Call]:
    calls = []

    def keep(op: str, xs: Sequence[Tensor], ys: list[Tensor]) -> None:
        calls.append(Call([x.numpy() for x in xs], [y.numpy() for y in ys]))

    with perturbed(x, step), mode.set(watcher=keep):
        probe.run()
    return calls


def fault(probe: Probe, node: Node, high: Call, low: Call) -> str:
    """What is wrong with this op, or "" if nothing is."""
    ys = node.outputs()
    dys = [probe.d[y] for y in ys]
    weights = [dy.numpy() for dy in dys]
    if has_nan(high.outputs + low.outputs):
        handed = has_nan(high.inputs + low.inputs)
        return "" if handed else f"`{node.op}` gives NaN within the step"
    if not all(np.isfinite(w).all() for w in weights):
        return ""  # a later op is at fault
    if any(y.dtype != np.float64 for y in ys):
        handed = all(x.dtype != np.float64 for x in node.inputs)
        return "" if handed else f"`{node.op}` leaves float64, which the check needs"

    with mode.set(grad=False):
        pairs = zip(node.inputs, node.backward(dys, ys), strict=True)
        dxs = [dx if x.requires_grad else None for x, dx in pairs]
    measured = change(weights, high.outputs, low.outputs)
    predicted, detached = [], False
    for x, dx, a, b in zip(node.inputs, dxs, high.inputs, low.inputs, strict=True):
        detached |= not x.requires_grad and not np.array_equal(a, b)
        predicted.append(0 if dx is None else change([dx.numpy()], [a], [b]))
    size = np.abs([measured, *predicted]).max()
    if probe.allows(abs(measured - sum(predicted)), size):
        return ""
    if detached:
        return f"an input of `{node.op}` depends on it but is detached"
    return f"the rule of `{node.op}` is wrong"


def has_nan(arrays: list[np.ndarray]) -> bool:
    return any(np.isnan(array).any() for array in arrays)
