"""The training loop: step, validate, keep the best, and save enough to resume."""

import json
import math
import threading
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from tinyattn.models import Translator

from ..console import in_notebook, progress_bar, quoted, say
from ..data import Pair, Tokenizer, scores
from ..data.batches import Batch, Example, make_batches, target_tokens
from ..data.memory import Memory
from ..errors import InputError
from ..store import migrations, snapshots, storage
from ..store.plan import Plan
from . import optimizer_state
from .job import Job, Progress
from .live import LiveCurve
from .sharding import DIVERGENCE_THRESHOLD, Stepper
from .signals import deferred_stop

SAVE_SECONDS = 30
LOG_STEPS = 20
VALIDATION_GAP = 50  # steps, at the least
FEW_PAIRS = 20  # a smaller val cannot tell models apart, so the latest is kept


@dataclass
class Tally:
    """How far a run has come. The batches and the noise follow from the step."""

    steps: int = 0
    target_tokens: int = 0
    train_seconds: float = 0.0
    validated_at: int = 0
    validated_share: float = 0.0  # of the budget
    losses: list[float] = field(default_factory=list)  # since the log's last line
    log: list[dict[str, Any]] = field(default_factory=list)


class Trainee(Protocol):
    """What the loop needs of a run. systems/neural.py provides it."""

    model: Translator
    plan: Plan
    path: Path
    twins: bool | None
    val_size: int
    memory: Memory | None
    summary: dict[str, Any]

    @property
    def tokenizer(self) -> Tokenizer: ...
    def length(self, text: str) -> int: ...
    def perplexity(self, pairs: list[Pair]) -> float: ...
    def val_scores(self, pairs: list[Pair]) -> dict[str, float]: ...
    def weights(self) -> storage.Arrays: ...
    def load_weights(self, arrays: storage.Arrays) -> None: ...
    def arrays(self) -> storage.Arrays: ...
    def save(self, **record: Any) -> None: ...


