"""Seeded random calls of every everyday name, for the CPU's tests and the GPU's.

A case draws the arguments of a call. `Input` marks those that become tensors.
"""

import math
import operator
import random
from typing import NamedTuple

import numpy as np

import tinyattn as ta
from tinyattn import Tensor, backend


class Input(NamedTuple):
    array: np.ndarray


class Draw(random.Random):
    def shape(self, least=0, most=3):
        return tuple(self.randint(1, 4) for _ in range(self.randint(least, most)))

    def array(self, shape):
        return np.random.default_rng(self.getrandbits(32)).standard_normal(shape)

    def x(self, least=0, most=3, shape=None):
        """A new input. The axes that are drawn afterwards are its axes."""
        self.last = self.shape(least, most) if shape is None else tuple(shape)
        return Input(self.array(self.last))

    def positive(self):
        return Input(np.asarray(abs(self.x().array) + 0.1))

    def some_are(self, value):
        x = self.x().array
        return Input(np.where(x > self.choice([-9, 0, 9]), value, x))

    def broadcasting(self):
        """An input that broadcasts to the last one's shape."""
        shape = self.last[self.randint(0, len(self.last)) :]
        return Input(self.array([self.choice([n, 1]) for n in shape]))

    def axis(self):
        return self.randrange(-len(self.last), len(self.last))

    def several_axes(self, count, ndim=None):
        ndim = len(self.last) if ndim is None else ndim
        chosen = self.sample(range(ndim), count)
        return tuple(i - ndim * self.randint(0, 1) for i in chosen)

    def axes(self):
        several = self.several_axes(self.randint(0, len(self.last)))
        return self.choice([None, several, *several[:1]])

    def axis_or_none(self):
        return self.choice([None, self.axis(), self.axis()])

    def integers(self, low, high, shape):
        return np.random.default_rng(self.getrandbits(32)).integers(low, high, shape)

    def flag(self):
        return self.random() < 0.5


def call(*args, **kwargs):
    return args, kwargs


def reduction(d):
    return call(d.x(), axis=d.axes(), keepdims=d.flag())


def spread(d):
    x = d.x(shape=[n + 2 for n in d.shape(1)])
    return call(x, d.axes() or None, ddof=d.randint(0, 1), keepdims=d.flag())


def bounds(d):
    x = d.x()
    low, high = (d.choice([None, d.uniform(-1, 1), d.broadcasting()]) for _ in "ab")
    return call(x, low, 0 if low is high else high)  # NumPy 2.0 needs one of them


def expand_dims(d):
    x, count = d.x(), d.randint(1, 2)
    axes = d.several_axes(count, len(d.last) + count)
    return call(x, axes[0] if count == 1 else axes)


def moveaxis(d):
    x, count = d.x(2, 4), d.randint(1, 2)
    return call(x, d.several_axes(count), d.several_axes(count))


def repeat(d):
    x, axis = d.x(1), d.axis_or_none()
    length = x.array.size if axis is None else d.last[axis]
    return call(x, d.choice([d.randint(1, 3), d.integers(0, 3, length)]), axis)


def roll(d):
    if d.flag():
        return call(d.x(1), d.randint(-9, 9), d.axis_or_none())
    return call(d.x(2), (d.randint(-9, 9), 1), (d.axis(), d.axis()))


def pad(d):
    x = d.x(1)
    widths = d.choice([1, (0, 2), d.integers(0, 6, (len(d.last), 2)).tolist()])
    if d.flag():
        return call(x, widths, d.choice(["edge", "reflect", "symmetric", "wrap"]))
    values = d.choice([0, 1.5, (0, -2), d.array((len(d.last), 2)).tolist()])
    return call(x, widths, constant_values=values)


def take_along_axis(d):
    x, axis = d.x(1), d.axis_or_none()
    if axis is None:
        return call(x, d.integers(0, x.array.size, 5), axis)
    shape = [d.choice([n, 1]) for n in d.last]
    shape[axis] = d.randint(1, 5)
    return call(x, d.integers(-d.last[axis], d.last[axis], shape), axis)


def norm(d):
    x, count = d.x(2), d.choice([0, 1, 1, 2])
    orders = [[None], [None, 0, 1, 2, 3, 1.5], [None, "fro", 1, -1]][count]
    orders += [math.inf, -math.inf] * (count > 0)
    return call(x, d.choice(orders), d.several_axes(count) or None, d.flag())


def topk(d):
    x, axis = d.x(1), d.axis()
    return call(x, d.randint(1, d.last[axis]), axis, d.flag())


def dot(d):
    a, shape = d.x(), list(d.shape())
    if d.last and shape:
        shape[-min(2, len(shape))] = d.last[-1]
    return call(a, d.x(shape=shape))


def einsum(d):
    """Up to four operands, with repeated letters, "...", and lengths of 1."""
    sizes, batch = {c: d.randint(2, 3) for c in "abcZ"}, d.shape(0, 2)
    inputs, xs = [], []
    for _ in range(d.randint(1, 4)):
        own = {c: d.choice([n, n, n, 1]) for c, n in sizes.items()}
        labels = d.choices("abcZ", k=d.randint(0, 3))
        shape = [own[c] for c in labels]
        if d.random() < 0.3:
            at = d.randint(0, len(labels))
            labels.insert(at, "...")
            shape[at:at] = [d.choice([n, 1]) for n in batch[d.randint(0, 1) :]]
        inputs.append("".join(labels))
        xs.append(d.x(shape=shape))
    text = ", ".join(inputs)
    output = [c for c in sizes if c in text and d.flag()] + ["..."] * ("..." in text)
    d.shuffle(output)
    return call(d.choice([text, *[f"{text} -> {''.join(output)}"] * 2]), *xs)


