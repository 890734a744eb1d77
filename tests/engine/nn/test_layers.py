"""Every layer through gradcheck, plain and fused; padding, masks and the loss."""

import numpy as np
import pytest

import tinyattn as ta
from support import torch_layers
from tinyattn import Tensor, nn
from tinyattn.mode import mode
from tinyattn.nest import leaves, map_nest
from tinyattn.nn.loss import output_loss


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape)


X, QUERY = normal(2, 4, 2), normal(2, 2)
MASK = np.array([[1, 1, 1, 1], [1, 1, 0, 0]], bool)
IDS = np.array([[0, 1, 1, 0], [1, 0, -100, -100]])


class Squared(nn.Score):
    """A user's own score."""

    def forward(self, query, keys):
        return (query @ keys.mT) ** 2


LAYERS = {
    "AdditiveAttention": lambda: (nn.AdditiveAttention(2, 2, 3), QUERY, X, MASK),
    "Attention": lambda: (nn.Attention(Squared()), QUERY, X, MASK),
    "Bidirectional": lambda: (nn.Bidirectional(nn.GRU(2, 2), nn.RNN(2, 3)), X, MASK),
    "Dropout": lambda: (nn.Dropout(0.5), X),
    "Embedding": lambda: (nn.Embedding(3, 2), [[0, 2], [2, 2]]),
    "GRU": lambda: (nn.GRU(2, 2, 2, 0.2, reset_after=False), X, None, MASK),
    "GRUCell": lambda: (nn.GRUCell(2, 3), QUERY, normal(2, 3)),
    "GatedFeedForward": lambda: (nn.GatedFeedForward(2, 3), X),
    "GroupedQueryAttention": lambda: (
        nn.GroupedQueryAttention(2, 2, 1),
        *(X, X, X, MASK[:, None]),
    ),
    "LSTM": lambda: (nn.LSTM(2, 2), X, [(QUERY, -QUERY)], MASK),
    "LSTMCell": lambda: (nn.LSTMCell(2, 2), QUERY, (QUERY, -QUERY)),
    "LayerNorm": lambda: (nn.LayerNorm(4), normal(2, 3, 4)),
    "Linear": lambda: (nn.Linear(2, 3), X),
    "LoRA": lambda: (nn.LoRA(nn.Linear(2, 3), 1), X),
    "LuongAttention": lambda: (
        nn.LuongAttention(2, "concat", "local-p", 1),
        QUERY,
        X,
        MASK,
    ),
    "MultiHeadAttention": lambda: (nn.MultiHeadAttention(2, 2), X, X, X, MASK[:, None]),
    "RNN": lambda: (nn.RNN(2, 3, 2), X, None, MASK),
    "RNNCell": lambda: (nn.RNNCell(2, 3), QUERY, normal(2, 3)),
    "RelativeBias": lambda: (nn.RelativeBias(1, buckets=4), X[:, None], X[:, None]),
    "Rotary": lambda: (nn.Rotary(), X, X),
    "Sequential": lambda: (nn.Sequential(nn.Linear(2, 3), nn.Tanh()), X),
    "Score": lambda: (Squared(), X, X),
    "attend": lambda: (nn.attend, normal(2, 3, 4), X, MASK[:, None]),
    "cross_entropy": lambda: (nn.cross_entropy, X, IDS, -100, 0.1),
    "mse_loss": lambda: (nn.mse_loss, X, 2 * X),
    "output_loss": lambda: (output_loss, nn.Linear(2, 5), QUERY, np.array([4, 0]), 0.1),
    "rotate": lambda: (nn.rotate, X, np.arange(X.shape[1])),
    "scaled_dot_product_attention": lambda: (
        nn.scaled_dot_product_attention,
        X,
        X,
        X,
        MASK[:, None],
    ),
}


def test_every_public_layer_has_a_case():
    not_layers = {"Module", "ModuleList", "Parameter", "Buffer", "init"}
    public = set(nn.__all__) - not_layers
    assert {*LAYERS, *torch_layers.CASES} == public | {"output_loss"}  # see extras/


@pytest.mark.parametrize("twins", [False, True])
@pytest.mark.parametrize("name", LAYERS)
def test_every_gradient_of_a_layer_holds(name, twins):
    with ta.fused.enabled(twins):
        assert ta.gradcheck(*LAYERS[name](), directions=3)


@pytest.mark.parametrize(
    "name", ["LSTMCell", "GRUCell", "LayerNorm", "LuongAttention", "cross_entropy"]
)
def test_a_layers_second_derivatives_hold(name):
    layer, x, *rest = LAYERS[name]()

    def slope(x, *rest):
        loss = sum(ta.sin(y).sum() for y in leaves(layer(x, *rest)))
        return ta.grad(loss, [x], create_graph=True)

    assert ta.gradcheck(slope, x, *rest, directions=3)


@pytest.mark.parametrize("twins", [False, True])
@pytest.mark.parametrize("name", LAYERS)
def test_float32_stays_float32_in_every_op_of_a_layer(name, twins):
    def single(x):
        return Tensor(x, True, "f") if getattr(x, "dtype", None) == "float64" else x

    layer, *inputs = LAYERS[name]()
    dtypes = set()

    def watch(op, xs, ys):
        dtypes.update(y.dtype.name for y in ys)

    with ta.fused.enabled(twins), mode.set(watcher=watch):
        outputs = leaves(layer(*map_nest(single, inputs)))
        sum(y.sum() for y in outputs).backward()
    assert dtypes - {"int64", "bool"} == {"float32"}


