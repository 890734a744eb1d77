"""Go further: derivatives that travel forwards.

The backward pass starts at the result, and finds the slopes for all the inputs. Forward
mode goes the other way. It picks one input x, and carries ∂value/∂x along with every
value. Such a pair of a value and a slope is called a dual number. No graph is kept.

Write the three ops of `Dual`. Each returns a new `Dual`, whose slope follows from the
chain rule. Then write `gradient`. One pass gives the slope for only one input, which
starts with the slope 1 while the others have 0. So it calls f once for each input.

That is why networks, which have millions of inputs and one loss, are trained backwards.
Do not use tinyattn.
"""

import math  # noqa: F401
from collections.abc import Callable


class Dual:
    def __init__(self, value: float, slope: float) -> None:
        self.value, self.slope = value, slope


def add(a: Dual, b: Dual) -> Dual:
    raise NotImplementedError


def multiply(a: Dual, b: Dual) -> Dual:
    raise NotImplementedError


def tanh(a: Dual) -> Dual:
    raise NotImplementedError


def gradient(f: Callable[[list[Dual]], Dual], xs: list[float]) -> list[float]:
    """∂f/∂x for each x of xs. f takes a list with a `Dual` for each."""
    raise NotImplementedError