class Loop:
    def __init__(
        self,
        job: Job,
        run: Trainee,
        stepper: Stepper,
        train: list[Example],
        val: list[Pair],
    ) -> None:
        self.job, self.run, self.plan, self.stepper = job, run, run.plan, stepper
        self.recipe, self.cluster = stepper.recipe, stepper.cluster
        self.train = train
        self.most = run.tokenizer.most_tokens
        short = (pair for pair in val if max(map(run.length, pair)) <= self.most)
        self.val = list(islice(short, run.val_size))
        self.measure: str = self.recipe.best_by
        if self.measure == "auto":
            self.measure = scores.main_measure([target for _, target in self.val])
        self.per_epoch = len(make_batches(train, self.plan.batch_tokens))
        self.done = Tally()
        self.snapshots: list[storage.Arrays] = []  # the weights to be averaged
        self.best = -math.inf  # the score of the saved model
        self.saved_at = time.monotonic()
        self.ended = threading.Event()  # by the callback

    def spent(self) -> float:
        done = self.done
        share = self.plan.budget.spent(done.steps, done.train_seconds, self.per_epoch)
        return self.cluster.from_first(share)  # all ranks go by one clock

    def batches(self) -> Iterator[Batch]:
        epoch, place = divmod(self.done.steps, self.per_epoch)
        while True:
            random = np.random.default_rng([self.plan.seed, epoch, 0, 1])
            yield from make_batches(self.train, self.plan.batch_tokens, random)[place:]
            epoch, place = epoch + 1, 0

    def go(self) -> None:
        """Train until the budget is spent. After Ctrl-C, save and then raise it."""
        first, batches, spent = self.cluster.rank == 0, self.batches(), self.spent()
        self.run.model.train()
        with self.progress(min(spent, 1), first) as bar, deferred_stop() as stop:
            while True:
                last = self.cluster.from_first(spent >= 1 or self.ended.is_set())
                stopping = first and self.between_steps(spent, last, stop)
                # The other ranks wait here, so none ends the job while rank 0 saves.
                if self.cluster.from_first(stopping):
                    raise KeyboardInterrupt
                if last:
                    break
                self.step(next(batches), spent)
                spent = self.spent()
                bar.set_description_str(self.status(), refresh=False)
                bar.update(min(spent, 1) - bar.n)

    def progress(self, start: float, shown: bool) -> Any:
        if shown and in_notebook():
            return LiveCurve(start, self.done.log)
        return progress_bar(start, shown)

    def between_steps(self, spent: float, last: bool, stop: threading.Event) -> bool:
        """Validate and save when it is time to. Returns whether to stop."""
        run, count = self.run, self.recipe.snapshots
        snapshots.keep(run.path, count, spent, self.done.steps, run.weights)
        if self.validation_is_due(spent, last) and not stop.is_set():
            self.save()  # so that there is never a model without a way to resume
            self.validate(spent, last)
            self.save()
        stopping = stop.is_set()
        if stopping or time.monotonic() > self.saved_at + SAVE_SECONDS:
            self.save()
        if stopping:
            say(f"Saved at step {self.done.steps:,}. To go on: {self.resuming()}")
        return stopping

    def resuming(self) -> str:
        own, file = self.plan.model.startswith("own:"), self.plan.code.get("file")
        if self.plan.functions or self.plan.model == "own:lambda" or (own and not file):
            return f"the same fit(), with out={str(self.run.path)!r}, resume=True"
        if in_notebook():
            model = f"{self.plan.model[4:]}, " if own else ""
            flags = ", plain=True" * self.plan.plain
            flags += ', device="cuda"' * (self.job.device != "cpu")
            return f"fit({model}out={str(self.run.path)!r}, resume=True{flags})"
        command = f"tinyattn train --out {quoted(self.run.path)} --resume"
        command += f" --model {quoted(f'{file}:{self.plan.model[4:]}')}" if own else ""
        command += " --plain" if self.plan.plain else ""
        return command + (" --device cuda" if self.job.device != "cpu" else "")

    def step(self, batch: Batch, spent: float) -> None:
        done, started = self.done, time.monotonic()
        share = (self.job.schedule or self.recipe.share)(done.steps + 1, spent)
        if not (isinstance(share, Real) and 0 <= share < math.inf):
            raise InputError(f"The schedule gave {share!r}; it must give 0 or more.")
        loss, norm = self.stepper.step(batch, done.steps + 1, float(share))
        seconds = time.monotonic() - started
        usual = done.train_seconds / done.steps if done.steps else seconds
        asleep = seconds > 10 + 20 * usual  # a laptop's sleep is not counted
        done.train_seconds += usual if asleep else seconds
        done.steps += 1
        done.target_tokens += target_tokens(batch)
        done.losses.append(loss)
        if len(done.losses) == LOG_STEPS:
            rate = float(self.stepper.optimizer.lr)
            self.write_line(loss=float(np.mean(done.losses)), rate=rate, norm=norm)
            done.losses = []
        if self.job.callback:
            self.job.callback(
                Progress(done.steps, loss, self.run.model, self.ended.set)
            )

    def write_line(self, **values: float) -> None:
        done = self.done
        where = {"step": done.steps, "target_tokens": done.target_tokens}
        done.log.append(where | {"seconds": round(done.train_seconds, 2)} | values)

    def status(self) -> str:
        done = self.done
        recent = done.losses or [row["loss"] for row in done.log if "loss" in row][-1:]
        speed = done.target_tokens / max(done.train_seconds, 1e-9)
        return f"step {done.steps:,}, loss {np.mean(recent):.2f}, {speed:,.0f} tokens/s"

    def validation_is_due(self, spent: float, last: bool) -> bool:
        done, times = self.done, self.recipe.validations
        gap = done.steps - done.validated_at
        if last:
            return gap > 0
        return (
            gap >= VALIDATION_GAP and int(spent * times) > done.validated_share * times
        )

    def validate(self, spent: float, last: bool) -> None:
        done = self.done
        done.validated_at, done.validated_share = done.steps, spent
        left = 0 if last else round(done.train_seconds * (1 / spent - 1))
        label = f"{self.status()}, {left // 60}:{left % 60:02} left"
        self.write_line(**self.keep_if_best(label))

        count = self.recipe.average
        if count > 1:
            self.snapshots = [*self.snapshots, self.run.weights()][-count:]
        if last and len(self.snapshots) > 1:
            self.run.load_weights(average(self.snapshots))
            self.keep_if_best(f"mean of the last {len(self.snapshots)} checkpoints")
            self.run.load_weights(self.snapshots[-1])

    def keep_if_best(self, label: str) -> dict[str, float]:
        """Score the model on val, and save it if none has been better."""
        if not self.val:
            say(f"{label}; every val pair has over {self.most} tokens, so no score")
            self.run.save(step=self.done.steps, score=None)
            return {}
        perplexity = self.run.perplexity(self.val)
        if not math.log(perplexity) < DIVERGENCE_THRESHOLD:  # by the very last update
            raise self.stepper.diverged(self.done.steps, "the loss on val is huge")
        found = self.run.val_scores(self.val)
        score = found.get(self.measure, -perplexity)
        label += f"; val perplexity {perplexity:.2f}"
        label += f", {scores.NAMES[self.measure]} {score:.1f}" if found else ""
        if score >= self.best or len(self.val) < FEW_PAIRS:
            self.run.save(step=self.done.steps, score=float(score))
            self.best = score
        say(label)
        return {f"val_{k}": x for k, x in ({"perplexity": perplexity} | found).items()}

    def save(self) -> None:
        arrays = self.run.arrays()
        arrays |= optimizer_state.by_name(self.stepper.optimizer, self.run.model)
        for i, snapshot in enumerate(self.snapshots):
            arrays |= storage.prefixed(f"snapshot {i}", snapshot)
        record = {"progress": asdict(self.done), "snapshots": len(self.snapshots)}
        record["unsaved"] = optimizer_state.unsaved(self.stepper.optimizer)
        lines = "".join(json.dumps(row) + "\n" for row in self.done.log)
        storage.write(self.run.path / storage.METRICS, lines.encode())
        storage.save(self.run.path / storage.RESUME, arrays, record)
        if self.best == -math.inf:  # not validated yet: until then, the latest will do
            self.run.save(step=self.done.steps, score=None)
        self.saved_at = time.monotonic()

    def restore(self, arrays: storage.Arrays, record: dict[str, Any]) -> None:
        """Take up what `save` wrote. The weights are already in the model."""
        self.done = Tally(**record["progress"])
        self.done.validated_share = min(self.done.validated_share, self.spent())
        model = self.run.model
        if record["format"] == 1:
            learned = {
                k: p.data for k, p in model.named_parameters() if p.requires_grad
            }
            flat = storage.section("optimizer", arrays)
            arrays |= storage.prefixed(
                "optimizer", migrations.split_optimizer(flat, learned)
            )
        optimizer_state.restore(self.stepper.optimizer, model, arrays)
        count = min(record["snapshots"], self.recipe.average)
        self.snapshots = [
            storage.section(f"snapshot {i}", arrays) for i in range(count)
        ]
        if self.cluster.rank > 0:
            return
        if unsaved := ", ".join(record["unsaved"]):
            say(
                f"Warning: your optimiser's {unsaved} was not saved, so it is lost. "
                "To keep it, write state_dict() and load_state_dict(state)."
            )
        # The best score is kept with the best model, so the two cannot disagree.
        if (self.run.path / storage.MODEL).exists():
            score = storage.read(self.run.path / storage.MODEL)[1].get("score")
            self.best = -math.inf if score is None else score
        else:
            self.run.save(step=self.done.steps, score=None)


def average(snapshots: list[storage.Arrays]) -> storage.Arrays:
    """Late checkpoints scatter around a minimum, and their mean is often nearer."""
    return {
        name: np.mean([s[name] for s in snapshots], axis=0) for name in snapshots[0]
    }
