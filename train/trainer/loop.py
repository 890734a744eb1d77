"""The training loop. It saves and prints nothing: between steps, its caller does."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from numbers import Real

import numpy as np

from ..data.batches import Example, make_batches, target_tokens
from ..errors import InputError
from .plan import Plan
from .sharding import Stepper

LOG_STEPS = 20


@dataclass
class Tally:
    """How far a run has come. The batches and the noise follow from the step."""

    steps: int = 0
    target_tokens: int = 0
    train_seconds: float = 0.0
    validated_at: int = 0
    validated_share: float = 0.0  # of the budget
    losses: list[float] = field(default_factory=list)  # since the log's last line
    log: list[dict[str, int | float]] = field(default_factory=list)

    def __post_init__(self) -> None:
        if min(self.steps, self.target_tokens, self.train_seconds) < 0:
            raise ValueError("a count is below zero")

    def write_line(self, **values: float) -> None:
        where = {"step": self.steps, "target_tokens": self.target_tokens}
        self.log.append(where | {"seconds": round(self.train_seconds, 2)} | values)


def loop(
    stepper: Stepper,
    examples: list[Example],
    plan: Plan,
    done: Tally,
    schedule: Callable[[int, float], float] | None,
) -> Iterator[tuple[float, float | None]]:
    """Go on from `done` until the budget is spent.

    Before the first step and after each, it yields the share of the budget that is
    spent, and the loss of the step that has just ended.
    """
    batches = make_batches(examples, plan.batch_tokens)
    per_epoch, shuffled_for, loss = len(batches), None, None
    while True:
        spent = plan.budget.spent(done.steps, done.train_seconds, per_epoch)
        spent = stepper.cluster.from_first(spent)  # all the ranks go by one clock
        yield spent, loss
        if spent >= 1:
            return

        epoch, place = divmod(done.steps, per_epoch)
        if epoch != shuffled_for:
            random = np.random.default_rng([plan.seed, epoch, 0, 1])
            batches = make_batches(examples, plan.batch_tokens, random)
            shuffled_for = epoch

        share = (schedule or stepper.recipe.share)(done.steps + 1, spent)
        if not (isinstance(share, Real) and 0 <= share < math.inf):
            raise InputError(f"The schedule gave {share!r}; it must give 0 or more.")
        started = time.monotonic()
        loss, norm = stepper.step(batches[place], done.steps + 1, float(share))
        seconds = time.monotonic() - started

        usual = done.train_seconds / done.steps if done.steps else seconds
        asleep = seconds > 10 + 20 * usual  # a laptop's sleep is not counted
        done.train_seconds += usual if asleep else seconds
        done.steps += 1
        done.target_tokens += target_tokens(batches[place])
        done.losses.append(loss)
        if len(done.losses) == LOG_STEPS:
            rate = float(stepper.optimizer.lr)
            done.write_line(loss=float(np.mean(done.losses)), rate=rate, norm=norm)
            done.losses = []
