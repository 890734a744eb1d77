import numpy as np

import tinyattn as ta
from tinyattn import nn
from tinyattn.models import Bahdanau, translator
from tinyattn.train.exercises import (
    expect,
    expect_gradients,
    marks,
    small_translator,
    train_briefly,
)

FORBIDDEN = [nn.Bidirectional.forward, translator.reversal]


class Counter:
    """A recurrent layer that can be followed by hand."""

    def __init__(self, tick):
        self.tick = tick

    def __call__(self, x):
        return self.masked(x, np.ones(x.shape[:2], bool))[0]

    def masked(self, x, mask):
        real = mask[:, :, None]
        return np.tri(x.shape[1]) @ ((x + self.tick) * real) * real, []

    def __repr__(self):
        return f"the layer h = h + x + {self.tick}, from h = 0"


rightwards, leftwards = Counter(10), Counter(100)


def library(x, mask, second=leftwards):
    return nn.Bidirectional(rightwards.masked, second.masked)(x, mask)[0]


def encode(work, x, mask):
    return work.bidirectional(rightwards, leftwards, x, mask.sum(axis=1))


@marks(3)
def no_padding(work, random, B=2, S=4, D=2):
    """Without padding, each word gets what lies to its left and to its right."""
    x, mask = random.tensor(B, S, D), np.ones((B, S), bool)
    want = library(x, mask)
    right, left = ta.split(want, 2, axis=-1)
    halves = {
        "The second half is in reading order, so word s gets another word's vector.": (
            [right, left[:, ::-1]]
        ),
        "Both layers read from left to right.": [right, leftwards(x)],
        "The two halves have changed places.": [left, right],
    }
    mistakes = {hint: ta.concatenate(pair, -1) for hint, pair in halves.items()}
    one_layer = library(x, mask, rightwards)
    mistakes["One layer reads both ways, but each way has its own."] = one_layer
    expect(encode(work, x, mask), want, "the output", mistakes)
    swapped = work.bidirectional(leftwards, rightwards, x[:, ::-1], mask.sum(axis=1))
    expect(swapped[:, ::-1], ta.concatenate([left, right], -1), "the output, reversed")


@marks(3)
def padding(work, random, B=3, S=3, D=2):
    """Padding changes nothing at the real words."""
    x, mask = random.tensor(B, S + 1, D), random.mask(B, S + 1)
    real, everything = mask[:, :, None], np.ones_like(mask)
    mistakes = {
        "The leftward layer reads the padding before the sentence.": (
            library(x, everything) * real
        ),
        "The padding is set to 0, but a layer moves on when it reads a 0, too.": (
            library(x * real, everything) * real
        ),
    }
    got = encode(work, x, mask) * real
    expect(got, library(x, mask), "the output at real words", mistakes)


@marks(1)
def zeros(work, random, B=2, S=3, D=2):
    """The output at padding is 0."""
    x, mask = random.tensor(B, S + 1, D), random.mask(B, S + 1)
    got = encode(work, x, mask)[~mask]
    hint = "What the layers say at the padding is passed on."
    expect(got, np.zeros(got.shape), "the output at padding", hint=hint)


@marks(1)
def gradients(work, random, B=2, S=3, D=2):
    """Gradients flow, and agree with finite differences."""
    mask = random.mask(B, S)
    expect_gradients(lambda x: encode(work, x, mask), random.tensor(B, S, D))


@marks(2, last=True)
def trains(work, random):
    """Bahdanau's translator learns with it as its encoder."""
    model = small_translator(Bahdanau)
    right, left = model.encoder.rightwards, model.encoder.leftwards

    def encoder(x, mask):
        layers = (lambda x: right(x)[0]), (lambda x: left(x)[0])
        h = work.bidirectional(*layers, x, mask.sum(axis=1))
        return h, [h[:, 0]]  # the decoder starts from the leftward half of this

    model.encoder.forward = encoder
    return train_briefly(model)
