"""What goes around step.py: the fused twins, repeatable dropout, workers and MPI.

The loss is a sum over sentences, so its gradient is too. Each worker of each rank
differentiates a part of the batch, its shard, and the gradients are added.
"""

from functools import partial
from typing import Any

import numpy as np

from tinyattn import Tensor, fused, noise, optim
from tinyattn.backend import Array
from tinyattn.fused import tiles
from tinyattn.fused.deferred import add_up
from tinyattn.mode import mode
from tinyattn.models import Translator

from ..data.batches import Batch
from ..errors import InputError
from . import step
from .cluster import Cluster
from .machine import Workers, likes_tiles
from .recipe import Recipe

DIVERGENCE_THRESHOLD = 100  # a loss per token; guessing among 10,000 tokens gives 9.2


class Stepper:
    def __init__(
        self,
        model: Translator,
        recipe: Recipe,
        workers: Workers,
        seed: int = 0,
        twins: bool = True,
        cluster: Cluster | None = None,
        optimizer: Any = None,
    ) -> None:
        self.model, self.recipe, self.workers = model, recipe, workers
        self.seed, self.twins, self.cluster = seed, twins, cluster or Cluster()
        self.tiled = likes_tiles()
        self.parameters: list[Tensor] = [*model.parameters()]
        self.optimizer = optimizer or recipe.make_optimizer(model)
        if isinstance(self.optimizer, optim.Optimizer):  # it may hold only some
            self.parameters = self.optimizer.parameters
        self.peak = self.optimizer.lr
        self.peaks = [(group, group["lr"]) for group in step.groups(self.optimizer)]
        # Hard attention keeps a running mean of the loss.
        self.listeners = [m for m in model.modules() if hasattr(m, "after_step")]

    def step(self, batch: Batch, number: int, share: float) -> tuple[float, float]:
        """`train_step`, at this share of the peak rate."""
        for group, peak in self.peaks:
            group["lr"] = peak * share
        if not self.peaks:
            self.optimizer.lr = self.peak * share
        arguments = self.model, self.parameters, self.optimizer, batch, self.recipe
        with fused.enabled(self.twins), np.errstate(all="ignore"):
            loss, norm = step.train_step(*arguments, partial(self.in_shards, number))
        if not (loss < DIVERGENCE_THRESHOLD and np.isfinite(norm)):
            raise self.diverged(number, f"loss {loss:.3g}, gradient norm {norm:.3g}")
        for module in self.listeners:
            module.after_step(loss)
        return loss, norm

    def in_shards(
        self,
        number: int,
        model: Translator,
        parameters: list[Tensor],
        batch: Batch,
        *rest: Any,
    ) -> tuple[Tensor, list[Tensor]]:
        """`loss_and_gradients` of each shard, added in a fixed order."""

        def differentiate(shard: int) -> list[Array]:
            mine = batch[shard :: self.cluster.size * self.workers.count]
            if not mine:
                zero = parameters[0].xp.zeros((), np.float32)
                return [zero, *(p.xp.zeros_like(p.data) for p in parameters)]
            with (
                fused.enabled(self.twins),  # modes belong to the thread
                tiles.enabled(self.tiled),
                noise.seeded(self.seed, number, shard),
                mode.set(statistics=shard == 0),  # so that threads do not race
                np.errstate(all="ignore"),
            ):
                loss, dxs = step.loss_and_gradients(model, parameters, mine, *rest)
            return [x.data for x in (loss, *dxs)]

        first = self.cluster.rank * self.workers.count
        shards = self.workers.map(
            differentiate, range(first, first + self.workers.count)
        )
        sums = self.cluster.sum([add_up(parts) for parts in zip(*shards, strict=True)])
        loss, *gradients = map(Tensor.wrap, sums)
        return loss, gradients

    def diverged(self, number: int, evidence: str) -> InputError:
        return InputError(
            f"Training diverged at step {number} ({evidence}); the last save is "
            f"intact. Most likely the rate is too high: try lr={self.peak / 10:g}. If "
            "the model is your own, tinyattn.detect_nan() names the op that fails."
        )
