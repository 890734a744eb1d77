"""A function at one point, ready for the comparison of ../gradcheck.py.

This adds what real models need: several outputs, dropout, and a bound on rounding.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np

from .. import noise
from ..autograd import grad, record_many, reverse_topological_order
from ..gradcheck import Arrays, compare, perturbed
from ..mode import mode
from ..nest import leaves
from ..tensor import Tensor

ROUNDING = 16 * np.finfo(np.float64).eps  # what one op may lose of its result


class Comparison(NamedTuple):
    """The two sides of the equation, over several steps."""

    holds: bool
    error: float  # the largest gap between them, as a share of the largest change
    rounding_error: float  # how large a share rounding alone could explain
    has_kink: bool  # do the slopes to the left and to the right differ, as at a corner?


class Probe:
    """A function at one point, with its gradients as the rules give them."""

    def __init__(
        self, f: Callable[[], Any], tensors: list[Tensor], tolerance: float, seed: int
    ) -> None:
        self.f, self.tolerance, self.seed = f, tolerance, seed
        self.ops: list[list[Tensor]] = []  # each op's outputs, in the order they ran
        with mode.set(watcher=lambda op, xs, ys: self.ops.append(ys)):
            outputs = self.run()
        if not outputs:
            raise ValueError("Nothing to check: the function returned no float tensor.")
        self.values = [y.numpy() for y in outputs]
        for first, second in zip(self.values, self.run(), strict=True):
            if not np.allclose(first, second.numpy(), 1e-10, 1e-12, equal_nan=True):
                raise ValueError(
                    "The function gave two results for one input. Draw its random "
                    "numbers outside it, or from tinyattn.noise.generator()."
                )

        self.needs_graph = True  # as when f calls `grad`. Without one, f is faster
        with suppress(Exception), mode.set(grad=False):
            pairs = zip(self.values, self.run(), strict=True)
            same = [np.array_equal(a, b.numpy(), equal_nan=True) for a, b in pairs]
            self.needs_graph = not all(same)

        self.random = np.random.default_rng([seed, 1])  # not the stream of f's noise
        self.weights = random_weights(self.random, self.values)
        loss = weighted_sum(outputs, self.weights)
        graph = set(reverse_topological_order(loss))
        self.reached = {x for node in graph for x in node.inputs}
        self.nodes = {  # the ops that L depends on, by their place in `ops`
            i: ys[0].node for i, ys in enumerate(self.ops) if ys and ys[0].node in graph
        }
        wanted = tensors + [y for ys in self.ops for y in ys if y.requires_grad]
        found = grad(loss, wanted) if loss.requires_grad else [0 * x for x in wanted]
        self.d = dict(zip(wanted, found, strict=True))

        # Each op rounds its result y, which moves L by up to ROUNDING × |y dy|. No
        # difference below that means anything, so a gradient that is truly zero passes.
        sizes = [np.abs(y.numpy() * dy.numpy()) for y, dy in self.d.items()]
        self.rounding = ROUNDING * sum(s[np.isfinite(s)].sum() for s in sizes)

    def run(self) -> list[Tensor]:
        with noise.seeded(self.seed):  # the same dropout every time
            outputs = leaves(self.f())
        return [y for y in outputs if isinstance(y, Tensor) and y.dtype.kind == "f"]

    def compare(self, x: Tensor, steps: np.ndarray) -> Comparison:
        def run() -> Arrays:
            with mode.set(grad=self.needs_graph):
                return [y.numpy() for y in self.run()]

        found = compare(run, self.values, self.weights, x, self.d[x], steps)
        rises, falls, predicted = found
        gaps = np.abs(rises + falls - predicted)
        size = np.abs([rises + falls, predicted]).max()
        if size <= self.rounding:
            return Comparison(True, 0.0, 1.0, False)
        return Comparison(
            holds=bool(gaps.max() <= self.tolerance * size + self.rounding < np.inf),
            error=float(gaps.max() / size),
            rounding_error=float(self.rounding / size),
            has_kink=bool(np.abs(rises - falls).max() > gaps.max() / 100),
        )

    def measure(self, x: Tensor, steps: np.ndarray) -> Comparison:
        """`compare`, with a second try at shorter steps.

        An error from a sharp curve or a nearby corner shrinks with the step. That of a
        wrong rule does not.
        """
        long = self.compare(x, steps)
        if long.holds:
            return long
        short = self.compare(x, steps / 100)
        shrank = short.rounding_error < 1 and short.error < long.error / 10
        return short if short.holds and shrank else long


def random_weights(
    random: np.random.Generator, values: Arrays, unit: float = 1
) -> Arrays:
    """A value above `unit` gets a smaller weight, so that it cannot hide the rest."""
    return [random.standard_normal(y.shape) / np.fmax(abs(y), unit) for y in values]


def weighted_sum(ys: list[Tensor], weights: Arrays) -> Tensor:
    """L, as an op of its own: the rules of `*`, `+` and `sum` may be wrong too."""
    pairs = list(zip(ys, weights, strict=True))
    value = sum((y.numpy() * w).sum() for y, w in pairs)

    def rule(dys: list[Tensor], _: list[Tensor]) -> list[Tensor]:
        return [dys[0].to(y.device) * w for y, w in pairs]

    return record_many([np.array(value, float)], ys, rule)[0]


@contextmanager
def all_perturbed(steps: dict[Tensor, np.ndarray], length: float) -> Iterator[None]:
    with ExitStack() as stack:
        for x, step in steps.items():
            stack.enter_context(perturbed(x, (length * step).astype(x.dtype)))
        yield
