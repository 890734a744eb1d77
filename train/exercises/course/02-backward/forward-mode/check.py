import math

import numpy as np

import tinyattn as ta
from tinyattn.train.exercises import (
    expect,
    marks,
)

FORBIDDEN = [ta]


def op(work, name, *pairs):
    class Shown(work.Dual):
        def __repr__(self):
            return f"Dual({self.value}, {self.slope})"

    given = [Shown(*pair) for pair in pairs]
    y = getattr(work, name)(*given)
    assert [(x.value, x.slope) for x in given] == list(pairs), "An input was changed."
    return y.value, y.slope


def along(f, *pairs):
    """f and its slope, measured as the inputs move at their own slopes."""
    up, down = (f(*(x + h * slope for x, slope in pairs)) for h in (1e-6, -1e-6))
    return (up + down) / 2, (up - down) / 2e-6


@marks(4)
def arithmetic(work, random, tries=1):
    """add and multiply give the value and the slope."""
    a, b = map(tuple, random.array(2, 2).tolist())
    expect(op(work, "add", a, b), along(np.add, a, b), "(value, slope)")
    mistakes = {
        "The slopes are multiplied. Use the product rule.": (a[0] * b[0], a[1] * b[1])
    }
    expect(
        op(work, "multiply", a, b), along(np.multiply, a, b), "(value, slope)", mistakes
    )


@marks(2)
def tanh(work, random, tries=1):
    """tanh follows the chain rule."""
    a = tuple(random.array(2).tolist())
    mistakes = {"The input's own slope is left out.": along(math.tanh, (a[0], 1))}
    expect(op(work, "tanh", a), along(math.tanh, a), "(value, slope)", mistakes)


@marks(4)
def gradient(work, random, N=4):
    """gradient makes one pass for each input."""
    xs, passes = random.array(N).tolist(), []

    def f(duals):
        """x[0]² + 2 x[1]² + 3 x[2]² + ..."""
        passes.append(duals)
        value = sum(n * x.value**2 for n, x in enumerate(duals, 1))
        slope = sum(2 * n * x.value * x.slope for n, x in enumerate(duals, 1))
        return work.Dual(value, slope)

    want = 2 * np.arange(1, N + 1) * xs
    mistakes = {"All the inputs have the slope 1 at once.": np.full(N, want.sum())}
    expect(work.gradient(f, xs), want, "the gradient", mistakes)
    expect(len(passes), N, "the number of calls of f")
