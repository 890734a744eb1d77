from functools import partial
from itertools import product

import numpy as np

import tinyattn as ta
from tinyattn import Tensor, nn
from tinyattn.models import Transformer
from tinyattn.train.exercises import (
    expect,
    expect_gradients,
    marks,
    small_translator,
    train_briefly,
)

FORBIDDEN = [ta]


def compare(work, dy, shape):
    b = Tensor(np.zeros(shape), requires_grad=True)
    want = ta.grad(b.broadcast_to(dy.shape), [b], dy)[0].numpy()
    first_copy = dy[(0,) * (dy.ndim - b.ndim)][tuple(map(slice, shape))]
    mistakes = {
        "The copies' gradients are averaged, but each copy moves the loss in full.": (
            want * want.size / dy.size
        ),
        "Only one copy's gradient comes back. What of the other copies?": first_copy,
        "An axis of length 1 has gone missing, but db has the shape of b.": (
            want.squeeze()
        ),
    }
    expect(work.unbroadcast(dy, shape), want, "db", mistakes)


def spread(work, b, shape):
    """`broadcast_to` as an op, with the learner's rule."""

    def rule(dy, y):
        return Tensor(np.asarray(work.unbroadcast(dy.data, b.shape)))

    return ta.record(np.broadcast_to(b.data, shape), (b, rule))


@marks(1)
def nothing_copied(work, random, N=3, M=3):
    """Where nothing was copied, the gradient is unchanged."""
    compare(work, random.array(N, M), (N, M))


@marks(2)
def added_axes(work, random, N=3, D=4, added=2):
    """It undoes axes that were added in front."""
    compare(work, random.array(*[N] * added, D), (D,))


@marks(2)
def stretched_axes(work, random, N=3, M=4):
    """It undoes axes that were stretched from length 1."""
    for shape in [(N, 1), (1, M), (1, 1)]:
        compare(work, random.array(N, M), shape)
    for copied in [(N, 2, M), (2, N, 2, M)]:
        for shape in product(*[(n, 1) for n in copied]):  # any axes may be stretched
            compare(work, random.array(*copied), shape)


@marks(1)
def one_number(work, random, N=3, axes=3):
    """It works for a single number, of shape ()."""
    compare(work, random.array(*[N] * axes), ())


@marks(2)
def both_at_once(work, random, B=2, N=3, M=4):
    """With both kinds of copy at once, it agrees with finite differences."""
    for shape in [(1,), (1, M), (N, 1)]:
        compare(work, random.array(B, N, M), shape)
    expect_gradients(lambda b: spread(work, b, (B, N, M)), random.tensor(*shape))
    for shape in [(B, 1, M), (1, N, 1), (2, B, 1, 1), (1, 2, B, N, 1)]:
        compare(work, random.array(2, 3, 2, B, N, M), shape)


@marks(2, last=True)
def trains(work, random):
    """A Transformer learns with it, in every gain and bias of its norms."""

    def norm(layer, x):
        x = nn.LayerNorm(x.shape[-1])(x)
        gain, bias = (spread(work, p, x.shape) for p in (layer.weight, layer.bias))
        return x * gain + bias

    model = small_translator(Transformer)
    for layer in model.modules():
        if isinstance(layer, nn.LayerNorm):
            layer.forward = partial(norm, layer)
    return train_briefly(model)
