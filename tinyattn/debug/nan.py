"""Find the op that made the first NaN or infinity."""

import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ..autograd import Gradient
from ..mode import mode
from ..tensor import Tensor

ROOT = Path(__file__).parents[1]
FOLDERS = "", "ops", "nn", "nn/extras", "fused", "debug", "extras"
ENGINE = {ROOT / name for name in FOLDERS}


@contextmanager
def detect_nan() -> Iterator[None]:
    """Raise FloatingPointError at the first NaN or infinity, forwards or backwards.

    The error names the op and the line of yours that called it. An infinity that an
    op was handed, such as a mask's -∞, is no fault of the op and passes. It is slow.
    """
    with mode.set(watcher=watch), np.errstate(all="ignore"):
        yield


def watch(op: str, inputs: Sequence[Tensor], outputs: list[Tensor]) -> None:
    line = users_line()
    check(outputs, inputs, f"`{op}`", line)
    node = outputs[0].node if outputs else None
    if node is None or node.rule is None:
        return
    rule = node.rule

    def checked_rule(dys: list[Tensor], ys: list[Tensor]) -> Sequence[Gradient]:
        # The rule's own ops are not watched: a fault in them is this op's.
        with mode.set(watcher=None), np.errstate(all="ignore"):
            dxs = rule(dys, ys)
        pairs = zip(inputs, dxs, strict=True)
        made = [dx for x, dx in pairs if x.requires_grad and dx is not None]
        check(made, dys, f"The gradient of `{op}`", line)
        return dxs

    node.rule = checked_rule


def check(made: list[Tensor], given: Sequence[Tensor], who: str, line: str) -> None:
    def has(test: str, tensors: Sequence[Tensor]) -> bool:
        return any(getattr(x.xp, test)(x.data).any() for x in tensors)

    if has("isnan", made):
        did = "was handed" if has("isnan", given) else "gave"
        raise FloatingPointError(f"{who} {did} NaN, at {line}")
    if has("isinf", made) and not has("isinf", given):
        raise FloatingPointError(f"{who} gave infinity, at {line}")


def users_line() -> str:
    """The innermost line of the call stack that is not the engine's own."""
    for frame, number in traceback.walk_stack(sys._getframe()):
        file = Path(frame.f_code.co_filename)
        if file.parent not in ENGINE:
            source = traceback.FrameSummary(str(file), number, "").line
            return f"{file}, line {number}: {source}"
    return "an unknown line"
