"""Check a function's ops one by one, to find the op at fault.

What must hold of the whole function must hold of each op in it. Run the function at
x + s and at x - s, and see how far the op's inputs and outputs move. Then

    ⟨dy, Δy⟩  ≈  Σ ⟨rule(dy), Δx⟩

for any dy. So only a faulty op breaks it, and each op is judged at its own scale: a
huge number elsewhere in the function cannot hide it.

Each trial uses two steps, one 100 times as long as the other. The gap that a wrong rule
leaves grows 100 times too. A gap that comes from rounding, a curve or a jump does not.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from .. import backend
from ..autograd import Node
from ..gradcheck import Arrays, difference
from ..mode import mode
from ..tensor import Tensor
from .probe import ROUNDING, Probe, all_perturbed, random_weights

RESOLUTION = 1e-4  # a rule counts as checked if an error of this share would show
LENGTHS = (1e-2, 1, 1e2, 1e4, 1e6, 1e8)  # of the steps, as multiples of the usual one
HUGE = 1e4  # beside an output this large, the usual step is too short
NOTES = {
    "wrong": "the rule of `{}` is wrong",
    "detached": "an input of `{}` depends on it but is detached",
}

Steps: TypeAlias = dict[Tensor, np.ndarray]


class Call(NamedTuple):
    """The values that one op took and gave."""

    inputs: Arrays
    outputs: Arrays


Ends: TypeAlias = tuple[Call, Call]  # at x + s and at x - s


class Finding(NamedTuple):
    """What a trial shows of one op.

    right     the two sides agree, and rounding could not hide much
    wrong     they differ
    detached  they differ, and an input that moves takes no gradient
    flat      the output hardly moves, and the rule says so too
    swamped   the output is so large that rounding hides the effect of the inputs
    unclear   none of these, as at a sharp curve
    """

    op: str
    kind: str
    error: float = np.nan
    huge: bool = False


def examine(probe: Probe, steps: Steps) -> list[Finding]:
    """A finding for each op that these steps move, the latest op first.

    Longer steps are tried only for as long as some op needs them.
    """
    found: dict[int, Finding] = {}
    huge = False
    for (_, short), (length, long) in pairwise(runs(probe, steps)):
        for i, node in probe.nodes.items():
            before = found[i].kind if i in found else None
            if before in ("right", "wrong", "detached"):
                continue
            finding = trial(probe, node, short[i], long[i])
            if finding and (before != "flat" or finding.kind in ("right", "wrong")):
                found[i] = finding
                huge |= finding.kind == "swamped" and finding.huge
        kinds = {finding.kind for finding in found.values()}
        unsure = length < 1e4 and kinds & {"flat", "unclear"}
        if "wrong" in kinds or not ("swamped" in kinds or unsure):
            break
    return [found[i]._replace(huge=huge) for i in sorted(found, reverse=True)]


def rules_at_fault(findings: list[Finding], kinds: Sequence[str] = ("wrong",)) -> str:
    notes = [NOTES[f.kind].format(f.op) for f in findings if f.kind in kinds]
    return "; ".join(dict.fromkeys(notes))


def unmeasured(findings: list[Finding]) -> str:
    """The earliest op that rounding has kept from being checked, if there is one."""
    for found in reversed(findings):
        unproven = found.huge and found.kind in ("unclear", "detached")
        if found.kind == "swamped" or unproven:
            return found.op
    return ""


def runs(probe: Probe, steps: Steps) -> Iterator[tuple[float, list[Ends]]]:
    """Each op's values at both ends of ever longer steps, until f's ops change."""
    for length in LENGTHS:
        try:
            highs, lows = (calls_at(probe, steps, side * length) for side in (1, -1))
        except Exception:  # f may well refuse a point so far from the one it was given
            return
        if not len(highs) == len(lows) == len(probe.ops):
            return
        yield length, list(zip(highs, lows, strict=True))


def calls_at(probe: Probe, steps: Steps, length: float) -> list[Call]:
    calls = []

    def keep(op: str, xs: Sequence[Tensor], ys: list[Tensor]) -> None:
        calls.append(Call(on_host(xs), on_host(ys)))

    with all_perturbed(steps, length), mode.set(watcher=keep):
        probe.run()
    return calls


def trial(probe: Probe, node: Node, short: Ends, long: Ends) -> Finding | None:
    """Compare the two sides for one op. It is None if the steps do not move the op."""
    ys = node.outputs()
    shapes = [x.shape for x in (*node.inputs, *ys)]
    if any([a.shape for a in (*xs, *out)] != shapes for xs, out in (*short, *long)):
        return None
    (dx_short, dy_short), (dx_long, dy_long) = moves(*short), moves(*long)
    moving = list(map(moves_steadily, long[0].inputs, dx_short, dx_long))
    if not any(moving) or any(y.dtype != np.float64 for y in ys):
        return None
    if not all(np.isfinite(move).all() for move in dy_short + dy_long):
        return None

    values = on_host(ys)
    dys = weights_for(probe, ys, dy_long)
    dxs = gradients_for(node, ys, dys)
    measured, measured_short = terms(dys, dy_long), terms(dys, dy_short).sum()
    predicted, predicted_short = terms(dxs, dx_long), terms(dxs, dx_short).sum()
    gap, gap_short = measured.sum() - predicted.sum(), measured_short - predicted_short
    size = np.maximum(np.linalg.norm(measured), np.linalg.norm(predicted))
    rounding = ROUNDING * abs(terms(values, dys)).sum()

    unsteady = abs(gap - 100 * gap_short) + abs(measured.sum() - 100 * measured_short)
    differ = abs(gap) > max(probe.tolerance * size + rounding, 5 * unsteady)
    if differ or not np.isfinite(gap):
        inputs = zip(node.inputs, moving, strict=True)
        detached = any(moved and not x.requires_grad for x, moved in inputs)
        return Finding(node.op, "detached" if detached else "wrong", abs(gap) / size)
    doubt = min(abs(gap) + rounding, 100 * (abs(gap_short) + rounding))
    if doubt <= max(RESOLUTION, probe.tolerance) * size:
        return Finding(node.op, "right")
    # This is how far L would move if the op had a slope of 1.
    reach = largest(dys) * largest(dx_long)
    if rounding > RESOLUTION * max(size, reach):
        return Finding(node.op, "swamped", huge=largest(values) > HUGE)
    return Finding(node.op, "flat" if abs(gap) <= rounding else "unclear")


def moves_steadily(x: np.ndarray, short: np.ndarray, long: np.ndarray) -> bool:
    """Whether x changes in proportion to the step, and not only by rounding."""
    if not short.any():
        return False
    clear = abs(short) > ROUNDING * abs(x)
    short, long = short[clear], long[clear]
    return bool(abs(long - 100 * short).sum() < abs(long).sum() / 10)


def weights_for(probe: Probe, ys: list[Tensor], moved: Arrays) -> Arrays:
    """A random dy, which is 0 wherever the function makes no use of the output."""
    values = on_host(ys)
    unit = largest([y[move != 0] for y, move in zip(values, moved, strict=True)])
    weights = random_weights(probe.random, values, unit if 0 < unit < 1 else 1)
    used = on_host([probe.d[y] for y in ys])
    return [np.where(dy == 0, 0, w) for w, dy in zip(weights, used, strict=True)]


def gradients_for(node: Node, ys: list[Tensor], weights: Arrays) -> Arrays:
    """What the op's rule gives for each input, with 0 for no gradient."""
    dys = [Tensor.wrap(w).to(y.device) for w, y in zip(weights, ys, strict=True)]
    with mode.set(grad=False):
        pairs = zip(node.inputs, node.backward(dys, ys), strict=True)
    dxs = [dx if x.requires_grad else None for x, dx in pairs]
    return [np.zeros(()) if dx is None else dx.numpy() for dx in dxs]


