"""tinyattn's schedulers, which are PyTorch's, and a few more."""

import math
from typing import Any

from ...extras.names import lacking
from ...nn.extras.checks import one_of
from ...optim.extras.lr_scheduler import *  # noqa: F403
from ...optim.extras.lr_scheduler import LRScheduler, StepLR

_LRScheduler = LRScheduler


class ExponentialLR(StepLR):
    def __init__(self, optimizer: Any, gamma: float) -> None:
        super().__init__(optimizer, 1, gamma)


class MultiStepLR(LRScheduler):
    def __init__(self, optimizer: Any, milestones: Any, gamma: float = 0.1) -> None:
        self.milestones, self.gamma = list(milestones), gamma
        super().__init__(optimizer)

    def get_lr(self) -> list[float]:
        factor = self.gamma ** self.milestones.count(self.last_epoch)
        return [lr * factor for lr in self.get_last_lr()]


class ReduceLROnPlateau(LRScheduler):
    """Lower the rate when a score has not improved for more than `patience` steps."""

    def __init__(
        self,
        optimizer: Any,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        *,
        min_lr: float = 0.0,
    ) -> None:
        one_of("mode", mode, ["min", "max"])
        self.optimizer, self.sign = optimizer, 1 if mode == "min" else -1
        self.factor, self.patience = factor, patience
        self.threshold, self.min_lr = threshold, min_lr
        self.best, self.num_bad_epochs = self.sign * math.inf, 0

    def step(self, metrics: Any) -> None:  # type: ignore[override]
        self.num_bad_epochs += 1
        if self.sign * float(metrics) < self.best * (self.sign - self.threshold):
            self.best, self.num_bad_epochs = float(metrics), 0
        if self.num_bad_epochs > self.patience:
            self.num_bad_epochs = 0
            for group in self.optimizer.param_groups:
                lower = max(group["lr"] * self.factor, self.min_lr)
                group["lr"] = lower if group["lr"] - lower > 1e-8 else group["lr"]

    def state_dict(self) -> dict[str, Any]:
        return {"best": self.best, "num_bad_epochs": self.num_bad_epochs}

    def load_state_dict(self, state: Any) -> None:
        vars(self).update(state)


__getattr__ = lacking(__name__)
