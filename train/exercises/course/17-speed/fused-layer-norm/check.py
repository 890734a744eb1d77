from functools import partial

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


def inputs(random, *shape):
    x = random.array(*shape)
    x[..., 0] += 5  # so that no row is flat
    return x, random.array(shape[-1]), random.array(shape[-1])


def plain(x, gain, bias, eps):
    return nn.layers.layer_norm(Tensor(x), Tensor(gain), Tensor(bias), eps).numpy()


def autograd(given, eps, dy):
    given = [Tensor(x, requires_grad=True) for x in given]
    return [dx.numpy() for dx in ta.grad(nn.layers.layer_norm(*given, eps), given, dy)]


def layer_norm(work, x, gain, bias, eps=1e-5):
    """The learner's two functions as an op."""
    y, saved = work.forward(x.data, gain.data, bias.data, eps)

    def rule(dys, ys):
        return [Tensor(dx) for dx in work.backward(saved, dys[0].data)]

    return ta.record_many([y], [x, gain, bias], rule)[0]


@marks(2)
def forward(work, random, B=2, D=3):
    """The forward pass equals the plain layer's."""
    x, gain, bias = given = inputs(random, B, D + 1)
    spread, eps = x.std(axis=-1, keepdims=True), 0.5
    mistakes = {
        "ε is left out.": plain(*given, 0),
        "ε is added outside the root.": plain(*given, 2 * spread * eps + eps**2),
        "The variance is divided by D - 1. It is a plain mean.": (
            plain(*given, eps + spread**2 / D)
        ),
    }
    expect(work.forward(*given, eps)[0], plain(*given, eps), "y", mistakes)


@marks(1)
def parameters(work, random, B=2, T=3, D=3):
    """The gain and the bias get their gradients from every row."""
    given, dy = inputs(random, B, T, D + 1), random.array(B, T, D + 1)
    _, dgain, dbias = autograd(given, 1e-5, dy)
    saved = work.forward(*given, 1e-5)[1]
    work.forward(*inputs(random, B, T, D + 1), 1e-5)  # a model has many such layers
    _, *got = work.backward(saved, dy)
    mistakes = {"The rows are averaged, not summed.": (dgain / B / T, dbias / B / T)}
    if np.shape(got[1]) == (T, D + 1):
        mistakes["Every axis but the last has rows that used them."] = tuple(got)
    expect(tuple(got), (dgain, dbias), "(dgain, dbias)", mistakes)
    for shape in [(D + 1,), (T, D + 1), (2, B, T, D + 1)]:
        given, dy = inputs(random, *shape), random.array(*shape)
        got = work.backward(work.forward(*given, 0.5)[1], dy)
        expect(got, tuple(autograd(given, 0.5, dy)), "(dx, dgain, dbias)")


@marks(3)
def three_paths(work, random, D=3):
    """dx takes all three paths."""
    x, gain, bias = given = inputs(random, 1, D + 2)
    dy = random.array(1, D + 2)
    dx = work.backward(work.forward(*given, 1e-12)[1], dy)[0]
    assert abs(dx.sum()) < 1e-6, (
        "Adding one number to all of x does not change y, yet dx says that it would. "
        "Is μ taken for a constant?"
    )
    assert abs((dx * x).sum()) < 1e-6, (
        "Scaling x does not change y, yet dx says that it would. Is σ taken for a "
        "constant?"
    )
    want = autograd(given, 1e-12, dy)[0]
    mistakes = {
        "The gain is left out of dx.": autograd((x, gain**0, bias), 1e-12, dy)[0],
        "dx is too large by a factor of σ.": want * x.std(),
    }
    expect(dx, want, "dx", mistakes)


@marks(2)
def finite_differences(work, random, B=2, T=2, D=3):
    """For a batch, and a large ε, it agrees with finite differences."""
    given = map(Tensor, inputs(random, B, T, D + 1))
    expect_gradients(partial(layer_norm, work, eps=0.5), *given)


@marks(2, last=True)
def trains(work, random):
    """A Transformer learns with it in the place of every norm."""
    model = small_translator(Transformer)
    for norm in model.modules():
        if isinstance(norm, nn.LayerNorm):
            norm.forward = partial(layer_norm, work, gain=norm.weight, bias=norm.bias)
    return train_briefly(model)
