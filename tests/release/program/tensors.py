"""The names of `tinyattn` and of its Tensor."""

import math

import numpy as np
from checks import array, leaf, refuses, same, sigmoid, softmax

import tinyattn as ta
from tinyattn import Tensor, nn

a, b = array(2, 3), array(3)
x, y = Tensor(a), Tensor(b)


def slope(f, values):
    x = leaf(values)
    return ta.grad(f(x).sum(), [x])[0]


def making_tensors():
    copied = a.copy()
    kept = Tensor(copied, requires_grad=False, dtype=np.float64)
    copied[:] = 0
    same(kept, a)
    assert kept.dtype == np.float64 and Tensor([1.0]).dtype == np.float32
    same(ta.zeros(2, 3), np.zeros((2, 3)))
    assert ta.zeros((2, 3), int).dtype.kind == "i"
    assert ta.ones(2, requires_grad=True, device="cpu").requires_grad
    same(ta.ones(2), [1, 1])
    same(ta.full((2,), 7.0), [7, 7])
    same(ta.zeros_like(x), 0 * a)
    same(ta.ones_like(x, requires_grad=True), 0 * a + 1)
    same(ta.arange(1, 7, 2), [1, 3, 5])
    same(ta.linspace(0, 1, 4, endpoint=False), [0, 0.25, 0.5, 0.75])
    same(ta.eye(2, 3, k=1), [[0, 1, 0], [0, 0, 1]])
    hot = ta.one_hot(Tensor([2, 0]), num_classes=3)
    assert hot.tolist() == [[0, 0, 1], [1, 0, 0]] and hot.dtype == np.int64
    ta.seed(0)
    normal, uniform = ta.randn(100, 100).numpy(), ta.rand(10_000).numpy()
    same([normal.mean(), normal.std(), uniform.mean()], [0, 1, 0.5], 0.03)
    assert uniform.min() >= 0 and uniform.max() < 1
    ta.seed(0)
    same(ta.randn(100, 100), normal)


def element_by_element():
    p = abs(a) + 0.1
    for f, at, value, derivative in [
        (ta.exp, a, np.exp(a), np.exp(a)),
        (ta.log, p, np.log(p), 1 / p),
        (ta.sqrt, p, p**0.5, 0.5 / p**0.5),
        (ta.sin, a, np.sin(a), np.cos(a)),
        (ta.cos, a, np.cos(a), -np.sin(a)),
        (ta.tanh, a, np.tanh(a), 1 / np.cosh(a) ** 2),
        (ta.sigmoid, a, sigmoid(a), sigmoid(a) * sigmoid(-a)),
        (ta.relu, a, a * (a > 0), 1.0 * (a > 0)),
        (ta.abs, a, abs(a), np.sign(a)),
        (ta.square, a, a * a, 2 * a),
        (ta.log1p, p, np.log(1 + p), 1 / (1 + p)),
        (ta.log2, p, np.log2(p), 1 / (p * math.log(2))),
        (ta.softplus, a, np.log(1 + np.exp(a)), sigmoid(a)),
    ]:
        same(f(Tensor(at)), value)
        same(slope(f, at), derivative)
    same(ta.sign(x), np.sign(a))
    same(ta.logaddexp(x, y), np.logaddexp(a, b))
    assert ta.isnan(Tensor([1.0, np.nan])).tolist() == [False, True]
    same(ta.softplus(x, beta=2.0, threshold=20.0), np.log(1 + np.exp(2 * a)) / 2)
    same(ta.gelu(x), a * (1 + np.vectorize(math.erf)(a / 2**0.5)) / 2)
    inner = (2 / math.pi) ** 0.5 * (a + 0.044715 * a**3)
    same(ta.gelu(x, approximate="tanh"), a * (1 + np.tanh(inner)) / 2)
    same(ta.maximum(x, y), np.maximum(a, b))
    same(ta.minimum(x, 0), np.minimum(a, 0))
    same(ta.where(x > 0, x, y), np.where(a > 0, a, b))
    same(ta.clip(x, min=0), np.clip(a, 0, None))
    same(slope(lambda x: ta.clip(x, 0, 1), [-1.0, 0.0, 1.0, 2.0]), [0, 1, 1, 0])
    assert ta.allclose(x, x + 1e-3, rtol=0, atol=1e-2) is True
    assert ta.allclose(x, x + 1e-3) is False


