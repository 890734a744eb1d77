import numpy as np

import tinyattn as ta
from tinyattn import Tensor
from tinyattn.models import (
    search,
)
from tinyattn.train.exercises import (
    expect,
    investigations,
    marks,
)


class Unsure(search.Translator):
    """Its scores are a fixed function of all that it has read."""

    def __init__(self, memory):
        self.output, self.memory = ta.sin, memory

    def encode(self, source, mask):
        return 1.0 * source[:, :1]

    def decode(self, state, ids):
        state = self.memory * state + ids
        return Tensor(state[:, :, None] * np.arange(6)), state, {}

    def __repr__(self):
        return "a model of 6 tokens"


def compare(work, sources, width):
    model = Unsure(memory=0.6 + width / 20)

    def means(penalty=0, place=0):
        found = [
            search.beam_search_one(model, x, width, penalty)[place] for x in sources
        ]
        return tuple(np.mean([(score, len(ids)) for ids, score in found], axis=0))

    mistakes = {
        "The length penalty is not 0.": means(penalty=1),
        "This takes the last translation. The best is the first.": means(place=-1),
    }
    expect(work.measure(model, sources, width), means(), "the result", mistakes)


@marks(3)
def one_source(work, random, width=4):
    """For one source, it gives the best translation's log probability and length."""
    compare(work, [[int(random.integers(4, 30))]], width)


@marks(4)
def several(work, random):
    """For several, it gives the means."""
    for width in (1, 3, 6):
        compare(work, random.integers(4, 30, (5, 1)).tolist(), width)


conclusion = investigations.conclusion(
    "b", {"a": "Look at the curve of the length.", "c": "Neither curve is flat."}
)
explanation = investigations.explanation
