"""Each twin equals its plain function, forwards and backwards."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tinyattn as ta
from tinyattn import Tensor, fused, optim
from tinyattn.autograd import history
from tinyattn.nest import leaves
from tinyattn.nn import attention, cells, layers, loss, scores

# A case takes a generator and four sizes. A tuple stands for a tensor of that shape.
CASES = {
    "additive": lambda r, B, T, S, D: [scores.additive, (B, T, D), (B, S, D), (D,)],
    "attend": lambda r, B, T, S, D: [
        attention.attend,
        (B, 2, T, S),
        (B, 2, S, D),
        r.random((B, 1, T, S)) < 0.6 if D > 1 else None,
    ],
    "dot": lambda r, B, T, S, D: [scores.dot, (B, T, D), (B if D > 1 else 1, S, D)],
    "gru_step": lambda r, B, T, S, D: [
        cells.gru_step,
        (B, 3 * D),
        (B, D),
        (3 * D, D),
        (3 * D,),
        r.random() < 0.5,
    ],
    "layer_norm": lambda r, B, T, S, D: [layers.layer_norm, (B, T, D), (D,), (D,), 0.1],
    "linear": lambda r, B, T, S, D: [
        layers.linear,
        (B, T, D)[r.integers(3) :],
        (S, D),
        (S,) if T > 1 else None,
    ],
    "lstm_step": lambda r, B, T, S, D: [
        cells.lstm_step,
        (B, 4 * D),
        (B, D),
        (B, D),
        (4 * D, D),
        (4 * D,),
    ],
    "output_loss": lambda r, B, T, S, D: [
        loss.output_loss,
        (B, D),
        (S, D),
        r.integers(S, size=B),
        0.1 * (T - 1),
    ],
}


def build(name, seed=0, sizes=(2, 3, 4, 2)):
    random = np.random.default_rng(seed)
    f, *specs = CASES[name](random, *sizes)
    return f, [
        Tensor(random.normal(size=s), True) if type(s) is tuple else s for s in specs
    ]


def values_and_gradients(f, inputs, twins):
    """f runs twice, so that the pieces of a gradient have to be joined."""
    with fused.enabled(twins):
        ys = leaves([f(*inputs), f(*inputs)])
    total = sum(ta.sin(y + i).sum() for i, y in enumerate(ys))
    assert any(node.op.startswith("fused.") for node in history(total)) == twins
    return ys + ta.grad(total, [x for x in inputs if isinstance(x, Tensor)])


def assert_equal_to_plain(f, inputs):
    plain, fast = (values_and_gradients(f, inputs, twins) for twins in (False, True))
    for a, b in zip(plain, fast, strict=True):
        np.testing.assert_allclose(b.numpy(), a.numpy(), 1e-10, 1e-12, strict=True)


def test_every_twin_has_a_case():
    assert {*CASES, "adam"} == set(fused.__all__) - {"enabled", "twin"}


@pytest.mark.parametrize("name", CASES)
@settings(max_examples=15)
@given(seed=st.integers(0, 999), sizes=st.tuples(*[st.integers(1, 4)] * 4))
def test_a_twin_equals_its_plain_function(name, seed, sizes):
    assert_equal_to_plain(*build(name, seed, sizes))


def test_the_output_loss_is_the_same_in_several_blocks(monkeypatch):
    monkeypatch.setattr("tinyattn.fused.output.BLOCK", 10)
    assert_equal_to_plain(*build("output_loss", sizes=(7, 2, 4, 3)))


@pytest.mark.parametrize("name", CASES)
def test_a_twin_passes_gradcheck_and_refuses_a_second_derivative(name):
    f, inputs = build(name)
    with fused.enabled():
        assert ta.gradcheck(f, *inputs, directions=3)
        y = leaves(f(*inputs))[0].sum()
    with pytest.raises(RuntimeError, match=f"`{name}` has no second derivative"):
        ta.grad(y, inputs[:1], create_graph=True)


@pytest.mark.parametrize("shape", [(), (3,), (70_000,), (3000, 2)])
def test_the_adam_twin_equals_plain_adam(shape):
    def stepped(twins):
        w, m, v = np.ones(shape), np.zeros(shape), np.zeros(shape)
        for step in (1, 2, 3):
            g = np.random.default_rng(step).normal(size=shape)
            with fused.enabled(twins):
                w = optim.adam(w, g, m, v, step, 0.1, 0.9, 0.98, 1e-3)
        return w, m, v

    np.testing.assert_allclose(stepped(True), stepped(False), 1e-12, 1e-14)
