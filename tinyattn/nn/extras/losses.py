"""PyTorch's losses. Each is a formula for one element, and then a mean or a sum."""

import math
from typing import Any

import numpy as np

from ... import ops
from ...autograd import record
from ...extras.elementwise import log1p, logaddexp
from ...extras.float16 import in_float32
from ...tensor import Operand, Tensor
from ..loss import cross_entropy
from ..module import Module
from ..parameter import Buffer
from .checks import checked_ids, expect, one_of


def reduced(losses: Tensor, reduction: str) -> Tensor:
    one_of("reduction", reduction, ("mean", "sum", "none"))
    if reduction == "none":
        return losses
    return losses.mean() if reduction == "mean" else losses.sum()


def paired(input: Operand, target: Operand, broadcast: bool = False) -> list[Tensor]:
    """(B, 1) against (B,) would compare every output with every target."""
    x, t = ops.floats(input, target)
    pairs = math.prod(np.broadcast_shapes(x.shape, t.shape)) if broadcast else math.inf
    if x.shape != t.shape and pairs > max(x.size, t.size):
        raise ValueError(
            f"The input has shape {x.shape} but the target has {t.shape}. Reshape one "
            "of them, so that each output meets its own target."
        )
    return [x, t]


def as_buffer(weight: Operand) -> Buffer | None:
    return None if weight is None else Buffer(weight)


class Loss(Module):
    weight: Buffer | None = None
    reduction: Any

    def __init__(self, *, reduction: str = "mean") -> None:
        self.reduction = reduction

    def reduced(self, losses: Tensor) -> Tensor:
        weighted = losses if self.weight is None else losses * self.weight
        return reduced(weighted, self.reduction)


@in_float32
def mse_loss(input: Tensor, target: Operand, *, reduction: str = "mean") -> Tensor:
    """(x - t)², the mean squared error."""
    x, t = paired(input, target, broadcast=True)
    return reduced((x - t) ** 2, reduction)


class MSELoss(Loss):
    """The squared difference between the input and the target."""

    def forward(self, input: Tensor, target: Operand) -> Tensor:
        return mse_loss(input, target, reduction=self.reduction)


class L1Loss(Loss):
    """|x - t|, the mean absolute error."""

    def forward(self, input: Tensor, target: Operand) -> Tensor:
        x, t = paired(input, target, broadcast=True)
        return reduced(abs(x - t), self.reduction)


class KLDivLoss(Loss):
    """t (log t - x), for log-probabilities x. It is 0 where t is 0.

    The reduction "batchmean" gives the divergence of an average row. "mean" divides
    that by the number of classes as well.
    """

    def __init__(self, *, reduction: str = "mean", log_target: bool = False) -> None:
        self.reduction, self.log_target = reduction, log_target

    @in_float32
    def forward(self, input: Tensor, target: Operand) -> Tensor:
        x, given = paired(input, target, broadcast=True)
        t = ops.exp(given) if self.log_target else given
        log_t = given if self.log_target else ops.log(ops.where(t == 0, 1, t))
        losses = t * (ops.where(t == 0, 0, log_t) - ops.where(t == 0, 0, x))
        if self.reduction == "batchmean":
            return losses.sum() / (len(x) if x.ndim else 1)
        return reduced(losses, self.reduction)


class BCELoss(Loss):
    """-t log p - (1 - t) log(1 - p), for probabilities p."""

    def __init__(self, weight: Operand = None, *, reduction: str = "mean") -> None:
        self.weight, self.reduction = as_buffer(weight), reduction

    @in_float32
    def forward(self, input: Tensor, target: Operand) -> Tensor:
        p, t = paired(input, target)
        if ((p < 0) | (p > 1) | (t < 0) | (t > 1)).data.any():
            raise ValueError(
                "BCELoss takes probabilities and targets from 0 to 1. For logits, use "
                "BCEWithLogitsLoss."
            )
        return self.reduced(binary_cross_entropy(p, t))


def binary_cross_entropy(p: Tensor, t: Tensor) -> Tensor:
    """As in PyTorch, a logarithm is at least -100, so that the loss is finite.

    A derived gradient would be 0 there, just where the model is most wrong. So this has
    a rule of its own: dp = (p - t) / (p (1 - p)) dy.
    """
    with np.errstate(divide="ignore"):
        log_p, log_q = (ops.maximum(log, -100) for log in (ops.log(p), log1p(-p)))
    least = float(np.float32(1e-12))  # PyTorch's, in float64 too
    return record(
        (-t * log_p - (1 - t) * log_q).data,
        (p, lambda dy, y: dy * (p - t) / ops.maximum(p * (1 - p), least)),
        (t, lambda dy, y: dy * (log_q - log_p)),
    )


