import numpy as np

from tinyattn import nn
from tinyattn.models import Bahdanau
from tinyattn.nn import recurrent
from tinyattn.train.exercises import (
    expect,
    expect_gradients,
    marks,
    small_translator,
    train_briefly,
)

FORBIDDEN = [recurrent]


def weights(random, D, H):
    return random.tensor(H, D) / 2, random.tensor(H, H) / 2, random.tensor(H) / 2


def library(x, mask, W, U, b):
    rnn = nn.RNN(x.shape[-1], len(b))
    [cell] = rnn.cells
    vars(cell).update(weight_ih=W, weight_hh=U, bias_ih=b, bias_hh=0 * b)
    return rnn(x[:, ::-1], mask=mask[:, ::-1])[0][:, ::-1]


def compare(work, x, mask, *weights):
    real, everything = mask[:, :, None], np.ones_like(mask)
    longest, shortest = (everything & f(mask, axis=0) for f in (np.any, np.all))
    mistakes = {
        "The state moves while the padding is read, so it is no longer 0 at the last "
        "word.": library(x * real, everything, *weights) * real,
        "The padding is read like any word.": library(x, everything, *weights) * real,
        "Every sentence starts where the longest ends, but each has its own end.": (
            library(x * real, longest, *weights) * real
        ),
        "Where one sentence has padding, the real words of the others are skipped.": (
            library(x, shortest, *weights)
        ),
    }
    got = work.read_leftwards(x, mask, *weights)
    expect(got, library(x, mask, *weights), "the output", mistakes)


@marks(1)
def no_padding(work, random, B=2, S=3, D=2, H=2):
    """Without padding, it is still the same RNN."""
    x = random.tensor(B, S, D) * (np.arange(S) != 1)[:, None]  # a word may be all zeros
    compare(work, x, np.ones((B, S), bool), *weights(random, D, H))


@marks(3)
def padded(work, random, S=3, padding=2, D=2, H=2):
    """A sentence is read alike, however much padding follows it."""
    mask = np.arange(S + padding)[None] < S
    compare(work, random.tensor(1, S + padding, D), mask, *weights(random, D, H))


@marks(3)
def company(work, random, B=2, S=3, D=2, H=2):
    """A sentence is read alike, whatever the lengths of the others."""
    mask = random.mask(B + 1, S + 1)
    mask[-1] = True
    mask = np.pad(mask, [(0, 0), (0, 1)])
    compare(work, random.tensor(*mask.shape, D), mask, *weights(random, D, H))


@marks(1)
def gradients(work, random, S=3, H=2):
    """Its gradients agree with finite differences."""
    x, mask = random.tensor(2, S + 1, 1), random.mask(2, S + 1)
    expect_gradients(work.read_leftwards, x, mask, *weights(random, 1, H))


@marks(2, last=True)
def trains(work, random):
    """Bahdanau's translator learns with it in its encoder."""
    model = small_translator(Bahdanau)
    cell = model.encoder.cell = nn.RNNCell(32, 16)

    def leftwards(x, mask):  # `Bidirectional` hands it the batch flipped
        weights = cell.weight_ih, cell.weight_hh, cell.bias_ih
        h = work.read_leftwards(x[:, ::-1], mask[:, ::-1], *weights)
        return h[:, ::-1], [h[:, 0]]

    model.encoder.leftwards = leftwards
    return train_briefly(model)
