import numpy as np

import tinyattn as ta
from tinyattn import Tensor
from tinyattn.models import Bahdanau
from tinyattn.train.exercises import (
    expect,
    expect_gradients,
    marks,
    small_translator,
    train_briefly,
)

FORBIDDEN = [ta]


def rows(random, *shape):
    """Outputs of a softmax in round numbers, and a gradient for them."""
    *batch, S = shape
    y = (1 + random.multinomial(20 - S, [1 / S] * S, size=batch)) / 20
    return y, random.array(*shape)


def autograd(y, dy):
    x = Tensor(np.log(y), requires_grad=True)
    return ta.grad(ta.softmax(x), [x], dy)[0].numpy()


def softmax(work, x):
    """Softmax as an op, with the learner's rule."""
    return ta.record(
        ta.softmax(x.detach()).data,
        (x, lambda dy, y: Tensor(work.softmax_backward(y.data, dy.data))),
    )


@marks(3)
def one_row(work, random, S=4):
    """It is right for one row."""
    y, dy = rows(random, S + 1)
    want = autograd(y, dy)
    mistakes = {
        "Only i = j is counted, as for a sigmoid. But raising x_j also lowers every "
        "other y_i.": y * (1 - y) * dy,
        "The sum below the line is taken for a constant, but x_j is in it.": y * dy,
        "The sign is wrong: raising x_j raises y_j.": -want,
    }
    expect(work.softmax_backward(y, dy), want, "dx", mistakes)


@marks(1)
def no_gain_from_all(work, random, S=4):
    """If dy is the same all along a row, dx is 0: the row's sum cannot change."""
    y, _ = rows(random, S + 1)
    expect(work.softmax_backward(y, random.array(1).repeat(S + 1)), 0 * y, "dx")
    y = np.r_[y, 0]  # as for a masked word
    expect(work.softmax_backward(y, np.ones(S + 2)), 0 * y, "dx")


@marks(2)
def rows_apart(work, random, S=3):
    """Each row of a batch is treated on its own."""
    y, dy = rows(random, S + 1, S + 1)
    got, hint = work.softmax_backward(y, dy), ""
    if np.allclose(work.softmax_backward(y[0], dy[0]), autograd(y[0], dy[0])):
        hint = (
            "One row alone is right, so rows are being mixed. Look at the axis of each "
            "sum, and at the shape that it leaves."
        )
    expect(got, autograd(y, dy), "dx", hint=hint)


@marks(2)
def finite_differences(work, random, B=2, T=3, S=4):
    """With any number of axes, it agrees with finite differences."""
    expect_gradients(lambda x: softmax(work, x), random.tensor(B, T, S))
    y, dy = rows(random, 2, B, T, S)
    expect(work.softmax_backward(y, dy), autograd(y, dy), "dx")


@marks(2, last=True)
def trains(work, random):
    """Bahdanau's translator learns where to look with it."""
    model = small_translator(Bahdanau)

    def attention(query, memory, mask, keys):
        scores = model.attention.score(query[:, None], keys)  # (B, 1, S)
        weights = softmax(work, ta.where(mask[:, None], scores, -np.inf))
        return (weights @ memory)[:, 0], weights[:, 0]

    model.attention.forward = attention
    return train_briefly(model)
