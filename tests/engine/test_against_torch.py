"""Layers and optimisers against PyTorch on copied weights: values and gradients."""

import numpy as np
import pytest

import tinyattn as ta
from support import optional
from tinyattn import Tensor, nn, optim
from tinyattn.nest import leaves

torch = optional("torch")
F = torch.nn.functional

LENGTHS = [3, 5, 1]
MASK = np.arange(5) < np.array(LENGTHS)[:, None]


@pytest.fixture(autouse=True, params=["plain", "fused"])
def both_ways(request):
    torch.manual_seed(0)
    with ta.fused.enabled(request.param == "fused"):
        yield


def pair(*shape, seed=0):
    x = np.random.default_rng([seed, *shape]).normal(size=shape)
    return Tensor(x, requires_grad=True), torch.tensor(x, requires_grad=True)


def copy(ours, theirs, suffix=""):
    """Give our layer their weights, in float64. Returns the matching pairs."""
    pairs = [(p, getattr(theirs, name + suffix)) for name, p in ours.named_parameters()]
    for p, q in pairs:
        assert p.shape == q.shape
        p.data = q.detach().numpy().copy()
    return pairs


def assert_close(ours, theirs):
    np.testing.assert_allclose(ours.numpy(), theirs.detach(), 1e-9, 1e-12, strict=True)


def assert_agree(ours, theirs, inputs):
    losses = [0, 0]
    for i, (a, b) in enumerate(zip(leaves(ours), leaves(theirs), strict=True)):
        assert_close(a, b)
        w, v = pair(*a.shape, seed=i + 1)
        losses = [losses[0] + (a * w).sum(), losses[1] + (b * v).sum()]
    xs, ts = zip(*inputs, strict=True)
    for a, b in zip(
        ta.grad(losses[0], xs), torch.autograd.grad(losses[1], ts), strict=True
    ):
        assert_close(a, b)


@pytest.mark.parametrize(
    ("name", "sizes"),
    [("Linear", (4, 3)), ("Linear", (4, 3, False)), ("LayerNorm", (4,))]
    + [(cell, (4, 3)) for cell in ("RNNCell", "GRUCell", "LSTMCell")],
)
def test_layers_and_cells_match(name, sizes):
    ours, theirs = getattr(nn, name)(*sizes), getattr(torch.nn, name)(*sizes).double()
    for q in theirs.parameters():
        torch.nn.init.normal_(q)
    parameters, (x, t) = copy(ours, theirs), pair(2, 4)
    assert_agree(ours(x), theirs(t), [(x, t), *parameters])


def test_embedding_matches():
    ours, theirs = nn.Embedding(4, 3), torch.nn.Embedding(4, 3).double()
    parameters, ids = copy(ours, theirs), [[3, 0, 3], [1, 3, 0]]
    assert_agree(ours(ids), theirs(torch.tensor(ids)), parameters)


@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_cross_entropy_matches(reduction, smoothing):
    (x, t), ids = pair(2, 3, 5), [[1, 4, 2], [3, 0, 0]]
    settings = {"ignore_index": 0, "label_smoothing": smoothing, "reduction": reduction}
    theirs = F.cross_entropy(t.transpose(1, 2), torch.tensor(ids), **settings)
    assert_agree(nn.cross_entropy(x, ids, **settings), theirs, [(x, t)])


def run_packed(layer, t, state=None):
    """Their outputs, and their last state as [layer and direction][h, c]."""
    packed = torch.nn.utils.rnn.pack_padded_sequence(t, LENGTHS, True, False)
    y, last = layer(packed, state)
    y, _ = torch.nn.utils.rnn.pad_packed_sequence(y, batch_first=True)
    return y, list(zip(*leaves(last), strict=True))


@pytest.mark.parametrize("name", ["RNN", "GRU", "LSTM"])
def test_a_stack_matches_on_packed_sequences_from_a_given_state(name):
    ours, theirs = getattr(nn, name)(4, 2, 2), getattr(torch.nn, name)(4, 2, 2).double()
    (x, t), (h, th), (c, tc) = pair(3, 5, 4), pair(2, 3, 2), pair(2, 3, 2, seed=9)
    inputs, state, their_state = [(x, t), (h, th)], list(h), th
    if name == "LSTM":
        state, their_state = list(zip(h, c, strict=True)), (th, tc)
        inputs.append((c, tc))
    for i, cell in enumerate(ours.cells):
        inputs += copy(cell, theirs, f"_l{i}")
    assert_agree(ours(x, state, MASK), run_packed(theirs, t, their_state), inputs)


