"""PyTorch's schedulers. Each `step()` sets the next rate of every group of parameters.

As there, most work from the current rate, so that two schedulers can be combined.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..base import Optimizer
from .groups import as_python

__all__ = ["CosineAnnealingLR", "LRScheduler", "LambdaLR", "StepLR"]


class LRScheduler:
    """A subclass writes `get_lr`. `last_epoch` counts the calls of `step`.

    To go on after an earlier run's epoch n, pass `last_epoch=n`: it steps that far.
    """

    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None:
        if not isinstance(optimizer, Optimizer):
            raise TypeError("A scheduler takes an optimiser, such as optim.SGD(...).")
        self.optimizer, self.last_epoch = optimizer, -1
        for group in optimizer.param_groups:
            group.setdefault("initial_lr", group["lr"])
        self.base_lrs = [float(group["initial_lr"]) for group in optimizer.param_groups]
        if last_epoch >= 0:
            self.set_rates(self.base_lrs)
        for _ in range(last_epoch + 2):
            self.step()

    def get_lr(self) -> list[float]:
        """Each group's rate for `last_epoch`."""
        raise NotImplementedError

    def get_last_lr(self) -> list[float]:
        return [float(group["lr"]) for group in self.optimizer.param_groups]

    def set_rates(self, rates: Sequence[float]) -> None:
        groups = self.optimizer.param_groups
        if len(rates) != len(groups):
            raise ValueError(
                f"This schedule is for {len(rates)} groups of parameters, but the "
                f"optimiser has {len(groups)}. Make the scheduler again."
            )
        for group, rate in zip(groups, rates, strict=True):
            group["lr"] = float(rate)

    def step(self) -> None:
        self.last_epoch += 1
        self.set_rates(self.get_lr())

    def state_dict(self) -> dict[str, Any]:
        state = {"last_epoch": self.last_epoch, "base_lrs": list(self.base_lrs)}
        return state | {"_last_lr": self.get_last_lr()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """It sets the rates too, because an optimiser's state does not hold them."""
        self.set_rates(state["_last_lr"])
        self.last_epoch, self.base_lrs = int(state["last_epoch"]), [*state["base_lrs"]]


class StepLR(LRScheduler):
    """Multiply the rate by `gamma` once in every `step_size` epochs."""

    def __init__(
        self,
        optimizer: Optimizer,
        step_size: int,
        gamma: float = 0.1,
        last_epoch: int = -1,
    ) -> None:
        if not step_size > 0:
            raise ValueError(f"step_size is {step_size}; it must be 1 or more.")
        self.step_size, self.gamma = as_python(step_size), float(gamma)
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        is_due = self.last_epoch > 0 and self.last_epoch % self.step_size == 0
        return [lr * self.gamma if is_due else lr for lr in self.get_last_lr()]


class CosineAnnealingLR(LRScheduler):
    """Fall to `eta_min` in `T_max` epochs, along half a cosine; then rise again."""

    def __init__(
        self,
        optimizer: Optimizer,
        T_max: int,
        eta_min: float = 0.0,
        last_epoch: int = -1,
    ) -> None:
        if not T_max > 0:
            raise ValueError(f"T_max is {T_max}; it must be 1 or more.")
        self.T_max, self.eta_min = as_python(T_max), float(eta_min)
        super().__init__(optimizer, last_epoch)

    def height(self, epoch: int) -> float:
        """The share of the distance from `eta_min` to the first rate that is left."""
        return (1 + math.cos(math.pi * epoch / self.T_max)) / 2

    def get_lr(self) -> list[float]:
        rates, low = self.get_last_lr(), self.eta_min
        if self.last_epoch == 0:
            return rates
        now, before = self.height(self.last_epoch), self.height(self.last_epoch - 1)
        if before == 0:  # at the bottom there is no distance left to multiply
            pairs = zip(rates, self.base_lrs, strict=True)
            return [lr + (base - low) * now for lr, base in pairs]
        return [low + (lr - low) * now / before for lr in rates]


class LambdaLR(LRScheduler):
    """The first rate times `lr_lambda(epoch)`. Each group may have its own function."""

    def __init__(
        self,
        optimizer: Optimizer,
        lr_lambda: Callable[[int], float] | Sequence[Callable[[int], float]],
        last_epoch: int = -1,
    ) -> None:
        self.lr_lambda = lr_lambda
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        given, count = self.lr_lambda, len(self.base_lrs)
        functions = [given] * count if callable(given) else given
        if len(functions) != count:
            raise ValueError(f"Give one function, or one for each of {count} groups.")
        pairs = zip(self.base_lrs, functions, strict=True)
        return [base * float(f(self.last_epoch)) for base, f in pairs]
