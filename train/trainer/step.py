"""One training step: the loss, its gradients, clipping, and the update.

`tinyattn train` runs these two functions, one after the other, for every batch. So an
edit here changes how every model learns. Compare by_hand.py.
"""

import math

import tinyattn as ta
from tinyattn import Tensor, optim
from tinyattn.models import Translator

from ..data.batches import Batch, arrays, loss_for
from .recipe import Recipe


def loss_and_gradients(
    model: Translator, parameters: list[Tensor], batch: Batch, size: int, recipe: Recipe
) -> tuple[Tensor, list[Tensor]]:
    """The loss for each of `size` tokens or sentences, and its gradients.

    `ta.grad` returns what `loss.backward()` would put in `.grad`, and changes nothing.
    """
    source, target = arrays(batch, model.special)  # padded: (B, S) and (B, T)
    summed_loss = loss_for(model, batch)  # model.loss, or for running text, text_loss
    loss = summed_loss(source, target, recipe.label_smoothing) / size
    return loss, ta.grad(loss, parameters)


def update(
    parameters: list[Tensor],
    gradients: list[Tensor],
    optimizer: optim.Optimizer,
    recipe: Recipe,
) -> float:
    """Move the parameters against their gradients. Returns the gradients' norm."""
    for p, gradient in zip(parameters, gradients, strict=True):
        p.grad = gradient
    norm = optim.clip_grad_norm(parameters, recipe.clip or math.inf)
    recipe.decay_weights(parameters, optimizer)
    optimizer.step()
    return norm
