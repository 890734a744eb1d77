"""Every op and layer gives on the device what it gives with NumPy."""

import numpy as np
import pytest

import tinyattn as ta
from support import functions_of
from support.twins import attend_near, output_loss, scan
from tinyattn import Tensor, backend, fused, nn, noise, ops, optim
from tinyattn.nest import leaves
from tinyattn.nn import cells, gated, layers, scores
from tinyattn.nn.extras import norms
from tinyattn.train.trainer import machine

MASK = np.array([[1, 1, 0, 1], [0, 0, 0, 0], [1, 0, 1, 1]], bool)
IDS = np.array([2, 0, 2])
M, ROW, BATCH = (3, 4), (4,), (2, 3, 4)

# name: (function, the shape of each input)
OPS = {
    "add": (lambda a, b: a + b - 2, BATCH, ROW),
    "multiply": (lambda a, b: a * b * 0.5, M, (3, 1)),
    "subtract": (lambda a, b: a - b, BATCH, ROW),
    "divide": (lambda a, b: a / (2 + b * b), M, ROW),
    "power": (lambda a, b: [(1 + a * a) ** b, a**2, a**3], M, M),
    "matmul": (lambda a, b: [a @ b, b.T @ a.T], M, (4, 2)),
    "matmul of vectors": (lambda a, v: [a @ v, v @ a.T, v @ v], M, ROW),
    "matmul of batches": (lambda a, b: [a @ b.mT, a @ b[0].T], BATCH, BATCH),
    "matmul that broadcasts": (lambda a, b: a @ b.mT, (2, 1, 3, 4), BATCH),
    "exp": (ta.exp, M),
    "log": (lambda x: ta.log(1 + x * x), M),
    "sqrt": (lambda x: ta.sqrt(1 + x * x), M),
    "sin": (ta.sin, M),
    "cos": (ta.cos, M),
    "tanh": (ta.tanh, M),
    "sigmoid": (lambda x: [ta.sigmoid(x), ta.sigmoid(200 * x) / 200], M),
    "relu": (ta.relu, M),
    "absolute": (abs, M),
    "getitem": (lambda x: [x[1], x[::-1, 1:], x[..., None], x[0, 1]], M),
    "getitem by arrays": (lambda x: [x[IDS], x[:, [1, 1]], x[IDS, IDS]], M),
    "getitem by a mask": (lambda x: [x[MASK], x[x > 0], x[[]]], M),
    "getitem, mixed": (lambda x: [x[1, IDS], x[[0, 0, 1], :, IDS]], BATCH),
    "getitem by a mask and more": (lambda x: x[[1, 1], MASK[:, 1] | MASK[:, 2]], BATCH),
    "scatter": (lambda x: ops.scatter(x, (x.xp.asarray(IDS),), x), M),
    "where": (lambda a, b: [ta.where(MASK, a, b), ta.where(a > b, 1, a)], M, ROW),
    "maximum": (ta.maximum, M, ROW),
    "minimum": (lambda x: ta.minimum(x, 0.1), M),
    "compare": (lambda x: x * ((x > 0) & ~(x >= 1) | (x == -1) | (x < -1)), M),
    "sum": (lambda x: [x.sum(), x.sum(1), x.sum((0, -1), keepdims=True)], BATCH),
    "mean": (lambda x: [x.mean(), x.mean(0)], M),
    "max": (lambda x: [x.max(), x.min(1), x[np.arange(3), x.argmax(1)]], M),
    "softmax": (lambda x: [ta.softmax(x, 0), ta.softmax(x, mask=MASK)], M),
    "log_softmax": (lambda x: [ta.log_softmax(x), ta.log_softmax(x, mask=MASK)], M),
    "reshape": (lambda x: x.T.reshape(2, -1), M),
    "transpose": (lambda x: x.transpose(2, 0, -2), BATCH),
    "swapaxes": (lambda x: x.swapaxes(0, 2), BATCH),
    "broadcast_to": (lambda x: x.broadcast_to(BATCH), ROW),
    "concatenate": (lambda a, b: ta.concatenate([a, b, a], -1), M, (3, 1)),
    "stack": (lambda a, b: [ta.stack([a, b], 1), ta.stack([a, b] * 6, 1)], M, M),
    "split": (lambda x: ta.split(x, 2, 1)[:1] + ta.split(x, [1, 2]), M),
    "unstack": (lambda x: ta.unstack(x, 1), M),
    "astype": (lambda x: x.astype(np.float64) * x.astype(int), M),
    "to": (lambda x: (2 * x.to("cpu")).to(x.device), M),
    "constant": (lambda x: x * ops.constant([1, 2, 3, 4], x) + np.ones(4, int), M),
    "no axes": (lambda a, b: ta.tanh(a * b).sum(), (), ()),
    "cross_entropy": (lambda x: nn.cross_entropy(x, IDS, 0, label_smoothing=0.1), M),
}
WIDE = (3, 16)
GRU = (3, 12), M, (12, 4), (12,)
TWINS = {
    "linear": (layers.linear, BATCH, (5, 4), (5,)),
    "linear, tall": (lambda x, w: layers.linear(x, w) / 20, (300, 4), (5, 4)),
    "layer_norm": (lambda *xs: layers.layer_norm(*xs, 1e-5), BATCH, ROW, ROW),
    "lstm_step": (cells.lstm_step, WIDE, M, M, (16, 4), (16,)),
    "gru_step": (lambda *xs: cells.gru_step(*xs, reset_after=False), *GRU),
    "gru_step, reset after": (lambda *xs: cells.gru_step(*xs, reset_after=True), *GRU),
    "dot": (scores.dot, BATCH, (2, 5, 4)),
    "scaled_dot": (scores.scaled_dot, BATCH, (2, 5, 4)),
    "rms_norm": (lambda *xs: norms.rms_norm(*xs, 1e-5), BATCH, ROW),
    "rotate": (lambda x: nn.rotate(x, IDS), M),
    "swish": (gated.swish, M),
    "gelu": (ta.gelu, M),
    "gelu, by tanh": (gated.gelu_tanh, M),
    "cube": (lambda x: x**3, M),
    "softmax, masked": (lambda x: ta.softmax(x, 0, MASK), M),
    "surprisal": (lambda x: nn.cross_entropy(x, IDS, 0, label_smoothing=0.1), M),
    "getitem, twice": (lambda x: x[IDS % 3] * x[0], M),
    "additive": (scores.additive, BATCH, (2, 5, 4), ROW),
    "additive, one query": (scores.additive, (2, 1, 4), (2, 5, 4), ROW),
    "attend": (nn.attend, BATCH, (2, 4, 5)),
    "attend, masked": (lambda e, v: nn.attend(e, v, MASK[None]), BATCH, (2, 4, 5)),
    "output_loss": (lambda x, w: output_loss(x, w, IDS, 0.1), M, (5, 4)),
    "attend_near": (
        lambda *xs: attend_near(*xs, np.array([3, 2]), 1, "product"),
        *((2, 4), BATCH, BATCH, (2,)),
    ),
    "scan": (scan, BATCH, (8, 4), (8, 2), (8,), (2, 2), (2, 2)),
    "scan, a GRU": (scan, BATCH, (6, 4), (6, 2), (6,), (2, 2)),
    "dropout": (nn.Dropout(0.3), (5, 7)),
}
CASES = [(name, False) for name in OPS | TWINS] + [(name, True) for name in TWINS]


