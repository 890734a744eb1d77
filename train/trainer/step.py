"""One training step: loss, gradients, clipping, update. Compare by_hand.py.

This is the code that `tinyattn train` runs for every batch, so an edit here changes
how every model learns. sharding.py spreads it over cores and machines from outside.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import tinyattn as ta
from tinyattn import Tensor, optim
from tinyattn.models import Translator

from ..data.batches import Batch, arrays, target_tokens
from .recipe import Recipe

Differentiate: TypeAlias = Callable[..., tuple[Tensor, list[Tensor]]]


def loss_and_gradients(
    model: Translator,
    parameters: list[Tensor],
    batch: Batch,
    count: int,
    label_smoothing: float,
) -> tuple[Tensor, list[Tensor]]:
    """The loss divided by `count`, and its gradient for each parameter.

    `ta.grad` returns what `loss.backward()` would put in `.grad`. It changes nothing,
    so several threads can each call this on a part of one batch.
    """
    source, target = arrays(batch, model.special)  # padded: (B, S) and (B, T)
    loss = model.loss(source, target, label_smoothing) / count
    return loss, ta.grad(loss, parameters)


def train_step(
    model: Translator,
    parameters: list[Tensor],
    optimizer: optim.Optimizer,
    batch: Batch,
    recipe: Recipe,
    differentiate: Differentiate = loss_and_gradients,
) -> tuple[float, float]:
    """Update the parameters. Returns the loss per token and the gradient's norm."""
    for p in parameters:
        p.grad = None
    learning = [p for p in parameters if p.requires_grad]  # the rest are frozen

    tokens = target_tokens(batch)
    count = tokens if recipe.loss_per == "token" else len(batch)
    loss, gradients = differentiate(
        model, learning, batch, count, recipe.label_smoothing
    )
    for p, gradient in zip(learning, gradients, strict=True):
        p.grad = gradient
    norm = optim.clip_grad_norm(learning, recipe.clip or math.inf)

    rates = {p: group["lr"] for group in groups(optimizer) for p in group["params"]}
    for p in learning:  # weight decay, apart from the gradient as in AdamW
        if recipe.weight_decay and (p.ndim > 1 or recipe.decay_on == "all"):
            p.data = p.data * (1 - rates.get(p, optimizer.lr) * recipe.weight_decay)
    optimizer.step()
    return loss.item() * (count / tokens), norm  # the loss per token, in either case


def groups(optimizer: object) -> list[dict[str, Any]]:
    """The parameters with their rates. A user's own optimiser may have only `.lr`."""
    return optimizer.param_groups if isinstance(optimizer, optim.Optimizer) else []
