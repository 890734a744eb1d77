"""jvp against finite differences; jacobian and hessian against PyTorch."""

import numpy as np
import pytest

import tinyattn as ta
from support import everyday, optional, primitives
from tinyattn import Tensor, nn, noise
from tinyattn.nest import leaves
from tinyattn.train.systems.catalog import MODELS
from tinyattn.train.trainer import checks

X, T = np.array([0.5, -1.0, 2.0]), np.array([1.0, 2.0, -3.0])


def close(found, expected, tolerance=1e-12):
    for a, b in zip(leaves(found), leaves(expected), strict=True):
        np.testing.assert_allclose(a.numpy(), b, tolerance, tolerance, strict=True)


def assert_jvp_is_the_slope(f, arrays):
    random, step = np.random.default_rng(0), 1e-6
    ts = [random.standard_normal(a.shape) for a in arrays]

    def at(h):
        moved = [Tensor(a + h * t) for a, t in zip(arrays, ts, strict=True)]
        return [y.numpy() for y in leaves(f(*moved))]

    out, tangent = ta.jvp(f, tuple(arrays), ts)
    close(out, at(0))
    ends = zip(at(step), at(-step), strict=True)
    close(tangent, [np.array((a - b) / (2 * step)) for a, b in ends], 1e-6)


def assert_hessian_is_the_slope_of_the_jacobian(f, arrays):
    def number(*xs):
        return sum(ta.sin(y).sum() for y in leaves(f(*xs)))

    assert_jvp_is_the_slope(lambda *xs: ta.jacobian(number, xs), arrays)


@pytest.mark.parametrize("name", primitives.OPS)
def test_every_op(name):
    arrays = list(np.random.default_rng(0).uniform(0.5, 1.5, (2, 3, 3)))
    for check in assert_jvp_is_the_slope, assert_hessian_is_the_slope_of_the_jacobian:
        check(lambda a, b: primitives.call(name, a, b), arrays)


@pytest.mark.parametrize("name", everyday.DIFFERENTIABLE)
def test_every_everyday_function(name):
    arrays, apply = everyday.drawn(name, 1)

    def f(*xs):
        return leaves(apply(everyday.ours(name), *xs))[0]

    assert_jvp_is_the_slope(f, arrays)
    assert_hessian_is_the_slope_of_the_jacobian(f, arrays)


@pytest.mark.parametrize(
    ("name", "settings"),
    [(name, s) for name, variants in checks.VARIANTS.items() for s in [{}, *variants]],
)
def test_every_model_along_its_parameters_with_twins_on(name, settings):
    model, random = checks.tiny(MODELS[name], settings), np.random.default_rng(0)
    parameters = [p for p in model.parameters() if p.requires_grad]
    starts = [p.data.astype(float) for p in parameters]
    ts = [random.standard_normal(p.shape) for p in parameters]

    def loss(*_):
        with noise.seeded(0):
            return leaves(checks.differentiable(model, checks.SOURCE, checks.TARGET))

    def move(h):
        for p, start, t in zip(parameters, starts, ts, strict=True):
            p.data = start + h * t

    ends = []
    for h in (1e-7, -1e-7, 0):
        move(h)
        ends.append(np.array([y.numpy() for y in loss()]))
    with ta.fused.enabled(), ta.no_grad():
        _, tangent = ta.jvp(loss, parameters, ts)
    close(ta.stack(tangent), (ends[0] - ends[1]) / 2e-7, 1e-6)
    assert all(p.grad is None for p in parameters)


def several(lib, a, b):
    return lib.softmax(a @ b, -1) * a.sum(), lib.relu(b) ** 3, lib.exp(a[0, 0])


def test_jacobian_and_hessian_equal_pytorchs():
    torch = optional("torch")
    random, theirs = np.random.default_rng(0), torch.autograd.functional
    xs = random.standard_normal((2, 3)), random.standard_normal((3, 4))

    def number(lib, a, b):
        return sum(lib.sin(y).sum() for y in several(lib, a, b))

    for name, f in ("jacobian", several), ("hessian", number):
        tensors = tuple(map(torch.tensor, xs))
        right = getattr(theirs, name)(lambda *x, f=f: f(torch, *x), tensors)
        found = getattr(ta, name)(lambda *x, f=f: f(ta, *x), xs)
        close(found, [y.numpy() for y in leaves(right)])
        assert not any(y.requires_grad for y in leaves(found))


def test_inputs_and_outputs_of_any_form():
    def f(state, ids):
        return {"y": state["h"][ids], "same": state["h"], "fixed": [Tensor(X), None]}

    _, tangent = ta.jvp(f, [{"h": X}, np.array([2, 2])], [{"h": T.tolist()}, None])
    close([tangent["y"], tangent["same"], tangent["fixed"][0]], [T[[2, 2]], T, 0 * X])
    assert ta.jvp(ta.square, 3, 1)[1].item() == 6
    assert ta.jacobian(ta.square, [1, 2]).numpy().tolist() == [[2, 0], [0, 4]]
    assert ta.hessian(lambda x: x.sum(), Tensor(X)).numpy().tolist() == [[0] * 3] * 3
    assert ta.jacobian(lambda x: x[:0], X).shape == (0, 3)
    assert ta.jvp(ta.exp, Tensor([1.0]), np.ones(1))[1].dtype == np.float32
    mask = np.array([True, False, True])
    assert ta.jvp(lambda x: ta.log_softmax(x, mask=mask), X, T)[1][1] == 0