def case(name, device, dtype=np.float32):
    f, *shapes = (OPS | TWINS)[name]
    random = np.random.default_rng(0)
    arrays = [random.standard_normal(shape).astype(dtype) for shape in shapes]
    return f, [Tensor(backend.move(a, device), requires_grad=True) for a in arrays]


def outputs_and_gradients(f, inputs):
    with noise.seeded(0):
        outputs = leaves(f(*inputs))
    random = np.random.default_rng(1)
    gradients = [
        ta.grad(y, inputs, random.standard_normal(y.shape).astype(y.dtype))
        for y in outputs
    ]
    return outputs + leaves(gradients)


def assert_agree(on_device, on_host):
    for x, expected in zip(on_device, on_host, strict=True):
        assert (x.device, expected.device) == ("cuda", "cpu")
        np.testing.assert_allclose(x.numpy(), expected.numpy(), 1e-5, 1e-5, strict=True)


def test_the_cases_name_every_op_and_twin():
    helpers = {"as_mask", "floats", "operands", "enabled", "twin", "random_like"}
    helpers |= {"in_float32"}
    assert (functions_of(ops) | functions_of(fused)) - helpers - {"adam"} <= {
        *OPS,
        *TWINS,
    }


@pytest.mark.parametrize(("name", "twins"), CASES)
def test_values_and_gradients_equal_numpys(name, twins):
    with fused.enabled(twins):
        found = outputs_and_gradients(*case(name, "cuda"))
        expected = outputs_and_gradients(*case(name, "cpu"))
    assert_agree(found, expected)


