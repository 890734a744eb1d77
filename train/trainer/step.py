"""One training step: the gradient of a batch, shard by shard, and the update."""

import math
from functools import partial

import numpy as np

import tinyattn as ta
from tinyattn import Tensor, fused, noise
from tinyattn.backend import Array
from tinyattn.models.translator import Translator

from ..data.batches import Batch, arrays, target_tokens
from ..errors import InputError
from .cluster import Cluster
from .machine import Workers
from .recipe import Recipe

HOPELESS = 100  # a loss per token; guessing among 10,000 tokens gives 9.2


class Stepper:
    """It sees the weights as one long vector, of which each parameter is a slice.

    Adding shards, clipping and the optimiser then each work on a single array.
    """

    def __init__(
        self,
        model: Translator,
        recipe: Recipe,
        workers: Workers,
        seed: int = 0,
        twins: bool = True,
        cluster: Cluster | None = None,
    ) -> None:
        self.model, self.recipe, self.workers = model, recipe, workers
        self.seed, self.twins, self.cluster = seed, twins, cluster or Cluster()
        self.parameters = [p for p in model.parameters() if p.requires_grad]
        self.xp = self.parameters[0].xp
        self.weights = Tensor.wrap(self.flatten([p.data for p in self.parameters]))
        self.optimizer = recipe.make_optimizer([self.weights])

    def flatten(self, parts: list[Array]) -> Array:
        return self.xp.concatenate([part.reshape(-1) for part in parts])

    def shard_gradient(self, batch: Batch, step: int, shard: int) -> Array:
        """One shard's part of the batch's mean gradient, with its loss at the end."""
        mine = batch[shard :: self.cluster.size * self.workers.count]
        if not mine:
            return self.xp.zeros(self.weights.size + 1, self.weights.dtype)
        with (
            fused.enabled(self.twins),
            noise.seeded(self.seed, step, shard),
            np.errstate(all="ignore"),  # `step` reports a NaN, once and in words
        ):
            total = self.model.loss(*arrays(mine), self.recipe.label_smoothing)
            loss = total / target_tokens(batch)
            gradients = ta.grad(loss, self.parameters)
        return self.flatten([g.data for g in [*gradients, loss]])

    def gradient(self, batch: Batch, step: int) -> Array:
        """All the shards, added in a fixed order so that every run rounds alike."""
        first = self.cluster.rank * self.workers.count
        shards = range(first, first + self.workers.count)
        total, *rest = self.workers.map(
            partial(self.shard_gradient, batch, step), shards
        )
        for part in rest:
            total += part
        return self.cluster.sum(total)

    def step(self, batch: Batch, step: int, rate: float) -> tuple[float, float]:
        """Update the model. Returns the loss per token and the gradient's norm."""
        total = self.gradient(batch, step)
        gradient, loss = total[:-1], total[-1]
        with np.errstate(all="ignore"):  # a GPU is waited for here, and only here
            loss, square = self.xp.stack([loss, gradient @ gradient]).tolist()
        norm = math.sqrt(square)
        if not (loss < HOPELESS and math.isfinite(norm)):
            raise InputError(
                f"Training diverged at step {step} (loss {loss:.3g}, gradient norm "
                f"{norm:.3g}), and stopped before that update. Most likely the rate is "
                f"too high: try --set lr={self.recipe.peak / 10:g}. If the model is "
                "your own, tinyattn.detect_nan() names the op that fails."
            )
        if 0 < self.recipe.clip < norm:
            gradient *= self.recipe.clip / norm

        if self.recipe.weight_decay:  # apart from the gradient, as in AdamW
            self.weights.data *= 1 - rate * self.recipe.weight_decay
        self.weights.grad, self.optimizer.lr = Tensor.wrap(gradient), rate
        with fused.enabled(self.twins):
            self.optimizer.step()
        start = 0
        for p in self.parameters:
            p.data = self.weights.data[start : start + p.size].reshape(p.shape)
            start += p.size
        for module in self.model.modules():
            if hasattr(module, "after_step"):
                module.after_step(loss)
        return loss, norm