def obstacle(probe: Probe, steps: Steps) -> str:
    """Why a check may have failed although no rule was found to be wrong."""
    highs, lows = calls_at(probe, steps, 1), calls_at(probe, steps, -1)
    if not len(highs) == len(lows) == len(probe.ops):
        return "the function takes another branch within the step"
    for i, node in probe.nodes.items():
        inputs = highs[i].inputs + lows[i].inputs
        outputs = highs[i].outputs + lows[i].outputs
        if has_nan(outputs) and not has_nan(inputs):
            return f"`{node.op}` gives NaN within the step"
        if has_float64(inputs) and not has_float64(outputs):
            return f"`{node.op}` leaves float64, which the check needs"
    for node in reversed(probe.nodes.values()):
        ys = node.outputs()
        dxs = gradients_for(node, ys, on_host([probe.d[y] for y in ys]))
        if not all(np.isfinite(dx).all() for dx in dxs):
            return f"the rule of `{node.op}` gives NaN or infinity"
    return "no rule is at fault; is an output detached?"


def on_host(tensors: Sequence[Tensor]) -> Arrays:
    return [backend.move(x.data, "cpu") for x in tensors]


def moves(high: Call, low: Call) -> list[Arrays]:
    """How far the inputs and the outputs have moved."""
    return [list(map(difference, a, b)) for a, b in zip(high, low, strict=True)]


def terms(factors: Arrays, others: Arrays) -> np.ndarray:
    """All the products, in one row. Where the other is 0, even ∞ gives 0."""
    pairs = zip(factors, others, strict=True)
    return np.concatenate([np.where(b == 0, 0, a * b).ravel() for a, b in pairs])


def largest(arrays: Arrays) -> float:
    return max(float(abs(a).max(initial=0, where=np.isfinite(a))) for a in arrays)


def has_nan(arrays: Arrays) -> bool:
    return any(np.isnan(array).any() for array in arrays)


def has_float64(arrays: Arrays) -> bool:
    return any(array.dtype == np.float64 for array in arrays)
