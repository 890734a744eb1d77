"""float16, NumPy's numbers, no batch axis, infinite gradients, and Apple's warnings."""

import sys

import numpy as np
import pytest

import tinyattn as ta
from support.runs import in_new_process
from tinyattn import Tensor, nn, optim
from tinyattn.nest import leaves

MANY = 70_000  # more than float16 can count


def half_layer_norm(x):
    layer = nn.LayerNorm(2)
    for p in layer.parameters():
        p.data = p.data.astype(x.dtype)
    return layer(x)


@pytest.mark.parametrize(
    ("f", "values"),
    [
        (lambda x: x.mean(), np.full(1000, 100)),
        (lambda x: x.mean(0), np.ones((MANY, 2))),
        (lambda x: x.sum(0), np.ones((4096, 2))),
        (lambda x: x.max(), np.ones(MANY)),
        (lambda x: x / MANY, [7000, 1]),
        (lambda x: x + np.zeros((4096, 2), bool), [1, 2]),
        (lambda x: x[np.zeros(4096, int)], [[1, 2]]),
        (ta.softmax, np.zeros(MANY)),
        (lambda x: ta.softmax(x=x, axis=0), np.zeros((4096, 2))),
        (lambda x: ta.log_softmax(x)[0], np.zeros(MANY)),
        (lambda x: nn.cross_entropy(x, 0, label_smoothing=0.1), np.zeros(MANY)),
        (lambda x: nn.cross_entropy(x, [0] * 9000), np.tile([0, 10], (9000, 1))),
        (half_layer_norm, [300, -300]),
    ],
)
def test_float16_gives_what_float64_does_but_for_rounding(f, values):
    def results(dtype):
        x = Tensor(values, requires_grad=True, dtype=dtype)
        y = f(x)
        assert y.dtype == dtype
        return y.numpy(), ta.grad(y, x, np.ones(y.shape))[0].numpy()

    for found, expected in zip(results("float16"), results("float64"), strict=True):
        np.testing.assert_allclose(found, expected, rtol=2**-10, atol=2**-24)


@pytest.mark.parametrize("twins", [False, True])
@pytest.mark.parametrize("kind", [optim.SGD, optim.Adam, optim.Adadelta])
def test_float16_is_clipped_and_stepped_as_float64_is(kind, twins):
    def stepped(dtype):
        w = nn.Parameter(np.zeros(4, dtype))
        w.grad = Tensor([3000, 4000, 2**-4, 0], dtype=dtype)
        assert optim.clip_grad_norm(w, 625) == pytest.approx(5000)
        with ta.fused.enabled(twins):
            kind([w]).step()
        assert w.dtype == w.grad.dtype == dtype
        return w.numpy()

    np.testing.assert_allclose(stepped("float16"), stepped("float64"), rtol=2**-10)


def after_two_steps(x, make):
    optimiser = make([x])
    for _ in range(2):
        x.grad = x.detach() * 300
        optimiser.step()
    return x


# Each gets x (2, 4), and the types in which to write whole and real numbers.
WITH_NUMBERS = [
    lambda x, i, r: x.transpose(i(1), i(0)),
    lambda x, i, r: x.transpose(np.array([1, 0], i)),
    lambda x, i, r: x[i(0)].transpose(i(0)),
    lambda x, i, r: x.reshape(i(8)).broadcast_to(np.array([2, 8], i)),
    lambda x, i, r: x.reshape(np.array([4, 2], i)).swapaxes(i(0), i(1)),
    lambda x, i, r: (
        x.sum(i(1), i(1) > 0) + x.mean((i(0), i(1))) + x.min(i(0), i(0) > 0)
    ),
    lambda x, i, r: ta.concatenate(ta.split(x, i(2), i(1)), i(0)),
    lambda x, i, r: ta.split(x, np.array([1, 3], i), i(1))[1],
    lambda x, i, r: ta.stack(ta.unstack(x, i(1)), i(0)),
    lambda x, i, r: ta.softmax(x, i(0)) + ta.log_softmax(x, i(1)),
    lambda x, i, r: r(0.5) * x ** i(2) + ta.maximum(x, r(3)),
    lambda x, i, r: nn.Dropout(r(0.5))(x),
    lambda x, i, r: nn.LayerNorm(i(4), r(0.25))(nn.Linear(i(4), i(4))(x)),
    lambda x, i, r: x * nn.Embedding(i(3), i(4), r(0.5))(i(2)),
    lambda x, i, r: nn.LSTM(i(4), i(100), i(2), r(0.5))(x[None])[0],
    lambda x, i, r: nn.MultiHeadAttention(i(4), i(2))(*[x[None]] * 3)[0],
    lambda x, i, r: nn.cross_entropy(x, [i(1), i(2)], i(2), r(2**-13)),
    lambda x, i, r: after_two_steps(x, lambda p: optim.SGD(p, r(0.5), r(0.25))),
    lambda x, i, r: after_two_steps(x, lambda p: optim.Adadelta(p, r(1), r(2**-13))),
    lambda x, i, r: after_two_steps(
        x, lambda p: optim.Adam(p, r(0.5), (r(0.5), r(1 - 2**-10)), r(2**-13))
    ),
]


