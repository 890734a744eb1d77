"""What `fit` does between two steps: show the progress, validate, and save."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from tinyattn.models import Translator

from .console import in_notebook, progress_bar, quoted, say
from .data import Pair, scores
from .pictures.curve import learning_curve
from .pictures.live import LiveCurve
from .store import migrations, optimizer_state, storage
from .store.folder import CURVE, RESUME, Folder
from .store.storage import Arrays, Record
from .systems.neural import Neural
from .systems.run import Run
from .systems.translating import greedy_scores
from .trainer.loop import Tally
from .trainer.sharding import DIVERGENCE_THRESHOLD, Stepper
from .trainer.signals import deferred_stop
from .trainer.weights import ready_for_search

SAVE_SECONDS = 30
VALIDATION_GAP = 50  # steps, at the least
FEW_PAIRS = 20  # a smaller val cannot tell models apart, so the latest is kept


@dataclass(frozen=True)
class Progress:
    """What a callback is given after each step."""

    step: int
    loss: float  # of this step's batch, per token
    model: Translator = field(repr=False)
    stop: Callable[[], None] = field(repr=False)  # validate, save and end the run


Callback = Callable[[Progress], object]


class Recorder:
    """Every rank has one, but only that of rank 0 validates, prints and saves."""

    def __init__(self, run: Run, stepper: Stepper, callback: Callback | None) -> None:
        system: Neural = run.able("reading")
        self.run, self.system, self.folder = run, system, Folder(run.path)
        self.stepper, self.callback = stepper, callback
        self.recipe, self.cluster = stepper.recipe, stepper.cluster
        most = 200 if system.published else 2000  # pairs, or lines of running text
        pairs = ((source, text[: 100 * most]) for source, text in run.corpus.val)
        short = (pair for pair in pairs if system.examples([pair]))
        self.val: list[Pair] = list(islice(short, most))
        self.is_few = len(system.examples(self.val)) < FEW_PAIRS
        self.measure: str = self.recipe.best_by
        if self.measure == "auto":
            self.measure = scores.main_measure([target for _, target in self.val])
        self.done = Tally()
        self.recent: list[Arrays] = []  # the weights to be averaged
        self.best = -math.inf  # the score of the saved model
        self.saved_at = time.monotonic()
        self.ended = threading.Event()  # by the callback

    @contextlib.contextmanager
    def watching(self, saved: tuple[Arrays, Record] | None) -> Iterator[None]:
        """The block of the loop. In it, Ctrl-C waits for the end of the step."""
        if saved:
            self.restore(*saved)
        with contextlib.ExitStack() as self.shown, deferred_stop() as self.interrupted:
            yield
        self.finish()

    def goes_on_after(self, spent: float, loss: float | None) -> bool:
        """Before the first step, there is no loss."""
        if self.callback and loss is not None:
            step, model = self.done.steps, self.system.model
            self.callback(Progress(step, loss, model, self.ended.set))
        last = self.cluster.from_first(spent >= 1 or self.ended.is_set())
        # The other ranks wait here, so none ends the job while rank 0 saves.
        if self.cluster.on_first(lambda: self.record(spent, loss is None, last)):
            raise KeyboardInterrupt
        return not last

    def record(self, spent: float, first: bool, last: bool) -> bool:
        """Validate and save when it is time to. Returns whether Ctrl-C was pressed."""
        done = self.done
        if first:
            self.begin(spent)
        else:
            self.bar.set_description_str(self.status(), refresh=False)
            self.bar.update(min(spent, 1) - self.bar.n)
        count = self.recipe.snapshots
        self.folder.keep_snapshot(count, spent, done.steps, self.system.weights)

        gap, times = done.steps - done.validated_at, self.recipe.validations
        is_reached = int(spent * times) > done.validated_share * times
        due = gap > 0 if last else gap >= VALIDATION_GAP and is_reached
        if due and not self.interrupted.is_set():
            self.save()  # so that there is never a model without a way to resume
            self.validate(spent, last)
            self.save()

        stopping = self.interrupted.is_set()
        if stopping or time.monotonic() > self.saved_at + SAVE_SECONDS:
            self.save()
        if stopping:
            say(f"Saved at step {done.steps:,}. To go on: {self.resuming()}")
        return stopping

    def begin(self, spent: float) -> None:
        if spent >= 1:
            say("The budget is spent. A larger one would extend the run.")
        self.done.validated_share = min(self.done.validated_share, spent)
        start, log = min(spent, 1), self.done.log
        bar = LiveCurve(start, log) if in_notebook() else progress_bar(start)
        self.bar: Any = self.shown.enter_context(bar)

    def finish(self) -> None:
        """The run ends with its best weights, its costs, and a picture of its curve."""
        run, system, done = self.run, self.system, self.done
        if self.cluster.rank == 0 and (best := self.folder.best_model()):
            system.load_weights(storage.section("weights", best.arrays))
            title = f"{run.plan.model} on {run.corpus.title}"
            learning_curve(done.log, title, self.measure).save(run.path / CURVE)
        ready_for_search(system.model).zero_grad()
        costs = "steps", "target_tokens", "train_seconds"
        run.summary = {"parameters": system.count_parameters()}
        run.summary |= {name: getattr(done, name) for name in costs}

    def status(self) -> str:
        done = self.done
        recent = done.losses or [row["loss"] for row in done.log if "loss" in row][-1:]
        speed = done.target_tokens / max(done.train_seconds, 1e-9)
        return f"step {done.steps:,}, loss {np.mean(recent):.2f}, {speed:,.0f} tokens/s"

    def resuming(self) -> str:
        plan, path = self.run.plan, self.run.path
        own, file = plan.model.startswith("own:"), plan.code.get("file")
        if plan.functions or plan.model == "own:lambda" or (own and not file):
            return f"the same fit(), with out={str(path)!r}, resume=True"
        if in_notebook():
            model = f"{plan.model[4:]}, " if own else ""
            flags = ", plain=True" * plan.plain
            flags += ', device="cuda"' * (plan.device != "cpu")
            return f"run = fit({model}out={str(path)!r}, resume=True{flags})"
        command = f"tinyattn train --out {quoted(path)} --resume"
        command += f" --model {quoted(f'{file}:{plan.model[4:]}')}" if own else ""
        command += " --plain" if plan.plain else ""
        return command + (" --device cuda" if plan.device != "cpu" else "")

    def validate(self, spent: float, last: bool) -> None:
        done, system = self.done, self.system
        done.validated_at, done.validated_share = done.steps, spent
        left = 0 if last else round(done.train_seconds * (1 / spent - 1))
        label = f"{self.status()}, {left // 60}:{left % 60:02} left"
        done.write_line(**self.keep_if_best(label))

        if (count := self.recipe.average) > 1:
            self.recent = recent = [*self.recent, system.weights()][-count:]
        if last and len(self.recent) > 1:
            # Late checkpoints scatter around a minimum, and their mean is often nearer.
            mean = {k: np.mean([w[k] for w in recent], axis=0) for k in recent[0]}
            system.load_weights(mean)
            self.keep_if_best(f"mean of the last {len(recent)} checkpoints")
            system.load_weights(recent[-1])

    def keep_if_best(self, label: str) -> dict[str, float]:
        """Score the model on val, and save it if none has been better."""
        if not self.val:
            if self.run.corpus.val:
                label += "; every val pair is too long, so there is no score"
            say(label)
            self.run.save_model(step=self.done.steps, score=None)
            return {}
        perplexity = self.system.perplexity(self.val)
        if not math.log(perplexity) < DIVERGENCE_THRESHOLD:  # by the very last update
            raise self.stepper.diverged(self.done.steps, "the loss on val is huge")
        found = greedy_scores(self.system, self.val) if self.run.can("search") else {}
        score = found.get(self.measure, -perplexity)
        label += f"; val perplexity {perplexity:.2f}"
        label += "" if found else f", loss {math.log(perplexity):.3f}"
        label += f", {scores.NAMES[self.measure]} {score:.1f}" if found else ""
        if score >= self.best or self.is_few:
            self.run.save_model(step=self.done.steps, score=float(score))
            self.best = score
        say(label)
        return {f"val_{k}": x for k, x in ({"perplexity": perplexity} | found).items()}

    def save(self) -> None:
        optimizer, arrays = self.stepper.optimizer, self.system.arrays()
        arrays |= optimizer_state.by_name(optimizer, self.system.model)
        for i, weights in enumerate(self.recent):
            arrays |= storage.prefixed(f"snapshot {i}", weights)
        record = {"progress": asdict(self.done), "snapshots": len(self.recent)}
        record["unsaved"] = optimizer_state.unsaved(optimizer)
        self.folder.save_progress(arrays, record)
        if self.best == -math.inf:  # not validated yet: until then, the latest will do
            self.run.save_model(step=self.done.steps, score=None)
        self.saved_at = time.monotonic()

    def restore(self, arrays: Arrays, record: Record) -> None:
        """Take up what `save` wrote. The weights are already in the model."""
        model = self.system.model
        with storage.blaming(self.run.path / RESUME):
            self.done = storage.typed(record["progress"], Tally)
            if record["format"] == 1:
                arrays = migrations.with_named_optimizer(arrays, model)
            optimizer_state.restore(self.stepper.optimizer, model, arrays)
            kept = range(min(record["snapshots"], self.recipe.average))
            self.recent = [storage.section(f"snapshot {i}", arrays) for i in kept]
            unsaved = ", ".join(record.get("unsaved", []))
        if self.cluster.rank > 0:
            return
        if unsaved:
            say(
                f"Warning: your optimiser's {unsaved} was not saved, so it is lost. "
                "To keep it, write state_dict() and load_state_dict(state)."
            )
        # The best score is kept with the best model, so the two cannot disagree.
        if not (best := self.folder.best_model()):
            self.run.save_model(step=self.done.steps, score=None)
        elif (score := best.record.get("score")) is not None:
            with storage.blaming(best.file):
                self.best = storage.typed(score, float)
        say(f"Going on from step {self.done.steps:,}.")