@pytest.mark.parametrize(("name", "twins"), CASES)
def test_gradcheck_passes(name, twins):
    f, inputs = case(name, "cuda", np.float64)
    with fused.enabled(twins):
        report = ta.gradcheck(f, *inputs, directions=2)
    assert report, report


def test_gradcheck_names_a_wrong_rule():
    def square(x):
        return ta.record(x.data**2, (x, lambda dy, y: dy * x))

    report = ta.gradcheck(square, case("exp", "cuda")[1][0])
    assert not report and "`square`" in str(report)


def test_second_derivatives_equal_numpys():
    def curvature(x):
        return ta.grad(ta.softmax(ta.tanh(x))[IDS, IDS].sum(), [x], create_graph=True)

    found, expected = (
        outputs_and_gradients(curvature, case("exp", device)[1])
        for device in ("cuda", "cpu")
    )
    assert_agree(found, expected)


@pytest.mark.parametrize("size", [1, 6, 4099])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_dropout_draws_the_same_mask_as_on_the_cpu(size, dtype):
    def dropped(device):
        with noise.seeded(3):
            return nn.Dropout(0.4)(Tensor(np.ones(size, dtype)).to(device)).numpy()

    np.testing.assert_array_equal(dropped("cuda"), dropped("cpu"), strict=True)


@pytest.mark.parametrize("twins", [False, True])
@pytest.mark.parametrize("kind", [optim.SGD, optim.Muon, optim.Adam, optim.Adadelta])
def test_optimisers_take_the_same_steps(kind, twins):
    def trained(device):
        weights = case("multiply", device)[1] + case("no axes", device)[1]
        optimizer = kind(weights, lr=0.1)
        for _ in range(3):
            optimizer.zero_grad()
            sum(ta.sin(w).sum() for w in weights).backward()
            optim.clip_grad_norm(weights, 1.0)
            with fused.enabled(twins):
                optimizer.step()
            optimizer.load_state_dict(optimizer.state_dict())
        return weights

    assert_agree(trained("cuda"), trained("cpu"))


def test_a_step_by_hand_is_taken_on_the_device():
    w = Tensor(Tensor([1.0, 2.0]).to("cuda"), requires_grad=True)
    (w.data * w).sum().backward()
    with ta.no_grad():
        w -= 0.25 * w.grad
    w.data -= 0.25 * w.grad.data
    assert (w.device, w.numpy().tolist()) == ("cuda", [0.5, 1])


def test_mixing_devices_is_an_error_that_names_the_fix():
    with pytest.raises(ta.DeviceError, match=r'\.to\("cuda"\)'):
        Tensor([1.0]).to("cuda") + Tensor([1.0])


def test_detect_nan_names_the_op():
    with ta.detect_nan(), pytest.raises(FloatingPointError, match="`log`"):
        ta.log(Tensor([-1.0]).to("cuda"))


def test_a_tensor_prints_and_converts():
    x = Tensor([1.5]).to("cuda")
    assert repr(x) == "Tensor([1.5], device=cuda)"
    assert x.item() == float(x) == np.asarray(x)[0] == 1.5
    assert Tensor(x).device == Tensor(x.data).device == "cuda"


def test_running_out_of_memory_names_the_fix():
    cupy = backend.module_for("cuda")
    pool = cupy.get_default_memory_pool()
    pool.set_limit(2**26)
    try:
        with (
            pytest.raises(ta.DeviceError, match="--batch-tokens"),
            machine.explaining_memory(),
        ):
            cupy.empty(2**27, np.uint8)
    finally:
        pool.set_limit(0)


def test_derivatives_of_higher_order_stay_on_the_device():
    def results(device):
        x = Tensor([0.5, -1.0, 2.0]).to(device)
        assert ta.gradcheck(ta.tanh, x, order=2, directions=1)
        slope = ta.jvp(ta.softmax, x, [1, 2, 3])[1]
        return slope, ta.hessian(lambda x: ta.tanh(x).sum(), x)

    for found, expected in zip(results("cuda"), results("cpu"), strict=True):
        assert found.device == "cuda"
        np.testing.assert_allclose(found.numpy(), expected.numpy(), atol=1e-6)
