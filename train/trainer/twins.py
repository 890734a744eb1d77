"""Whether the fused twins may run. The code that is read must be the code that runs.

Each comparison runs a tiny model twice: with the twins, and with the plain code. If
the numbers differ, somebody has edited the plain code. If only the plain code prints
or stops, somebody is stepping through it. Either way, the plain code must run.
"""

import sys
import threading
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from enum import Enum
from typing import Any

import numpy as np

import tinyattn as ta
from tinyattn import Tensor, noise, optim
from tinyattn.debug.gradcheck import in_float64
from tinyattn.mode import mode
from tinyattn.models import PAD, Translator, beam_search, search
from tinyattn.models.translator import Decoded, Ids
from tinyattn.nest import Nest, leaves

from .checks import BATCH, INPUT, SOURCE, TARGET
from .recipe import Recipe
from .step import loss_and_gradients

one_at_a_time = threading.RLock()  # all threads share sys.stdout


class Code(Enum):
    """Which code runs, and why."""

    FUSED = "the twins do what the plain code does"
    PLAIN = "--plain was given"
    EDITED = "it differs from its fused twins"
    WATCHED = "it prints or a debugger is watching it"


def debugging() -> bool:
    """Measuring test coverage traces the code too, but that is no debugger."""
    tracer, monitoring = sys.gettrace(), getattr(sys, "monitoring", None)
    if monitoring and monitoring.get_tool(monitoring.DEBUGGER_ID):  # Python 3.12 on
        return True
    return tracer is not None and "coverage" not in repr(tracer)


class Counted:
    """A stream that counts how often it is written to."""

    def __init__(self, stream: Any) -> None:
        self.stream, self.writes = stream, 0

    def write(self, text: str) -> Any:
        self.writes += 1
        return self.stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


def compare(compute: Callable[[], list[Any]], tolerance: float) -> Code:
    """`breakpoint()` is only noticed here, so that it first stops on real data."""
    if debugging():
        return Code.WATCHED
    results, writes, stops = [], [], []
    with one_at_a_time:
        hook, sys.breakpointhook = sys.breakpointhook, lambda *a, **k: stops.append(a)
        try:
            for twins in (True, False):
                out: Any = Counted(sys.stdout)
                err: Any = Counted(sys.stderr)
                with redirect_stdout(out), redirect_stderr(err):  # noqa: SIM117
                    with mode.set(fused=twins), noise.seeded(0):
                        results.append(np.concatenate(compute(), axis=None))
                writes.append(out.writes + err.writes)
        finally:
            sys.breakpointhook = hook
    if stops or writes[1] > writes[0]:
        return Code.WATCHED
    a, b = results
    same = a.shape == b.shape and np.allclose(a, b, tolerance, tolerance / 100)
    return Code.FUSED if same else Code.EDITED


def for_training(model: Translator) -> Code:
    parameters: list[Tensor] = [p for p in model.parameters() if p.requires_grad]

    def step() -> list[np.ndarray]:
        loss, gradients = loss_and_gradients(model, parameters, BATCH, 1, Recipe())
        weights = Tensor(np.linspace(-1, 1, 9))
        adam = optim.Adam([weights], lr=0.1)
        for _ in range(2):
            weights.grad = weights * weights
            adam.step()
        return [x.numpy() for x in [loss, weights, *gradients]]

    with in_float64(parameters), mode.set(grad=True):
        return compare(step, 1e-8)


def for_search(model: Translator) -> Code:
    """Decoding a token at a time has twins of its own."""

    def decode() -> list[np.ndarray]:
        _, state, _ = model.decode(model.encode(SOURCE, SOURCE != PAD), INPUT[:, :-1])
        last = model.decode(state, INPUT[:, -1:])[0]
        return [last.numpy(), model.loss(SOURCE, TARGET).numpy()]

    with in_float64(list(model.parameters())), model.evaluating():
        return compare(decode, 1e-6)


def plain_beam_search(
    model: Translator, sources: list[list[int]], *options: Any
) -> list[list[search.Hypothesis]]:
    return [search.beam_search_one(model, source, *options) for source in sources]


def for_beam() -> Code:
    """The batched beam search is the twin of the plain one."""

    def found() -> list[Any]:
        find: Any = beam_search if mode.fused else plain_beam_search
        options = [(1, 1.0), (4, 0.7)]  # the beam and the length penalty
        return leaves([find(Scripted(), [[4], [5, 5]], *x) for x in options])

    return compare(found, 1e-5)


class Scripted(Translator):
    """Needs no training: its scores are a fixed function of all that it has read."""

    def __init__(self) -> None:
        self.output: Any = ta.sin

    def encode(self, source: Ids, mask: np.ndarray) -> Nest:
        return 1.0 * source[:, :1]

    def decode(self, state: Nest, ids: Ids) -> Decoded:
        state = 0.7 * state + ids
        return Tensor(state[:, :, None] * np.arange(6)), state, {}
