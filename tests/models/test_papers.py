"""Whole recurrent models against their papers' equations, one word at a time."""

import numpy as np
import pytest

from tinyattn.models import Bahdanau, Cho, Luong, Sutskever, pad
from tinyattn.models.blocks import sinusoids
from tinyattn.models.symbols import BOS, EOS
from tinyattn.train.trainer import checks

SOURCE, TARGET = [4, 5, 6], [7, 8]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


class Paper:
    def __init__(self, cls, **settings):
        self.model = checks.tiny(cls, settings).eval()
        self.w = self.model.state_dict()

    def check(self, features):
        actual, _ = self.model(pad([SOURCE]), pad([TARGET]))
        np.testing.assert_allclose(actual.numpy()[0], features, atol=1e-5)

    def embed(self, ids):
        return [self.w["embedding.weight"][i] * self.model.width**0.5 for i in ids]

    def linear(self, name, *inputs):
        bias = self.w.get(f"{name}.bias", 0)
        return self.w[f"{name}.weight"] @ np.concatenate(inputs) + bias

    def gates(self, name, x, count):
        w = self.w
        Wx = w[f"{name}.weight_ih"] @ x + w[f"{name}.bias_ih"] + w[f"{name}.bias_hh"]
        return np.split(Wx, count), np.split(w[f"{name}.weight_hh"], count)

    def gru(self, name, x, h):
        (x_r, x_z, x_n), (U_r, U_z, U_n) = self.gates(name, x, 3)
        r, z = sigmoid(x_r + U_r @ h), sigmoid(x_z + U_z @ h)
        return z * h + (1 - z) * np.tanh(x_n + U_n @ (r * h))

    def read(self, name, xs, size):
        states = [np.zeros(size)]
        for x in xs:
            states.append(self.gru(name, x, states[-1]))
        return states[1:]

    def deep_lstm(self, name, x, state):
        for layer, (h, c) in enumerate(state):
            Wx, Us = self.gates(f"{name}.cells.{layer}", x, 4)
            i, f, g, o = (wx + U @ h for wx, U in zip(Wx, Us, strict=True))
            c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
            x = sigmoid(o) * np.tanh(c)
            state[layer] = x, c
        return x

    def maxout_decoder(self, s, context):
        features = []
        for y in self.embed([BOS, *TARGET]):
            c = context(s)  # before the step
            s = self.gru("decoder", np.r_[y, c], s)
            features.append(
                self.linear("readout.linear", s, y, c).reshape(2, -1).max(0)
            )
        return features


def average(scores, vectors):
    return np.exp(scores) / np.exp(scores).sum() @ np.array(vectors)


@pytest.mark.parametrize("reverse", [True, False])
def test_sutskever_starts_the_decoder_from_every_layers_last_state(reverse):
    paper = Paper(Sutskever, reverse=reverse)
    state = [(np.zeros(6), np.zeros(6))] * 2
    for x in paper.embed([*(SOURCE[::-1] if reverse else SOURCE), EOS]):
        paper.deep_lstm("encoder", x, state)
    tops = [paper.deep_lstm("decoder", y, state) for y in paper.embed([BOS, *TARGET])]
    paper.check([paper.linear("readout", top) for top in tops])


def test_cho_sees_the_last_encoder_state_at_every_step():
    paper = Paper(Cho)
    c = paper.read("encoder.cells.0", paper.embed([*SOURCE, EOS]), 6)[-1]
    paper.check(paper.maxout_decoder(np.tanh(paper.linear("start", c)), lambda s: c))


def test_bahdanau_attends_with_the_previous_state_and_reads_out_the_new():
    paper = Paper(Bahdanau)
    xs = paper.embed([*SOURCE, EOS])
    forwards = paper.read("encoder.rightwards.cells.0", xs, 3)
    backwards = paper.read("encoder.leftwards.cells.0", xs[::-1], 3)[::-1]
    hs = [np.r_[f, b] for f, b in zip(forwards, backwards, strict=True)]

    def context(s):
        Ws, v = paper.linear("attention.score.W", s), paper.w["attention.score.v"]
        e = [v @ np.tanh(Ws + paper.linear("attention.score.U", h)) for h in hs]
        return average(e, hs)

    start = np.tanh(paper.linear("start", backwards[0]))
    paper.check(paper.maxout_decoder(start, context))


@pytest.mark.parametrize(("feeding", "gain"), [(True, 1.0), (False, 1.0), (True, 4.0)])
def test_luong_steps_then_attends_and_feeds_the_attentional_vector(feeding, gain):
    settings = {"bidirectional": False, "reverse": True, "layers": 2, "gain": gain}
    paper = Paper(Luong, input_feeding=feeding, **settings)
    state = [(np.zeros(6), np.zeros(6))] * 2
    xs = paper.embed([*SOURCE[::-1], EOS])
    ms = [paper.deep_lstm("encoder", x, state) for x in xs]
    outputs = [np.zeros(paper.model.width)]
    for y in paper.embed([BOS, *TARGET]):
        h = paper.deep_lstm("decoder", np.r_[y, outputs[-1]] if feeding else y, state)
        c = average([h @ paper.linear("attention.score.W", m) for m in ms], ms)
        outputs.append(np.tanh(paper.linear("W_c", c, h)))
    paper.check([gain * o for o in outputs[1:]])


def test_sinusoids_interleave_sines_and_cosines():
    expected = [[0, 1, 0, 1], [np.sin(3), np.cos(3), np.sin(0.03), np.cos(0.03)]]
    np.testing.assert_allclose(sinusoids(np.array([0, 3]), 4), expected)
