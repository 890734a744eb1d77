"""A user's own model, written as the manual of commit 088ecb4 shows."""

import tinyattn as ta
from tinyattn import nn
from tinyattn.models import Luong


class Cosine(nn.Score):
    def __init__(self, sharpness):
        self.sharpness = nn.Parameter(float(sharpness))

    def forward(self, query, keys):
        return self.sharpness * (unit(query) @ unit(keys).mT)


def unit(x):
    return x / ta.sqrt((x * x).sum(axis=-1, keepdims=True) + 1e-3)


class Sharp(Luong):
    def __init__(self, vocab_size, sharpness=5.0, **settings):
        super().__init__(vocab_size, **settings)
        self.attention.score = Cosine(sharpness)