def squeeze(d):
    x = d.x(shape=[d.choice([1, 2]) for _ in range(3)])
    ones = tuple(i - 3 for i, n in enumerate(d.last) if n == 1)
    return call(x, d.choice([None, ones[:2], *ones[:1]]))


DIFFERENTIABLE = {
    "expand_dims": expand_dims,
    "moveaxis": moveaxis,
    "repeat": repeat,
    "tile": lambda d: call(d.x(0, 2), d.choice([2, d.shape(1)])),
    "flip": lambda d: call(d.x(), d.axes()),
    "roll": roll,
    "pad": pad,
    "tril": lambda d: call(d.x(1), d.randint(-2, 2)),
    "triu": lambda d: call(d.x(1), d.randint(-2, 2)),
    "diag": lambda d: call(d.x(1, 2), d.randint(-2, 2)),
    "take_along_axis": take_along_axis,
    "abs": lambda d: call(d.x()),
    "square": lambda d: call(d.x()),
    "sign": lambda d: call(d.x()),
    "clip": bounds,
    "log1p": lambda d: call(d.positive()),
    "log2": lambda d: call(d.positive()),
    "logaddexp": lambda d: call(d.x(), d.broadcasting()),
    "gelu": lambda d: call(d.x(), approximate=d.choice(["none", "tanh"])),
    "softplus": lambda d: call(d.x(), d.choice([1, 0.5, 3]), d.choice([20, 1])),
    "sum": reduction,
    "mean": reduction,
    "cumsum": lambda d: call(d.x(1), d.axis_or_none()),
    "linalg.norm": norm,
    "logsumexp": reduction,
    "sort": lambda d: call(d.x(1), d.axis_or_none()),
    "topk": topk,
    "dot": dot,
    "outer": lambda d: call(d.x(0, 2), d.x(0, 2)),
    "einsum": einsum,
    "Tensor.flatten": lambda d: call(d.x()),
    "Tensor.squeeze": squeeze,
    "Tensor.copy": lambda d: call(d.x()),
    "Tensor.clip": bounds,
    "Tensor.var": spread,
    "Tensor.std": spread,
    "Tensor.prod": lambda d: call(d.some_are(0), axis=d.axes(), keepdims=d.flag()),
    "Tensor.cumsum": lambda d: call(d.x(1), d.axis_or_none()),
}
CONSTANT = {
    "zeros": lambda d: call(d.choice([3, d.shape()])),
    "ones": lambda d: call(d.shape(), d.choice([None, int, bool])),
    "full": lambda d: call(d.shape(), d.choice([7, 0.5, True, -math.inf])),
    "zeros_like": lambda d: call(d.x(), d.choice([None, int])),
    "ones_like": lambda d: call(d.x(), d.choice([None, bool])),
    "arange": lambda d: call(
        *d.choice([(4,), (2.0,), (1, 5), (3, -2, -2), (0, 1, 0.3)])
    ),
    "linspace": lambda d: call(d.randint(-3, 3), d.random(), d.randint(0, 6), d.flag()),
    "eye": lambda d: call(d.randint(1, 4), d.choice([None, 3]), d.randint(-2, 2)),
    "one_hot": lambda d: call(Input(d.integers(0, 4, d.shape())), d.choice([-1, 5])),
    "isnan": lambda d: call(d.some_are(math.nan)),
    "allclose": lambda d: call(d.x(), d.broadcasting(), d.random(), 3 * d.random()),
    "argsort": lambda d: call(d.x(1), d.axis_or_none()),
    "Tensor.tolist": lambda d: call(d.x()),
    "Tensor.argmin": lambda d: call(d.x(1), d.axis_or_none(), keepdims=d.flag()),
    "Tensor.any": lambda d: call(d.some_are(0), axis=d.axes(), keepdims=d.flag()),
    "Tensor.all": lambda d: call(d.some_are(0), axis=d.axes(), keepdims=d.flag()),
    "Tensor.__index__": lambda d: call(Input(d.integers(-9, 9, ()))),
}
CASES = DIFFERENTIABLE | CONSTANT
RANDOM = ["rand", "randn"]


def drawn(name, seed):
    """The input arrays of a call, and `apply(function, *inputs)`, which makes it."""
    args, kwargs = CASES[name](Draw(f"{name} {seed}"))

    def apply(function, *inputs):
        given = iter(inputs)
        filled = [next(given) if isinstance(a, Input) else a for a in args]
        return function(*filled, **kwargs)

    return [a.array for a in args if isinstance(a, Input)], apply


def ours(name):
    return operator.attrgetter(name)(ta)


def tensors(arrays, dtype=np.float64, device="cpu"):
    """Those that hold floats get that dtype, and require a gradient."""
    cast = [a.astype(dtype) if a.dtype.kind == "f" else a for a in arrays]
    return [Tensor(backend.move(a, device), a.dtype.kind == "f") for a in cast]