@pytest.mark.parametrize("twins", [False, True])
@pytest.mark.parametrize("f", WITH_NUMBERS)
def test_numpys_numbers_do_what_pythons_do(f, twins):
    def results(i, r):
        ta.seed(i(1))
        x = Tensor(np.arange(8).reshape(2, 4), requires_grad=True)
        with ta.fused.enabled(twins):
            y = f(x, i, r)
        return y.dtype, y.numpy(), ta.grad((y * y).sum(), x)[0].numpy()

    for types in [(np.int64, np.float64), (np.uint8, np.float16)]:
        np.testing.assert_equal(results(*types), results(int, float))


@pytest.mark.parametrize("twins", [False, True])
@pytest.mark.parametrize(
    "make",
    [
        lambda: nn.Linear(2, 3),
        lambda: nn.LayerNorm(2),
        lambda: nn.RNNCell(2, 3),
        lambda: nn.GRUCell(2, 3),
        lambda: nn.LSTMCell(2, 3),
        lambda: nn.GRU(2, 3, num_layers=2).step,
        lambda: nn.LSTM(2, 3).step,
    ],
)
def test_one_example_without_a_batch_axis_is_a_batch_of_one(make, twins):
    layer, x = make(), Tensor([1.0, 2.5], requires_grad=True)
    with ta.fused.enabled(twins):
        alone, batch = leaves(layer(x)), leaves(layer(x[None]))
    for found, expected in zip(alone, batch, strict=True):
        assert (1, *found.shape) == expected.shape
        pairs = [(y, *ta.grad((y * y).sum(), x)) for y in (found, expected[0])]
        for a, b in zip(*pairs, strict=True):
            np.testing.assert_allclose(a.numpy(), b.numpy(), atol=1e-6)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: nn.GRU(2, 2)(x),
        lambda x: nn.Bidirectional(nn.RNN(2, 2), nn.RNN(2, 2))(x),
        lambda x: nn.MultiHeadAttention(2, 1)(x, x, x),
        lambda x: nn.AdditiveAttention(2, 2, 2)(x[0], x),
        lambda x: nn.AdditiveAttention(2, 2, 2)(x, x),
        lambda x: nn.LuongAttention(2, span="local-p")(x, x),
    ],
)
def test_a_sentence_without_a_batch_axis_is_refused(call):
    with pytest.raises(ValueError, match="Expected"):
        call(Tensor(np.ones((2, 2), "f")))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("steep", [ta.sqrt, ta.log, lambda x: x**0.5])
@pytest.mark.parametrize(
    "cut",
    [
        ta.relu,
        lambda x: ta.maximum(x, 0),
        lambda x: 0 - ta.minimum(0, -x),
        lambda x: ta.stack([x, Tensor([0, 0])]).max(0),
    ],
)
def test_a_branch_that_was_not_taken_gets_zero_of_an_infinite_gradient(
    cut, steep, dtype
):
    x = Tensor([-1, 4], requires_grad=True, dtype=dtype)
    with np.errstate(divide="ignore"):
        steep(cut(x)).sum().backward()
    assert x.grad.numpy().tolist() == [0, 0.25]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("zero", [0, -0.0, 1])
def test_the_twin_of_where_is_numpys(zero, dtype):
    a, keep = np.array([[np.nan, -np.inf, -2.5]], dtype).T, np.array([True, False])
    with ta.fused.enabled(), ta.no_grad():
        found = ta.where(keep, Tensor(a), zero).numpy()
    assert found.tobytes() == np.where(keep, a, zero).tobytes()


def test_record_many_refuses_one_tensor_for_a_list():
    x = Tensor([1.0], requires_grad=True)
    for values, inputs in [(x.data, [x]), ([x.data], x)]:
        with pytest.raises(TypeError, match="lists"):
            ta.record_many(values, inputs, lambda dys, ys: dys)


STAGED_MAC = """
import platform, sys, numpy.random
sys.platform, platform.machine = sys.argv[1], lambda: "arm64"
import tinyattn as ta

x = ta.Tensor([[1e30]])  # a true overflow stands in for the false alarm
x @ x, x * x
with ta.fused.enabled():
    ta.nn.layers.linear(x, x)
"""


@pytest.mark.parametrize(("system", "alarms"), [("darwin", 0), ("linux", 2)])
def test_only_on_apples_chips_are_only_matmuls_warnings_silenced(system, alarms):
    done = in_new_process([sys.executable, "-c", STAGED_MAC, system])
    assert done.returncode == 0, done.stderr.decode()
    assert done.stderr.count(b"encountered in matmul") == alarms
    assert done.stderr.count(b"encountered in multiply") == 1
