"""Cross-entropy: how surprised a model is by the right answer."""

from functools import partial
from typing import Literal

import numpy as np

from .. import fused
from ..extras.float16 import in_float32
from ..ops import log_softmax, where
from ..tensor import Operand, Tensor
from .extras.checks import checked_ids, expect
from .layers import Linear
from .module import Module


@in_float32
def cross_entropy(
    logits: Tensor,
    targets: Operand,
    ignore_index: int = -100,
    label_smoothing: float = 0.0,
    reduction: Literal["mean", "sum", "none"] = "mean",
) -> Tensor:
    """-log softmax(logits)[target], for logits (..., V) and targets (...).

    Label smoothing moves that share of the target's probability to all V classes
    alike. Ignored targets count for nothing, in the mean too.
    """
    targets = np.asarray(targets)
    expect("targets", targets, *logits.shape[:-1], advice=" The classes come last.")
    if reduction not in ("mean", "sum", "none") or not 0 <= label_smoothing <= 1:
        raise ValueError("reduction is mean, sum or none; label_smoothing is 0 to 1.")
    real = targets != ignore_index
    ids = checked_ids(np.where(real, targets, 0), logits.shape[-1])
    losses = where(real, surprisal(logits, ids, float(label_smoothing)), 0)
    if reduction == "none":
        return losses
    return losses.sum() / (max(int(real.sum()), 1) if reduction == "mean" else 1)


@fused.twin(fused.surprisal)
def surprisal(logits: Tensor, ids: np.ndarray, share: float) -> Tensor:
    """The loss of each target, with that share of smoothing."""
    log_p = log_softmax(logits)
    losses = -log_p[(*np.indices(ids.shape), ids)]
    return (1 - share) * losses - share * log_p.mean(-1) if share else losses


@fused.twin(partial(fused.output_loss, Linear))
def output_loss(layer: Module, x: Tensor, ids: np.ndarray, smoothing: float) -> Tensor:
    """The summed loss of an output layer, for features x (N, D) and targets (N,)."""
    logits = layer(x)  # (N, V)
    return cross_entropy(logits, ids, label_smoothing=smoothing, reduction="sum")