def test_only_the_argument_counts_as_the_input():
    x = Tensor(X, requires_grad=True)
    close(ta.jvp(lambda a: a * x, x, T)[1], X * T)
    close(ta.jvp(lambda a, b: a * b, (x, x), (T, 2 * T))[1], 3 * X * T)
    layer = nn.Linear(3, 3)
    with ta.fused.enabled():  # what came before is neither visited nor in the way
        h = layer(Tensor([1.0, 2, 3]))
        close(ta.jvp(lambda a: a * h, h, [1, 1, 1])[1], h.numpy())


def test_results_can_be_nested_and_differentiated():
    def slope(f):
        return lambda x: ta.jvp(f, x, np.ones(3))[1]

    close(slope(slope(slope(ta.sin)))(X), -np.cos(X))
    close(slope(lambda x: x * slope(lambda y: x + y)(x))(X), np.ones(3))
    x, t = Tensor(X, requires_grad=True), Tensor(T, requires_grad=True)
    close(ta.grad(ta.jvp(ta.sin, x, t)[1].sum(), [x, t]), [-np.sin(X) * T, np.cos(X)])
    close(ta.grad(ta.hessian(lambda x: (x**3).sum(), x).sum(), [x]), np.full(3, 6.0))
    assert ta.gradcheck(lambda x, t: ta.jvp(ta.tanh, x, t), X, T)
    with ta.no_grad():
        found = [*ta.jvp(ta.sin, x, t), ta.hessian(lambda x: ta.sin(x).sum(), x)]
    close(found, [np.sin(X), np.cos(X) * T, np.diag(-np.sin(X))])
    assert not any(y.requires_grad for y in found)


def test_a_frozen_parameter_has_derivatives_and_stays_frozen():
    w = nn.Parameter(X, requires_grad=False)
    close(ta.hessian(lambda _: (w**3).sum(), w), np.diag(6 * X))
    assert not w.requires_grad
    np.testing.assert_array_equal(w.numpy(), X)


def mine(rule):
    def my_sin(x):
        saved = np.cos(x.data)
        return ta.record(np.sin(x.data), (x, lambda dy, y: rule(dy, x, saved)))

    return my_sin


RAW_DY = [
    lambda dy, x, saved: Tensor(dy.data * saved),
    lambda dy, x, saved: ta.cos(x) * dy.data,
    lambda dy, x, saved: (dy + dy.detach()) * ta.cos(x) / 2,
]
RAW_SLOPE = [
    lambda dy, x, saved: dy * saved,
    lambda dy, x, saved: dy * ta.cos(x.detach()),
    lambda dy, x, saved: dy * (ta.cos(x) + np.cos(x.data)) / 2,
]


@pytest.mark.parametrize("rule", RAW_DY + RAW_SLOPE)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_rule_on_raw_arrays_gives_the_right_answer_or_an_error(rule, dtype):
    f, x = mine(rule), X.astype(dtype)
    close(ta.jacobian(f, x), np.diag(np.cos(x)), 1e-6)
    refused = pytest.raises(RuntimeError, match=r"`my_sin`.*raw values")
    if rule in RAW_SLOPE:
        close(ta.jvp(f, x, T)[1], np.cos(x) * T.astype(dtype), 1e-6)
    else:
        with refused:
            ta.jvp(lambda x: ta.softmax(f(x)) + x, x, T)
    with refused:
        ta.hessian(lambda x: (f(x) ** 2).sum(), x)
    with refused:
        ta.jvp(lambda x: ta.jvp(f, x, T)[1], x, T)


def test_masks_and_noise_in_a_rule_are_not_taken_for_raw_slopes():
    def my_relu(x):
        return ta.record(x.data.clip(0), (x, lambda dy, y: dy * (x.data > 0)))

    x = np.array([-1, 0, 1e-4, 2])
    close(ta.hessian(lambda x: (my_relu(x) ** 2).sum(), x), np.diag([0.0, 0, 2, 2]))
    found = ta.hessian(lambda x: nn.Dropout(0.5)(x * x).sum(), np.ones(20))
    assert set(found.numpy().diagonal()) == {0, 4}


def test_mistakes_are_named():
    layer = nn.Linear(3, 1)

    def unrecorded(x):
        with layer.evaluating():
            return layer(x)

    with pytest.raises(ValueError, match=r"model\.eval"):
        ta.jacobian(unrecorded, X)
    with pytest.raises(ValueError, match="Expected a tangent"):
        ta.jvp(ta.sin, X, 1.0)
    with pytest.raises(ValueError, match="2 tangents"):
        ta.jvp(ta.maximum, (X, X), (T,))
    with pytest.raises(ValueError, match="one number"):
        ta.hessian(ta.sin, X)
    with pytest.raises(TypeError, match="must return tensors"):
        ta.jacobian(lambda x: x.sum().item(), X)
    with pytest.raises(ValueError, match="twice"):
        ta.jacobian(ta.maximum, (layer.bias, layer.bias))