class BCEWithLogitsLoss(Loss):
    """`BCELoss` of σ(x). It cannot overflow, since -log σ(x) = log(1 + e⁻ˣ)."""

    def __init__(
        self,
        weight: Operand = None,
        *,
        reduction: str = "mean",
        pos_weight: Operand = None,
    ) -> None:
        self.weight, self.pos_weight = as_buffer(weight), as_buffer(pos_weight)
        self.reduction = reduction

    def forward(self, input: Tensor, target: Operand) -> Tensor:
        x, t = paired(input, target)
        positive = t if self.pos_weight is None else t * self.pos_weight
        return self.reduced(positive * logaddexp(-x, 0) + (1 - t) * logaddexp(x, 0))


class NLLLoss(Loss):
    """-w[t] x[t], for log-probabilities x. The mean is weighted by w[t].

    As in PyTorch, x is (V,), (B, V) or (B, V, ...): the classes are the second axis.
    """

    label_smoothing = 0.0

    def __init__(
        self,
        weight: Operand = None,
        *,
        ignore_index: int = -100,
        reduction: str = "mean",
    ) -> None:
        self.weight = as_buffer(weight)
        self.ignore_index, self.reduction = int(ignore_index), reduction

    @in_float32
    def forward(self, input: Tensor, target: Operand) -> Tensor:
        return self.of_ids(classes_last(input), np.asarray(target))

    def class_weights(self, log_p: Tensor) -> Tensor:
        count = log_p.shape[-1]
        if self.weight is None:
            return ops.constant(np.ones(count), log_p)
        if self.weight.shape != (count,):
            raise ValueError(f"weight needs one number for each of {count} classes.")
        return self.weight.astype(log_p.dtype)

    def of_ids(self, log_p: Tensor, targets: np.ndarray) -> Tensor:
        advice = " The classes are the second axis: for (B, T, V), pass logits.mT."
        expect("targets", targets, *log_p.shape[:-1], advice=advice)
        real = targets != self.ignore_index
        ids = checked_ids(np.where(real, targets, 0), log_p.shape[-1])
        w = self.class_weights(log_p)
        losses = -w[ids] * log_p[(*np.indices(ids.shape), ids)]
        if share := self.label_smoothing:
            losses = (1 - share) * losses - share * (w * log_p).mean(-1)
        losses = ops.where(real, losses, 0)
        if self.reduction == "mean":
            return losses.sum() / ops.where(real, w[ids], 0).sum()
        return reduced(losses, self.reduction)


class CrossEntropyLoss(NLLLoss):
    """`NLLLoss` of log softmax(x). Targets are ids, or probabilities in x's shape."""

    def __init__(
        self,
        weight: Operand = None,
        *,
        ignore_index: int = -100,
        reduction: str = "mean",
        label_smoothing: float = 0.0,
    ) -> None:
        super().__init__(weight, ignore_index=ignore_index, reduction=reduction)
        if not 0 <= label_smoothing <= 1:
            raise ValueError(f"label_smoothing is {label_smoothing}; it is 0 to 1.")
        self.label_smoothing = float(label_smoothing)

    @in_float32
    def forward(self, input: Tensor, target: Operand) -> Tensor:
        logits, share = classes_last(input), self.label_smoothing
        target = target if isinstance(target, Tensor) else Tensor(target)
        if target.shape != input.shape or target.dtype.kind != "f":
            ids, ignored = target.numpy(), self.ignore_index
            is_usual = ids.shape == logits.shape[:-1] and (ids != ignored).any()
            if is_usual and self.weight is None:
                return cross_entropy(logits, ids, ignored, share, self.reduction)
            return self.of_ids(ops.log_softmax(logits), ids)
        log_p, t = ops.log_softmax(logits), classes_last(target).to(input.device)
        t = (1 - share) * t + share / t.shape[-1]
        return reduced(-(self.class_weights(log_p) * t * log_p).sum(-1), self.reduction)


def classes_last(x: Tensor) -> Tensor:
    return x if x.ndim < 3 else x.transpose(0, *range(2, x.ndim), 1)
