"""What PyTorch cannot check, against the papers' equations, one word at a time."""

import numpy as np
import pytest

import tinyattn as ta
from tinyattn import Tensor, nn
from tinyattn.mode import mode

LENGTHS = [7, 4, 1]
MASK = np.arange(7) < np.array(LENGTHS)[:, None]
MEMORY = np.random.default_rng(0).normal(size=(3, 7, 4))
QUERY = np.random.default_rng(1).normal(size=(3, 4)) * 3
WINDOW = 2


@pytest.fixture(autouse=True, params=["plain", "fused"])
def both_ways(request):
    with ta.fused.enabled(request.param == "fused"):
        yield


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def weights_of(layer):
    return {name: w.astype(float) for name, w in layer.state_dict().items()}


def assert_close(tensor, expected):
    np.testing.assert_allclose(tensor.numpy(), expected, 1e-10, 1e-12)


def test_the_papers_gru_resets_before_the_product():
    layer = nn.GRU(4, 3, reset_after=False)
    w = weights_of(layer.cells[0])
    W_r, W_z, W = np.split(w["weight_ih"], 3)
    U_r, U_z, U = np.split(w["weight_hh"], 3)
    b_r, b_z, b = np.split(w["bias_ih"] + w["bias_hh"], 3)
    outputs, [last] = layer(Tensor(MEMORY), mask=MASK)
    for i, length in enumerate(LENGTHS):
        h = np.zeros(3)
        for t, x in enumerate(MEMORY[i, :length]):
            r = sigmoid(W_r @ x + U_r @ h + b_r)
            z = sigmoid(W_z @ x + U_z @ h + b_z)
            h = z * h + (1 - z) * np.tanh(W @ x + U @ (r * h) + b)
            assert_close(outputs[i, t], h)
        assert_close(last[i], h)


def score(name, w, h, m, s):
    if name == "dot":
        return h @ m
    if name == "general":
        return h @ (w["score.W.weight"] @ m)
    if name == "location":
        return (w["score.W.weight"] @ h)[s]
    W_a = np.hstack([w["score.W.weight"], w["score.U.weight"]])
    return w["score.v"] @ np.tanh(W_a @ np.concatenate([h, m]))


def alignment(w, h, words, name, span="global", gaussian=None, t=0):
    """One sentence's weights. Positions count from 0."""
    S = len(words)
    p = min(t, S - 1)
    if span == "local-p":
        p = S * sigmoid(w["v_p"] @ np.tanh(w["W_p.weight"] @ h))
    a = np.zeros(MEMORY.shape[1])
    for s, m in enumerate(words):
        if span == "global" or abs(s - int(p)) <= WINDOW:
            a[s] = np.exp(score(name, w, h, m, s))
    a /= a.sum()
    if span == "local-p":
        for s in range(S):
            a[s] *= np.exp(-((s - p) ** 2) / (2 * (WINDOW / 2) ** 2))
    return a / a.sum() if gaussian == "bias" else a


def assert_attends(layer, query, outputs, *variant):
    context, weights = outputs
    for i, length in enumerate(LENGTHS):
        words = MEMORY[i, :length]
        a = alignment(weights_of(layer), query[i], words, *variant)
        assert_close(weights[i], a)
        assert_close(context[i], sum(a[s] * m for s, m in enumerate(words)))


def test_additive_attention_is_bahdanaus():
    layer, query, memory = nn.AdditiveAttention(3, 4, 5), QUERY[:, :3], Tensor(MEMORY)
    for keys in (None, layer.score.keys(memory)):
        assert_attends(layer, query, layer(Tensor(query), memory, MASK, keys), "concat")


SPANS = [
    ("global", "bias"),
    ("local-m", "product"),
    ("local-p", "bias"),
    ("local-p", "product"),
]
VARIANTS = [(name, *span) for name in ("dot", "general", "concat") for span in SPANS]


@pytest.mark.parametrize(
    ("name", "span", "gaussian"), [*VARIANTS, ("location", "global", "bias")]
)
def test_luong_attention_is_luongs_and_its_gradients_hold(name, span, gaussian):
    layer = nn.LuongAttention(4, name, span, WINDOW, gaussian)
    for t in (0, 3, 9):
        outputs = layer(Tensor(QUERY), Tensor(MEMORY), MASK, step=t)
        assert_attends(layer, QUERY, outputs, name, span, gaussian, t)
    report = ta.gradcheck(layer, QUERY, MEMORY, MASK, None, 3, directions=2)
    assert {row.verdict for row in report.rows} == {"ok"}  # so none is zero


@pytest.mark.parametrize("gaussian", ["bias", "product"])
def test_the_gradient_reaches_the_position_predictor(gaussian):
    layer = nn.LuongAttention(4, "dot", "local-p", WINDOW, gaussian)
    layer(Tensor(QUERY), Tensor(MEMORY), MASK)[0].sum().backward()
    assert layer.W_p.weight.grad.numpy().all()
    assert layer.v_p.grad.numpy().all()


def work_per_step(layer, length):
    """How many numbers the ops of one more decoder step make, forwards and backwards.

    The weights are handed back as one number per source word, which is left out.
    """

    def work(steps):
        made = []

        def count(op, xs, ys):
            made.extend(y.size for y in ys if y.shape != (3, length))

        memory = Tensor(np.ones((3, length, 4)), requires_grad=True)
        with mode.set(watcher=count):
            keys = layer.score.keys(memory)
            query = Tensor(QUERY, requires_grad=True)
            for t in range(steps):
                query, _ = layer(query, memory, None, keys, t)
            ta.grad(query.sum(), [memory, *layer.parameters()])
        return sum(made)

    return work(3) - work(2)


@pytest.mark.parametrize(("name", "span", "gaussian"), VARIANTS)
def test_only_global_attention_works_harder_on_a_longer_source(name, span, gaussian):
    layer = nn.LuongAttention(4, name, span, WINDOW, gaussian)
    with ta.fused.enabled():  # the plain code scores every word, and masks
        short, long = work_per_step(layer, 20), work_per_step(layer, 200)
    assert long > short if span == "global" else long == short > 0
