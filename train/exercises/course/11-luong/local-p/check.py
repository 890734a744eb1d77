import numpy as np

import tinyattn as ta
from tinyattn import Tensor, fused, nn
from tinyattn.models import Luong
from tinyattn.train.exercises import (
    expect,
    expect_gradients,
    marks,
    small_translator,
    train_briefly,
)

FORBIDDEN = [nn.local, fused.local]


def library(scores, p, lengths, window, span="local-p"):
    """Keys of width 1 and a query of 1 make a dot product give just these scores."""
    layer = nn.LuongAttention(1, "dot", span, window, "product")
    layer.position = lambda *_: p
    mask = np.arange(scores.shape[1]) < lengths[:, None]
    return layer(Tensor(np.ones((len(p), 1))), scores[:, :, None], mask)[1]


def places(random, lengths):
    """Never a whole number, where the window would jump."""
    return Tensor(random.integers(lengths) + random.integers(1, 10, len(lengths)) / 10)


def compare(work, scores, p, lengths, window):
    want = library(scores, p, lengths, window)
    plain = library(scores, p, lengths, window, "local-m")
    bell = want / (plain + (plain == 0))
    everything = np.full(len(p), scores.shape[1])
    unbounded = library(scores, p, everything, window)
    real = np.arange(scores.shape[1]) < lengths[:, None]
    mistakes = {
        "The bell is missing, so p could never learn.": plain,
        "The weights are made to sum to 1 again. The paper leaves them.": (
            want / want.sum(axis=1, keepdims=True)
        ),
        "The bell is twice too wide.": plain * bell**0.25,
        "The bell is too narrow. Look at what its exponent is divided by.": want * bell,
        "The bell is around ⌊p⌋, which does not move with p.": (
            library(scores, p.astype(int).astype(float), lengths, window)
        ),
        "The softmax is over the whole sentence, not over the window.": (
            ta.softmax(scores, mask=real) * bell
        ),
        "The window reaches into the padding.": unbounded,
        "The padding in the window takes a share of the softmax.": unbounded * real,
    }
    got = work.local_weights(scores, p, lengths, window)
    expect(got, want, "the weights", mistakes)


@marks(2)
def position(work, random, B=3, H=2):
    """p is right, for each sentence's own length."""
    h, W, v = random.tensor(B, H), random.tensor(H, H), random.tensor(H)
    lengths = random.choice(range(2, 9), B, replace=False)
    layer = nn.LuongAttention(H, span="local-p")
    del layer.W_p.weight, layer.v_p  # to make room for plain tensors
    layer.W_p.weight, layer.v_p = W, v
    want = layer.position(h, lengths, 0)
    mistakes = {
        "p is scaled by the longest sentence's length.": want / lengths * lengths.max(),
        "p lies between 0 and 1. It must be a place in the sentence.": want / lengths,
    }
    expect(work.position(h, W, v, lengths), want, "p", mistakes)
    wide = [ta.concatenate([x, 0 * x]) for x in (W, v)]  # A need not be H
    expect(work.position(h, *wide, lengths), want, "p")
    expect_gradients(work.position, h, W, v, lengths)


@marks(3)
def middle(work, random, window=2, S=3):
    """In the middle of a sentence, the weights are right."""
    lengths, p = np.array([2 * window + S + 1]), places(random, [S]) + window
    compare(work, random.tensor(1, lengths[0]), p, lengths, window)
    whole = Tensor(np.ceil(p.numpy()))
    compare(work, random.tensor(1, lengths[0]), whole, lengths, window)


@marks(2)
def edges(work, random, B=3, S=4, window=2):
    """The window is cut off at each sentence's two ends."""
    lengths = random.mask(B, S + 1).sum(axis=1)
    compare(work, random.tensor(B, S + 1), places(random, lengths), lengths, window)


@marks(1)
def gradients(work, random, B=2, S=4, window=2):
    """Gradients reach the scores and p, and agree with finite differences."""
    lengths = random.mask(B, S).sum(axis=1)
    given = random.tensor(B, S), places(random, lengths), lengths, window
    expect_gradients(work.local_weights, *given)


@marks(2, last=True)
def trains(work, random):
    """Luong's translator learns with it."""
    model = small_translator(Luong, attention="local-p")
    layer = model.attention

    def attention(h, memory, mask, keys, step):
        lengths = mask.sum(axis=1)
        p = work.position(h, layer.W_p.weight, layer.v_p, lengths)
        weights = work.local_weights(layer.score(h[:, None], keys)[:, 0], p, lengths, 3)
        return (weights[:, None] @ memory)[:, 0], weights

    layer.forward = attention
    return train_briefly(model)