@pytest.mark.parametrize("name", ["RNN", "GRU", "LSTM"])
def test_two_bidirectional_layers_match_on_packed_sequences(name):
    theirs = getattr(torch.nn, name)(4, 2, 2, bidirectional=True).double()
    x, t = pair(3, 5, 4)
    inputs, states = [(x, t)], []
    for i in range(2):
        right, left = getattr(nn, name)(4, 2), getattr(nn, name)(4, 2)
        inputs += copy(right.cells[0], theirs, f"_l{i}")
        inputs += copy(left.cells[0], theirs, f"_l{i}_reverse")
        x, state = nn.Bidirectional(right, left)(x, MASK)
        states += [ta.split(part, 2, axis=1) for part in leaves(state)]
    y, last = run_packed(theirs, t)
    by_part = [list(zip(*last[i : i + 2], strict=True)) for i in (0, 2)]
    assert_agree((x, states), (y, by_part), inputs)


def test_multi_head_attention_matches():
    ours = nn.MultiHeadAttention(6, 2)
    theirs = torch.nn.MultiheadAttention(6, 2, batch_first=True).double()
    (weight, theirs_weight), (bias, theirs_bias) = pair(18, 6), pair(18)
    theirs.in_proj_weight = torch.nn.Parameter(theirs_weight.detach())
    theirs.in_proj_bias = torch.nn.Parameter(theirs_bias.detach())
    inputs = [pair(3, 2, 6), pair(3, 5, 6), pair(3, 5, 6, seed=9)]
    xs, ts = zip(*inputs, strict=True)
    inputs += copy(ours.output, theirs.out_proj)
    inputs += [(weight, theirs.in_proj_weight), (bias, theirs.in_proj_bias)]
    for i, layer in enumerate([ours.query, ours.key, ours.value]):
        del layer.weight, layer.bias
        layer.weight, layer.bias = ta.split(weight, 3)[i], ta.split(bias, 3)[i]
    expected = theirs(*ts, torch.tensor(~MASK), average_attn_weights=False)
    assert_agree(ours(*xs, MASK[:, None]), expected, inputs)


@pytest.mark.parametrize(
    "mask", [None, MASK[:, None, None], np.tri(5, dtype=bool)[None, None]]
)
def test_scaled_dot_product_attention_matches(mask):
    inputs = [pair(3, 2, 5, 4), pair(3, 2, 5, 4, seed=9), pair(3, 2, 5, 3)]
    xs, ts = zip(*inputs, strict=True)
    theirs = F.scaled_dot_product_attention(
        *ts, None if mask is None else torch.tensor(mask)
    )
    assert_agree(nn.scaled_dot_product_attention(*xs, mask)[0], theirs, inputs)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("SGD", {"lr": 0.1}),
        ("SGD", {"lr": 0.1, "momentum": 0.9}),
        ("Adam", {}),
        ("Adam", {"lr": 0.1, "betas": (0.8, 0.98), "eps": 1e-3}),
        ("Adadelta", {}),
        ("Adadelta", {"lr": 0.5, "rho": 0.95, "eps": 1e-4}),
    ],
)
def test_optimisers_match_even_if_a_parameter_sits_out_some_steps(name, settings):
    xs, ts = zip(pair(2, 3), pair(3), strict=True)
    ours = getattr(optim, name)(xs, **settings)
    theirs = getattr(torch.optim, name)(ts, **settings)
    for step in range(8):
        for optimiser, (a, b) in [(ours, xs), (theirs, ts)]:
            optimiser.zero_grad()
            ((a * b if step % 3 else a) ** 2).sum().backward()
            optimiser.step()
        for x, t in zip(xs, ts, strict=True):
            assert_close(x, t)


@pytest.mark.parametrize("limit", [1, 100])
def test_clipping_matches(limit):
    xs, ts = zip(pair(2, 3), pair(3), strict=True)
    for a, b in (xs, ts):
        (5 * a * b).sum().backward()
    norm = torch.nn.utils.clip_grad_norm_(ts, limit).item()
    assert optim.clip_grad_norm(xs, limit) == pytest.approx(norm, rel=1e-12)
    for x, t in zip(xs, ts, strict=True):  # PyTorch adds 1e-6 to the norm
        np.testing.assert_allclose(x.grad.numpy(), t.grad, 1e-6)