@pytest.mark.parametrize("words", [[1, 2], [1, 2, 7, 7]])
def test_padding_does_not_run_through_an_rnn(words):
    layer = nn.Bidirectional(nn.LSTM(1, 1), nn.LSTM(1, 1))
    layer.load_state_dict({k: w * 0 + 0.5 for k, w in layer.state_dict().items()})
    x = Tensor(words, requires_grad=True)
    y, [(h, _)] = layer(x[None, :, None], mask=(x < 7)[None])
    y.sum().backward()
    np.testing.assert_allclose(h.numpy(), [[0.8281, 0.7835]], atol=5e-5)
    assert not y.numpy()[0, 2:].any()
    assert not x.grad.numpy()[2:].any()


@pytest.mark.parametrize("kind", [nn.RNN, nn.GRU, nn.LSTM])
def test_stepping_equals_running_the_whole_sentence(kind):
    layer, state, steps = kind(2, 3, num_layers=2), None, []
    for x in ta.unstack(Tensor(X), axis=1):
        y, state = layer.step(x, state)
        steps.append(y)
    stepped = leaves((ta.stack(steps, axis=1), state))
    for a, b in zip(stepped, leaves(layer(Tensor(X))), strict=True):
        np.testing.assert_allclose(a.numpy(), b.numpy(), 1e-12)


@pytest.mark.parametrize("twins", [False, True])
def test_the_future_does_not_leak(twins):
    rnn, attention = nn.LSTM(2, 2), nn.MultiHeadAttention(2, 2)

    def run(x):
        h, _ = rnn(Tensor(x))
        return attention(h, h, h, np.tri(4, dtype=bool)[None])[0].numpy()

    changed = X.copy()
    changed[:, 2] += 1
    with ta.fused.enabled(twins):
        assert (run(X) != run(changed)).any(axis=(0, 2)).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("twins", [False, True])
@pytest.mark.parametrize("span", ["global", "local-m", "local-p"])
def test_a_query_with_every_key_masked_gets_zeros_and_finite_gradients(span, twins):
    layer = nn.LuongAttention(2, span=span)
    inputs = [Tensor(x, requires_grad=True) for x in (QUERY, X)]
    with ta.fused.enabled(twins):
        context, weights = layer(*inputs, MASK & [[True], [False]])
    assert not context.numpy()[1].any()
    assert not weights.numpy()[1].any()
    gradients = ta.grad(context.sum(), inputs + layer.parameters())
    assert all(np.isfinite(d.numpy()).all() for d in gradients)


def test_padding_counts_for_nothing_in_the_loss():
    logits = Tensor([[2, 0, 0], [0, 9, 0]], requires_grad=True)
    loss = nn.cross_entropy(logits, [0, -1], ignore_index=-1, label_smoothing=0.1)
    assert loss.item() == pytest.approx(0.3729, abs=5e-5)
    nothing = nn.cross_entropy(logits, [-1, -1], ignore_index=-1)
    assert nothing.item() == 0
    assert not ta.grad(nothing, [logits])[0].numpy().any()


@pytest.mark.parametrize("twins", [False, True])
@pytest.mark.parametrize("wrong", [-1, 2])
def test_an_id_out_of_range_never_wraps_round(wrong, twins):
    x = Tensor(QUERY)
    for use in (
        nn.Embedding(2, 3),
        lambda ids: nn.cross_entropy(x, ids),
        lambda ids: output_loss(nn.Linear(2, 2, False), x, np.array(ids), 0.0),
    ):
        with (
            ta.fused.enabled(twins),
            pytest.raises(IndexError, match=f"Id {wrong} is out of range"),
        ):
            use([0, wrong])


def test_positions_past_the_table_share_its_last_row():
    _, weights = nn.LuongAttention(2, "location")(
        Tensor(QUERY), Tensor(normal(2, 70, 2))
    )
    assert len(set(weights.numpy()[0, 63:])) == 1
    assert len(set(weights.numpy()[0])) == 64


def test_dropout_drops_its_share_and_keeps_the_mean():
    x = Tensor(np.ones(100_000, "f"))
    y = nn.Dropout(0.3)(x).numpy()
    assert (y == 0).mean() == pytest.approx(0.3, abs=0.005)
    assert y.mean() == pytest.approx(1, abs=0.01)
    assert nn.Dropout(0.3).eval()(x) is x


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda x: nn.GRU(2, 2)(x, MASK), "mask=mask"),
        (lambda x: nn.GRU(2, 2)(x, mask=MASK * 1), "must be boolean"),
        (lambda x: nn.GRU(2, 2)(x[0]), "batch, length"),
        (lambda x: nn.LSTMCell(2, 2)(x[:, 0], x[:, 1]), "pair"),
        (lambda x: nn.LayerNorm(1)(x), r"LayerNorm\(1\)"),
        (lambda x: nn.MultiHeadAttention(6, 4), "1, 2, 3, 6"),
        (lambda x: nn.MultiHeadAttention(2, 1)(x, x, x, MASK), "batch, queries, keys"),
        (lambda x: nn.MultiHeadAttention(2, 1)(x[0], x[0], x[0]), "batch, length"),
        (lambda x: nn.scaled_dot_product_attention(x[:, :2], x, x, MASK), "every axis"),
        (lambda x: nn.AdditiveAttention(2, 2, 2)(x, x), "Expected a query"),
        (lambda x: nn.LuongAttention(2, "cosine"), "dot, general"),
        (lambda x: nn.cross_entropy(x, [0, 1]), "classes come last"),
        (lambda x: nn.Dropout(1), "below 1"),
    ],
)
def test_a_mistake_is_named(mistake, words):
    with pytest.raises(ValueError, match=words):
        mistake(Tensor(X))
