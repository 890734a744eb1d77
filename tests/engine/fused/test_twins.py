"""What single twins must do. test_any_input.py compares all with the plain code."""

import sys

import numpy as np
import pytest

import tinyattn as ta
from support.twins import attend_near, output_loss, scan
from tinyattn import Tensor, fused, nn, noise, optim
from tinyattn.autograd import reverse_topological_order
from tinyattn.nest import leaves
from tinyattn.nn import attention, cells, gated, layers, loss, scores
from tinyattn.nn.extras import norms
from tinyattn.train.systems.catalog import MODELS
from tinyattn.train.trainer import checks

# A case takes a generator and four sizes. A tuple stands for a tensor of that shape.
CASES = {
    "additive": lambda r, B, T, S, D: [scores.additive, (B, T, D), (B, S, D), (D,)],
    "attend": lambda r, B, T, S, D: [
        attention.attend,
        (B, 2, T, S),
        (B, 2, S, D),
        r.random((B, 1, T, S)) < 0.6 if D > 1 else None,
    ],
    "attend_near": lambda r, B, T, S, D: [
        attend_near,
        *((B, D), (B, S + 3, D), (B, S + 3, D), (B,)),
        r.integers(1, S + 4, B),
        T,
        [None, "bias", "product"][r.integers(3)],
    ],
    "dot": lambda r, B, T, S, D: [scores.dot, (B, T, D), (B if D > 1 else 1, S, D)],
    "rms_norm": lambda r, B, T, S, D: [norms.rms_norm, (B, T, D), (D,), 0.1],
    "rotate": lambda r, B, T, S, D: [nn.rotate, (B, T, 2 * D), np.arange(S, S + T)],
    "scan": lambda r, B, T, S, D: [
        scan,
        (B, T, S),
        (3 * D, S),
        (3 * D, D),
        (3 * D,),
        (B, D),
    ],
    "swish": lambda r, B, T, S, D: [gated.swish, (B, T, D)],
    "scaled_dot": lambda r, B, T, S, D: [scores.scaled_dot, (B, T, D), (B, S, D)],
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
        output_loss,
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
    """f runs twice, so that the deferred terms of a gradient have to be joined."""
    with fused.enabled(twins):
        ys = leaves([f(*inputs), f(*inputs)])
    total = sum(ta.sin(y + i).sum() for i, y in enumerate(ys))
    assert (
        any(node.op.startswith("fused.") for node in reverse_topological_order(total))
        == twins
    )
    return ys + ta.grad(total, [x for x in inputs if isinstance(x, Tensor)])


def assert_equal_to_plain(f, inputs):
    plain, fast = (values_and_gradients(f, inputs, twins) for twins in (False, True))
    for a, b in zip(plain, fast, strict=True):
        np.testing.assert_allclose(b.numpy(), a.numpy(), 1e-10, 1e-12, strict=True)


def test_the_output_loss_is_the_same_in_several_blocks(monkeypatch):
    monkeypatch.setattr("tinyattn.fused.output.BLOCK", 10)
    assert_equal_to_plain(*build("output_loss", sizes=(7, 2, 4, 3)))


@pytest.mark.parametrize("offset", [-800, -90, -40, 40, 90, 800])
def test_the_output_loss_bears_logits_whose_exponential_is_out_of_range(offset):
    """Adding one number to all the logits changes neither the loss nor dW."""

    def loss_and_gradient(offset):
        x = Tensor([[1.0, offset], [-1.0, 0.0]])
        weight = Tensor([[0.5, 1.0], [-1.0, 1.0], [2.0, 1.0]], True)
        with fused.enabled():
            y = output_loss(x, weight, np.array([0, 2]), 0.0)
        return [y.item(), *ta.grad(y, [weight])[0].numpy()[:, 0]]

    np.testing.assert_allclose(loss_and_gradient(offset), loss_and_gradient(0), 1e-4)


def test_a_cell_with_a_step_of_its_own_is_not_scanned_by_the_twin():
    layer, x = nn.GRU(2, 2), Tensor(np.ones((1, 3, 2), "f"))
    layer.cells[0].step = lambda wx, state: state + 1
    with fused.enabled():
        assert layer(x)[0].numpy()[0, :, 0].tolist() == [1, 2, 3]


@pytest.mark.parametrize("name", CASES)
def test_a_twin_passes_gradcheck_and_refuses_a_second_derivative(name):
    f, inputs = build(name)
    with fused.enabled():
        assert ta.gradcheck(f, *inputs, directions=3)
        y = leaves(f(*inputs))[0].sum()
    with pytest.raises(
        RuntimeError, match=f"`{name.removesuffix('_near')}` has no second derivative"
    ):
        ta.grad(y, inputs[:1], create_graph=True)


ONE_INPUT = {
    "gelu": ta.gelu,
    "gelu, by tanh": gated.gelu_tanh,
    "softmax": lambda x: ta.softmax(x, 0, np.array([[True], [False], [True]])),
    "cross_entropy": lambda x: nn.cross_entropy(x, [1, -100, 3]),
    "smoothed": lambda x: nn.cross_entropy(x, [1, 0, 3], label_smoothing=0.2),
    "cube": lambda x: x**3,
    "index": lambda x: x[[0, 0, 2]] * x[1],
}


@pytest.mark.parametrize("name", ONE_INPUT)
def test_a_twin_of_one_input_has_the_plain_second_derivative(name):
    x = Tensor(np.random.default_rng(0).normal(size=(3, 4)), True)

    def second(twins):
        with fused.enabled(twins):
            y = ta.sin(ONE_INPUT[name](ta.sin(x))).sum()
            [dx] = ta.grad(y, [x], create_graph=True)
            return ta.grad((dx * dx).sum(), [x])[0].numpy()

    np.testing.assert_allclose(second(True), second(False), 1e-10, 1e-12)
    with fused.enabled():
        assert ta.gradcheck(ONE_INPUT[name], x)


def test_the_gelu_twin_is_right_to_rounding_in_several_blocks_and_far_away():
    far = [-3e38, -1e20, 1e20, 3e38]
    x = Tensor(np.float32([*np.linspace(-9, 9, 150_000), *far]).reshape(4, -1).T, True)
    with fused.enabled():
        y = ta.gelu(x)
    exact = ta.gelu(x.astype(np.float64))
    np.testing.assert_allclose(y.numpy(), exact.numpy(), 4e-7, 4e-7)
    found, wanted = (ta.grad(z, [x], np.ones(x.shape))[0].numpy() for z in (y, exact))
    np.testing.assert_allclose(found, wanted, 0, 5e-7)


@pytest.mark.parametrize("offset", [-800, -90, -40, 40, 90, 800])
def test_softmax_bears_scores_whose_exponential_is_out_of_range(offset):
    """Adding a number to one row changes nothing, and nor does a hidden score."""
    x, mask = np.float32([[1, 0, -2], [0.5, 2, 0]]), np.array([[True, True, False]])
    moved = Tensor(x + np.float32([[offset], [0]]))
    hidden = Tensor(x + np.float32([0, 0, offset]))
    for f, changed in [
        (ta.softmax, moved),
        (lambda x: nn.cross_entropy(x, [2, 0]), moved),
        (lambda x: nn.attend(x, ta.eye(3), mask)[0], moved),
        (lambda x: nn.attend(x, ta.eye(3), mask)[0], hidden),
    ]:
        with fused.enabled():
            found = f(changed)
        np.testing.assert_allclose(found.numpy(), f(Tensor(x)).numpy(), 1e-6)


def test_scaled_dot_product_attention_runs_only_twins():
    q, k, v = (ta.randn(2, 3, 4, requires_grad=True) for _ in range(3))
    with fused.enabled():
        y, _ = nn.scaled_dot_product_attention(q, k, v, np.tri(3, dtype=bool)[None])
    ops = [node.op for node in reverse_topological_order(y)]
    assert ops == ["fused.attend", "fused.scaled_dot"]


@pytest.mark.parametrize("shape", [(), (3,), (70_000,), (3000, 2), (700, 100)])
def test_the_adam_twin_equals_plain_adam(shape):
    def stepped(twins):
        w, m, v = np.ones(shape), np.zeros(shape), np.zeros(shape)
        for step in (1, 2, 3):
            g = np.random.default_rng(step).normal(size=shape)
            with fused.enabled(twins):
                w = optim.optimizers.adam(w, g, m, v, step, 0.1, 0.9, 0.98, 1e-3)
        return w, m, v

    np.testing.assert_allclose(stepped(True), stepped(False), 1e-12, 1e-14)


@pytest.mark.parametrize("p", [1e-6, 0.1, 0.2, 0.25, 1 / 3, 0.999, 0.9999999])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
def test_the_dropout_twin_drops_the_same_elements(p, dtype):
    def dropped(twins):
        with fused.enabled(twins), noise.seeded(0):
            return layers.dropout(Tensor(np.ones((600, 501), dtype)), p).numpy()

    np.testing.assert_allclose(dropped(True), dropped(False), rtol=2e-7, strict=True)


def test_the_loss_twin_steps_aside_for_any_other_output_layer():
    class Negated(nn.Linear):
        def forward(self, x):
            return -super().forward(x)

    x, ids = Tensor(np.arange(6.0).reshape(2, 3)), np.array([1, 0])
    for layer in (Negated(3, 4, bias=False), nn.Linear(3, 4), ta.tanh):
        with fused.enabled():
            found = loss.output_loss(layer, x, ids, 0.0)
        expected = nn.cross_entropy(layer(x), ids, reduction="sum")
        assert found.item() == pytest.approx(expected.item())


def test_weights_that_serve_several_batches_of_values_count_once():
    s = Tensor([[[0.0, 0.0]]], requires_grad=True)
    with fused.enabled():
        nn.attend(s, Tensor(np.ones((8, 2, 1), "f")))[1][0, 0, 0].backward()
    assert s.grad.numpy().tolist() == [[[0.25, -0.25]]]


def test_a_huge_window_gathers_no_more_than_the_source():
    f, inputs = build("attend_near")
    with fused.enabled():
        context, _ = f(*inputs[:-2], 10**12, None)
    nodes = reverse_topological_order(context)
    gathered = [n.outputs()[0] for n in nodes if n.inputs[0].shape == inputs[2].shape]
    assert [x.shape for x in gathered] == [inputs[2].shape] * 2


def test_a_deferred_gradient_that_is_shared_counts_once_for_each_input():
    """`add` hands one dy to both a and b, and then a gets another term."""
    random = np.random.default_rng(0)
    a, b, x = (Tensor(random.normal(size=(2, 2)), True) for _ in range(3))

    def f(a, b, x):
        first, third = layers.linear(x, a), (a * a).sum()
        return first + third + layers.linear(x, a + b) + layers.linear(x, b)

    assert_equal_to_plain(f, [a, b, x])
    with fused.enabled():
        assert {type(dx) for dx in ta.grad(f(a, b, x).sum(), [a, b])} == {Tensor}


@pytest.mark.parametrize("name", checks.VARIANTS)
def test_no_twin_steps_aside_in_a_models_training_step(name):
    called = []

    def spy(frame, event, _):
        if event == "call" and frame.f_back.f_code.co_name == "either":
            called.append(frame.f_globals["__name__"])

    model = checks.tiny(MODELS[name], {})
    with fused.enabled():
        sys.setprofile(spy)
        try:
            model.loss(checks.SOURCE, checks.TARGET, label_smoothing=0.1)
        finally:
            sys.setprofile(None)
    assert called
    assert not [name for name in called if name.startswith("tinyattn.nn")]


@pytest.mark.parametrize("order", "CF")
def test_a_few_rows_times_a_wide_matrix_is_the_same_in_strips(order):
    random = np.random.default_rng(0)
    x, w = random.normal(size=(5, 128)), random.normal(size=(3000, 128))
    with fused.enabled():
        y = layers.linear(Tensor(x), Tensor.wrap(np.asarray(w, order=order)))
    np.testing.assert_allclose(y.numpy(), x @ w.T, atol=1e-11)
