from itertools import permutations

import numpy as np

import tinyattn as ta
from tinyattn import Tensor, fused
from tinyattn.models import Luong
from tinyattn.nn import cells
from tinyattn.train.exercises import (
    expect,
    expect_gradients,
    marks,
    small_translator,
    train_briefly,
)

FORBIDDEN = [cells, fused.recurrent]


def inputs(random, B, D, H):
    shapes = [(B, D), (B, H), (B, H), (4 * H, D), (4 * H, H), (4 * H,)]
    return [random.tensor(*shape) / 2 for shape in shapes]


def library(x, h, c, W, U, b, order="ifgo"):
    rows = np.arange(len(b)).reshape(4, -1)[[order.index(g) for g in "ifgo"]].ravel()
    return cells.lstm_step(x @ W[rows].T, h, c, U[rows], b[rows])


def held(work, c, gates):
    """A step in which the bias alone sets the gates."""
    x, h, W = Tensor(np.zeros((1, 1))), 0 * c, Tensor(np.zeros((4, 1)))
    return work.lstm_cell(x, h, c, W, W, Tensor(gates, dtype=float))


@marks(2)
def memory(work, random, B=2, D=4, H=3):
    """The new memory is right."""
    x, h, c, W, U, b = given = inputs(random, B, D, H)
    new_h, new_c = library(*given)
    mistakes = {
        f"The gates are read in the order {', '.join(order)}.": (
            library(*given, order)[1]
        )
        for order in permutations("ifgo")
    } | {
        "h and c have changed places.": new_h,
        "The last output h has no say.": library(x, 0 * h, c, W, U, b)[1],
        "The old memory is not used.": library(x, h, 0 * c, W, U, b)[1],
        "The forget gate is upside down: at 1 it keeps everything.": (
            2 * library(x, h, 0 * c, W, U, b)[1] + c - new_c
        ),
        "The bias is left out.": library(x, h, c, W, U, 0 * b)[1],
    }
    expect(work.lstm_cell(*given)[1], new_c, "the new c", mistakes)


@marks(1)
def keeps(work, random):
    """With the forget gate at 1 and the input gate at 0, the memory stays."""
    c = random.tensor(1, 1)
    mistakes = {
        "The memory that is passed on is squashed. Only the output is.": ta.tanh(c),
    }
    expect(held(work, c, [-30, 30, 1, 0])[1], c, "the new c", mistakes)


@marks(1)
def writes(work, random):
    """With those gates the other way round, the news replaces the memory."""
    mistakes = {
        "The news goes through a sigmoid, so it is never negative.": [[0.26894]]
    }
    c = held(work, random.tensor(1, 1), [30, -30, -1, 0])[1]
    expect(c, [[-0.76159]], "the new c", mistakes)


@marks(2)
def output(work, random, B=2, D=4, H=3):
    """The new output is right."""
    x, h, c, W, U, b = given = inputs(random, B, D, H)
    new_h, new_c = library(*given)
    gate = new_h / ta.tanh(new_c)
    mistakes = {
        "The output shows the old memory, not the new one.": gate * ta.tanh(c),
        "The memory is shown unsquashed, so h can grow without bound.": gate * new_c,
        "The output gate is not used.": ta.tanh(new_c),
    }
    expect(work.lstm_cell(*given)[0], new_h, "the new h", mistakes)


@marks(2)
def gradients(work, random, B=2, D=2, H=2):
    """Gradients reach every input, and agree with finite differences."""
    expect_gradients(work.lstm_cell, *inputs(random, B, D, H))


@marks(2, last=True)
def trains(work, random):
    """Luong's translator learns with it as its decoder."""
    model = small_translator(Luong)
    [cell] = model.decoder.cells
    weights = cell.weight_ih, cell.weight_hh, cell.bias_ih
    cell.forward = lambda x, state: work.lstm_cell(x, *state, *weights)
    return train_briefly(model)