def like_numpy():
    for name, *arguments in [
        ("expand_dims", 1),
        ("moveaxis", 0, 1),
        ("flip", 1),
        ("roll", 1, 1),
        ("repeat", 2, 0),
        ("tile", (2, 1)),
        ("tril", 1),
        ("triu", 1),
        ("diag", 1),
        ("take_along_axis", np.array([[2], [0]]), 1),
        ("pad", (1, 2)),
        *(("pad", 1, mode) for mode in ["edge", "reflect", "symmetric", "wrap"]),
        ("sum", 0),
        ("mean", 1),
        ("cumsum", 1),
        ("sort", 0),
        ("argsort", 1),
        ("dot", b),
        ("outer", b),
    ]:
        same(getattr(ta, name)(x, *arguments), getattr(np, name)(a, *arguments))
    same(ta.pad(y, 1, constant_values=7), [7, *b, 7])
    same(ta.concatenate([x, x], axis=1), np.hstack([a, a]))
    same(ta.stack([y, y], axis=1), np.stack([b, b], axis=1))
    same(ta.split(x, 3, axis=1)[2], a[:, 2:])
    same(ta.split(y, [1])[1], b[1:])
    same(ta.unstack(x, axis=1)[1], a[:, 1])
    same(ta.einsum("...j,kj,j->...k", x, x, y), (a * b) @ a.T)
    same(ta.einsum("ii", x @ x.T), (a * a).sum())
    same(ta.linalg.norm(x), (a * a).sum() ** 0.5)
    same(ta.linalg.norm(x, ord=1, axis=1, keepdims=True), abs(a).sum(1)[:, None])
    same(slope(ta.linalg.norm, [0.0, 0.0]), [0, 0])
    same(ta.logsumexp(x + 100, axis=1), 100 + np.log(np.exp(a).sum(1)))
    values, indices = ta.topk(Tensor([1.0, 5.0, 3.0]), 2)
    assert values.tolist() == [5, 3] and indices.tolist() == [1, 2]
    mask = np.array([[True, True, False]])
    same(ta.softmax(x, axis=-1, mask=mask), softmax(a, mask))
    same(ta.log_softmax(x, axis=0), np.log(softmax(a.T).T))
    assert ta.log_softmax(x, mask=mask).tolist()[0][2] == -np.inf


def members_of_a_tensor():
    assert (x.shape, x.ndim, x.size, len(x), x.device) == ((2, 3), 2, 6, 2, "cpu")
    assert x.xp is np and isinstance(x.data, np.ndarray)
    same((1 - x / 2 + abs(x) ** 1.5 * 2) @ y, (1 - a / 2 + abs(a) ** 1.5 * 2) @ b)
    same(~(x > 0) | (x < 1) & (x != 0), ~(a > 0) | (a < 1) & (a != 0))
    same(x[None, [1, 0], ::2], a[None, [1, 0], ::2])
    same(list(x)[1], a[1])
    assert Tensor(2.5).item() == 2.5 and "abc"[Tensor(1)] == "b"
    for name in ["sum", "mean", "max", "min", "prod", "argmax", "argmin", "var", "std"]:
        same(getattr(x, name)(), getattr(a, name)())
        options = {"axis": 1, "keepdims": True}
        same(getattr(x, name)(**options), getattr(a, name)(**options))
    same(x.max(1), a.max(1))
    same(x.var(0, ddof=1), a.var(0, ddof=1))
    same((x > 0).any(axis=0), (a > 0).any(axis=0))
    same((x > 0).all(axis=0), (a > 0).all(axis=0))
    same(x.cumsum(axis=0), a.cumsum(axis=0))
    same(x.clip(min=-0.1, max=0.2), a.clip(-0.1, 0.2))
    same(slope(lambda x: x.std(), [2.0, 2.0]), [0, 0])
    cube = array(2, 1, 3)
    z = Tensor(cube)
    same(z.flatten(start_axis=1), cube[:, 0])
    same(z.squeeze(), cube[:, 0])
    same(z.reshape(3, 2), cube.reshape(3, 2))
    same(z.transpose(2, 0, 1), cube.transpose(2, 0, 1))
    same(z.swapaxes(0, 1), cube.swapaxes(0, 1))
    same(z.broadcast_to((2, 4, 3)), np.broadcast_to(cube, (2, 4, 3)))
    same(z.mT, cube.swapaxes(1, 2))
    same(x.T, a.T)
    assert x.astype(np.float64).dtype == np.float64
    same(slope(lambda x: 2 * x.copy().astype(np.float64).to("cpu"), b), [2, 2, 2])
    refuses(ta.DeviceError, x.to, "abacus")


