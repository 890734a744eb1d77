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


def autograd(a, b, dy):
    a, b = Tensor(a, requires_grad=True), Tensor(b, requires_grad=True)
    return tuple(dx.numpy() for dx in ta.grad(a @ b, [a, b], dy))


def matmul(work, a, b):
    """The product as an op, with the learner's rule."""

    def rule(dys, ys):
        return [Tensor(dx) for dx in work.matmul_backward(a.data, b.data, dys[0].data)]

    return ta.record_many([a.data @ b.data], [a, b], rule)[0]


@marks(2)
def square(work, random, N=3):
    """It is right for square matrices."""
    a, b, dy = random.array(3, N, N)
    da, db = autograd(a, b, dy)
    mistakes = {
        "da and db have changed places.": (db, da),
        "Rows and columns of a and b are mixed up. Try shapes that are not square.": (
            autograd(a.T, b.T, dy)
        ),
        "The gradients are transposed: da[n, k] belongs to a[n, k].": (da.T, db.T),
        "This is the rule for a * b, element by element, not for a @ b.": (
            dy * b,
            dy * a,
        ),
    }
    expect(work.matmul_backward(a, b, dy), (da, db), "(da, db)", mistakes)


@marks(2)
def any_shape(work, random, N=2, K=3, M=4):
    """For any shapes, it agrees with finite differences."""
    expect_gradients(partial(matmul, work), random.tensor(N, K), random.tensor(K, M))


@marks(2)
def batch(work, random, N=3):
    """Each product of a batch is treated on its own."""
    a, b, dy = random.array(3, N, N, N)
    mistakes = {
        "`.T` reverses all the axes of an array, the batch's too.": (
            autograd(a.T.mT, b.T.mT, dy)
        )
    }
    expect(work.matmul_backward(a, b, dy), autograd(a, b, dy), "(da, db)", mistakes)
    a, b, dy = random.array(2, N, 4), random.array(2, 4, 1), random.array(2, N, 1)
    expect(work.matmul_backward(a, b, dy), autograd(a, b, dy), "(da, db)")


@marks(2)
def shared_weight(work, random, B=3, N=2, K=4, M=3):
    """A matrix that a batch shares gets one gradient, from all of the batch."""
    a, b, dy = random.array(B, N, K), random.array(K, M), random.array(B, N, M)
    da, db = autograd(a, b, dy)
    mistakes = {
        "There is a db for each product of the batch, but there is only one b.": (
            autograd(a, np.stack([b] * B), dy)
        ),
        "db is averaged over the batch, but each use moves the loss in full.": (
            da,
            db / B,
        ),
    }
    expect(work.matmul_backward(a, b, dy), (da, db), "(da, db)", mistakes)


@marks(2, last=True)
def trains(work, random):
    """A Transformer learns with it in every linear layer."""

    def linear(layer, x):
        return matmul(work, x, layer.weight.T) + layer.bias

    model = small_translator(Transformer)
    for layer in model.modules():
        if isinstance(layer, nn.Linear) and layer is not model.output:
            layer.forward = partial(linear, layer)
    return train_briefly(model)
