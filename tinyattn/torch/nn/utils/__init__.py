"""Gradient clipping, and `rnn`."""

from typing import Any

from ....optim import clip_grad_norm
from ....tensor import Tensor
from . import rnn


def clip_grad_norm_(parameters: Any, max_norm: float) -> Tensor:
    return Tensor(clip_grad_norm(parameters, max_norm))


def clip_grad_value_(parameters: Any, clip_value: float) -> None:
    for p in [parameters] if isinstance(parameters, Tensor) else parameters:
        p.grad = None if p.grad is None else p.grad.clip(-clip_value, clip_value)