def gradients():
    w = leaf([1.0, 2.0])
    h = (3 * w).retain_grad()
    total = (h * h).sum()
    total.backward(retain_graph=True)
    assert w.grad.tolist() == [18, 36] and h.grad.tolist() == [6, 12]
    total.backward()
    assert w.grad.tolist() == [36, 72] and not w.detach().requires_grad
    w.grad = None
    (w * w).backward(Tensor([1.0, 0.5]))
    with ta.no_grad():
        assert not (w * 2).requires_grad
        for p in [w]:
            p -= 0.25 * p.grad
    assert w.tolist() == [0.5, 1.5]
    w.requires_grad = False
    assert not (w * 2).requires_grad

    w = leaf([1.0, 2.0])
    (first,) = ta.grad(w**3, [w], [1.0, 1.0], create_graph=True)
    assert ta.grad(first.sum(), [w])[0].tolist() == [6, 12] and w.grad is None
    value, tangent = ta.jvp(lambda w: w**3, w, [1.0, 0.0])
    assert value.tolist() == [1, 8] and tangent.tolist() == [3, 0]
    same(ta.jacobian(lambda y: x @ y, y), a)
    same(ta.hessian(lambda w: (w**3).sum(), w), [[6, 0], [0, 12]])


def own_ops():
    def cube(x, factor=3):
        return ta.record(x.data**3, (x, lambda dy, y: dy * factor * x * x))

    def both(x):
        values = [2 * x.data, -x.data]
        return ta.record_many(values, [x], lambda d, _: [2 * d[0] - d[1]], op="both")

    same(slope(cube, a), 3 * a * a)
    same(slope(lambda x: both(x)[0] + 5 * both(x)[1], b), [-3, -3, -3])
    options = {"step": 1e-6, "tolerance": 1e-6, "directions": 8, "seed": 0}
    assert ta.gradcheck(lambda x: both(cube(x)), leaf(a), **options)
    assert ta.gradcheck(cube, leaf(a), order=2)
    report = ta.gradcheck(lambda x: cube(x, 2), leaf(a))
    assert not report and "WRONG" in str(report) and "cube" in str(report)


def looking_inside():
    net = nn.Sequential(nn.Linear(3, 4), nn.Linear(4, 2, bias=False))
    table = str(ta.summary(net, x))
    assert "24 parameters" in table and "(2, 4)" in table
    with ta.watch(net, "0") as seen:
        net(x).sum().backward()
    [call] = seen["0"]
    same(call.inputs[0], a)
    same(call.output, net[0](x))
    same(call.gradient, np.ones((2, 2)) @ net[1].weight.numpy())
    with ta.replace(net, "0", lambda output: 2 * output):
        doubled = net(x)
    same(doubled, 2 * net(x))
    with ta.detect_nan(), np.errstate(invalid="ignore"):
        assert "log" in refuses(FloatingPointError, ta.log, leaf([-1.0]))
    w = leaf(2.0)
    assert "dw = 5" in ta.trace_backward(w * w + w, w=w)
    with ta.fused.enabled(on=True):
        same(ta.softmax(x), softmax(a))


making_tensors()
element_by_element()
like_numpy()
members_of_a_tensor()
gradients()
own_ops()
looking_inside()
