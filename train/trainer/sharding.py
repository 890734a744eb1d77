"""What goes around step.py: the rate, the twins, repeatable dropout, workers and MPI.

The loss is a sum over sentences, so its gradient is too. Each worker of each rank
differentiates a part of the batch, its shard, and the gradients are added in a fixed
order. The workers are threads: NumPy lets go of the GIL while it computes.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from tinyattn import Tensor, noise, optim
from tinyattn.backend import Array
from tinyattn.fused.deferred import add_up
from tinyattn.mode import mode
from tinyattn.models import Translator

from ..data.batches import Batch, target_tokens
from ..errors import InputError
from . import machine, step
from .cluster import Cluster
from .recipe import Recipe, groups
from .twins import Code, debugging

DIVERGENCE_THRESHOLD = 100  # a loss per token; guessing among 10,000 tokens gives 9.2


class Stepper:
    def __init__(
        self,
        model: Translator,
        recipe: Recipe,
        workers: int = 1,
        seed: int = 0,
        code: Code = Code.FUSED,
        cluster: Cluster | None = None,
        optimizer: Any = None,
    ) -> None:
        self.model, self.recipe, self.workers = model, recipe, workers
        self.seed, self.code, self.cluster = seed, code, cluster or Cluster()
        self.threads = ThreadPoolExecutor(workers)
        self.parameters: list[Tensor] = [*model.parameters()]
        self.optimizer = optimizer or recipe.make_optimizer(model)
        if isinstance(self.optimizer, optim.Optimizer):  # it may hold only some
            self.parameters = self.optimizer.parameters
        self.peak = self.optimizer.lr
        self.peaks = [(group, group["lr"]) for group in groups(self.optimizer)]
        # Hard attention keeps a running mean of the loss.
        self.listeners = [m for m in model.modules() if hasattr(m, "after_step")]

    def step(self, batch: Batch, number: int, share: float) -> tuple[float, float]:
        """Step at this share of the peak rate. Returns the loss per token, and the
        gradient's norm."""
        for group, peak in self.peaks:
            group["lr"] = peak * share
        if not self.peaks:
            self.optimizer.lr = self.peak * share
        for p in self.parameters:
            p.grad = None
        learning = [p for p in self.parameters if p.requires_grad]
        tokens = target_tokens(batch)
        size = tokens if self.recipe.loss_per == "token" else len(batch)

        # A debugger follows one thread, so then the shards take turns in this one.
        code = Code.WATCHED if debugging() else self.code
        each: Any = self.threads.map
        if self.workers == 1 or code is Code.WATCHED:
            each = map
        twins, first = code is Code.FUSED, self.cluster.rank * self.workers
        work = partial(self.shard, learning, batch, size, number, twins)
        with machine.tuned(), mode.set(fused=twins), np.errstate(all="ignore"):
            shards = zip(*each(work, range(first, first + self.workers)), strict=True)
            sums = self.cluster.sum([add_up(parts) for parts in shards])
            total, *gradients = map(Tensor.wrap, sums)
            norm = step.update(learning, gradients, self.optimizer, self.recipe)

        loss = total.item() * (size / tokens)
        if not (loss < DIVERGENCE_THRESHOLD and np.isfinite(norm)):
            raise self.diverged(number, f"loss {loss:.3g}, gradient norm {norm:.3g}")
        for module in self.listeners:
            module.after_step(loss)
        return loss, norm

    def shard(
        self,
        learning: list[Tensor],
        batch: Batch,
        size: int,
        number: int,
        twins: bool,
        shard: int,
    ) -> list[Array]:
        """One shard's part of the loss, and of each gradient."""
        mine = batch[shard :: self.cluster.size * self.workers]
        if not mine:
            zero = learning[0].xp.zeros((), np.float32)
            return [zero, *(p.xp.zeros_like(p.data) for p in learning)]
        with (
            machine.in_worker(twins),
            noise.seeded(self.seed, number, shard),
            mode.set(statistics=shard == 0),  # so that threads do not race
            np.errstate(all="ignore"),
        ):
            loss, gradients = step.loss_and_gradients(
                self.model, learning, mine, size, self.recipe
            )
        return [x.data for x in (loss, *gradients)]

    def diverged(self, number: int, evidence: str) -> InputError:
        return InputError(
            f"Training diverged at step {number} ({evidence}); the last save is "
            f"intact. Most likely the rate is too high: try lr={self.peak / 10:g}. If "
            "the model is your own, tinyattn.detect_nan() names the op that fails."
        )
