"""Every op and Tensor method: values against NumPy, gradients against differences.

A case draws its shapes and settings, and returns our function, NumPy's, and the inputs.
"""

import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import tinyattn as ta
from support import everyday, functions_of
from tinyattn import Tensor, ops
from tinyattn.nest import leaves


def shapes(min_dims=0):
    return hnp.array_shapes(min_dims=min_dims, max_dims=3, max_side=3)


def random(draw):
    return np.random.default_rng(draw(st.integers(0, 999)))


def values(draw, *sizes, positive=False):
    rng = random(draw)
    xs = [rng.uniform(0.3, 2, size) for size in sizes]
    return [np.array(x if positive else x * rng.choice([-1, 1], x.shape)) for x in xs]


def an_axis(draw, ndim):
    return draw(st.integers(-ndim, ndim - 1))


def broadcastable(draw, count):
    found = hnp.mutually_broadcastable_shapes(num_shapes=count, max_dims=3, max_side=3)
    return draw(found).input_shapes


def unary(ours, theirs=None, positive=False, min_dims=0):
    def case(draw):
        size = draw(shapes(min_dims))
        return ours, theirs or ours, values(draw, size, positive=positive)

    return case


def binary(ours, theirs=None, positive=False):
    def case(draw):
        xs = values(draw, *broadcastable(draw, 2), positive=positive)
        return ours, theirs or ours, xs

    return case


def product(ours):
    def case(draw):
        found = hnp.mutually_broadcastable_shapes(
            signature=np.matmul.signature, max_dims=2, max_side=3
        )
        return ours, np.matmul, values(draw, *draw(found).input_shapes)

    return case


def with_settings(ours, theirs, choose, min_dims=1):
    """f(x, *settings), where `choose(draw, shape)` draws settings that fit."""

    def case(draw):
        size = draw(shapes(min_dims))
        chosen = choose(draw, size)
        xs = values(draw, size)
        return (lambda x: ours(x, *chosen)), (lambda x: theirs(x, *chosen)), xs

    return case


def reduction(ours, theirs):
    def choose(draw, size):
        n = len(size)
        several = hnp.valid_tuple_axes(n)
        axes = st.none() | st.integers(-n, n - 1) | several
        return draw(axes), draw(st.booleans())

    return with_settings(ours, lambda x, a, k: theirs(x, a, keepdims=k), choose)


def an_index(draw, size):
    rng = random(draw)
    rows = rng.integers(-size[0], size[0], (2, 3))
    columns = rng.integers(-size[-1], size[-1], 3)
    mixed = [rows, rows.tolist(), [], (None, rows), (..., columns)]
    mixed += [rng.random(size) < 0.5, rng.random(size[0]) < 0.5]
    if len(size) > 1:
        mixed += [(rows, ..., columns), (-1, ..., columns)]
        mixed += [(rows[:, :1], rng.integers(size[1], size=3))]
        mixed += [(rng.random(size[0]) < 0.7, ..., columns[:1])]
    basic = hnp.basic_indices(size, allow_newaxis=True)
    arrays = hnp.integer_array_indices(size, result_shape=shapes(1))
    return [draw(st.sampled_from(mixed) | basic | arrays)]


def a_new_shape(draw, size):
    return [draw(st.sampled_from([(-1,), size[::-1], (1, -1, size[0])]))]


def a_permutation(draw, size):
    axes = draw(st.permutations(range(len(size))))
    return [[axis - len(size) * draw(st.booleans()) for axis in axes]]


def two_axes(draw, size):
    return an_axis(draw, len(size)), an_axis(draw, len(size))


def a_wider_shape(draw, size):
    return [(*draw(shapes())[:1], *(2 if n == 1 else n for n in size))]


def some_cuts(draw, size):
    axis = an_axis(draw, len(size))
    cuts = st.lists(st.integers(0, size[axis] + 1), max_size=3).map(sorted)
    return draw(cuts | st.sampled_from([1, size[axis]])), axis


def an_axis_and_mask(draw, size):
    mask = random(draw).random([draw(st.sampled_from([1, n])) for n in size]) < 0.7
    return an_axis(draw, len(size)), draw(st.sampled_from([mask, None]))


def numpy_softmax(x, axis, mask):
    powers = np.exp(x) * (1 if mask is None else mask)
    total = powers.sum(axis, keepdims=True)
    return powers / np.where(total, total, 1)


def numpy_log_softmax(x, axis, mask):
    with np.errstate(divide="ignore"):
        return np.log(numpy_softmax(x, axis, mask))


def joining(ours, theirs, new_axes):
    def case(draw):
        size = draw(shapes(1))
        axis = an_axis(draw, len(size) + new_axes)
        sizes = [list(size) for _ in range(draw(st.integers(1, 3)))]
        if not new_axes:
            for each in sizes:
                each[axis] = draw(st.integers(0, 2))
        xs = values(draw, *sizes)
        return (lambda *xs: ours(xs, axis)), (lambda *xs: theirs(xs, axis)), xs

    return case


def where(draw):
    first, *rest = broadcastable(draw, 3)
    c, xs = random(draw).random(first) < 0.5, values(draw, *rest)
    return (lambda a, b: ops.where(c, a, b)), (lambda a, b: np.where(c, a, b)), xs


def scatter(draw):
    size = draw(shapes(1))
    indices = [(random(draw).integers(size[0], size=3),), (slice(None, None, -2),)]

    def ours(*xs):
        like = Tensor(np.ones(size, xs[0].dtype))
        return ops.scatter(like, indices[0], xs[0]) + ops.scatter(
            like, indices[1], xs[1]
        )

    def theirs(*xs):
        total = np.zeros(size)
        for index, x in zip(indices, xs, strict=True):
            np.add.at(total, index, x)
        return total

    return ours, theirs, values(draw, *(np.ones(size)[i].shape for i in indices))


def gate(test):
    """A comparison has no gradient, so it is checked as a gate on a product."""
    return binary(lambda a, b: a * b * test(a, b))


def same(x):
    return x


OPS = {
    "absolute": unary(ops.absolute, np.abs),
    "add": binary(ops.add, np.add),
    "as_mask": unary(lambda x: x * ops.as_mask(x > 0, x), lambda x: x * (x > 0)),
    "astype": unary(
        lambda x: ops.astype(x, x.dtype) * x.astype(int), lambda x: x * np.trunc(x)
    ),
    "broadcast_to": with_settings(ops.broadcast_to, np.broadcast_to, a_wider_shape, 0),
    "compare": binary(
        lambda a, b: a * b * ops.compare("less", a, b), lambda a, b: a * b * (a < b)
    ),
    "concatenate": joining(ops.concatenate, np.concatenate, 0),
    "constant": unary(lambda x: x * ops.constant([0.1], x), lambda x: x * [0.1]),
    "cos": unary(ops.cos, np.cos),
    "divide": binary(ops.divide, np.divide),
    "exp": unary(ops.exp, np.exp),
    "floats": binary(ops.floats, lambda a, b: [a, b]),
    "getitem": with_settings(ops.getitem, operator.getitem, an_index),
    "log": unary(ops.log, np.log, positive=True),
    "log_softmax": with_settings(ops.log_softmax, numpy_log_softmax, an_axis_and_mask),
    "matmul": product(ops.matmul),
    "max": reduction(ops.max, np.max),
    "maximum": binary(ops.maximum, np.maximum),
    "mean": reduction(ops.mean, np.mean),
    "minimum": binary(ops.minimum, np.minimum),
    "multiply": binary(ops.multiply, np.multiply),
    "operands": binary(ops.operands, lambda a, b: [a, b]),
    "power": binary(ops.power, np.power, positive=True),
    "relu": unary(ops.relu, lambda x: np.maximum(x, 0)),
    "reshape": with_settings(ops.reshape, np.reshape, a_new_shape),
    "scatter": scatter,
    "sigmoid": unary(ops.sigmoid, lambda x: 1 / (1 + np.exp(-x))),
    "sin": unary(ops.sin, np.sin),
    "softmax": with_settings(ops.softmax, numpy_softmax, an_axis_and_mask),
    "split": with_settings(ops.split, np.split, some_cuts),
    "sqrt": unary(ops.sqrt, np.sqrt, positive=True),
    "stack": joining(ops.stack, np.stack, 1),
    "subtract": binary(ops.subtract, np.subtract),
    "sum": reduction(ops.sum, np.sum),
    "swapaxes": with_settings(ops.swapaxes, np.swapaxes, two_axes),
    "tanh": unary(ops.tanh, np.tanh),
    "to": unary(lambda x: ops.to(x, "cpu"), same),
    "transpose": with_settings(ops.transpose, np.transpose, a_permutation),
    "unstack": with_settings(
        ops.unstack,
        lambda x, axis: list(np.moveaxis(x, axis, 0)),
        lambda draw, size: [an_axis(draw, len(size))],
    ),
    "where": where,
}

METHODS = {
    "__abs__": unary(abs),
    "__add__": binary(operator.add),
    "__and__": gate(lambda a, b: (a > 0) & (b > 0)),
    "__eq__": gate(lambda a, b: (a > 0) == (b > 0)),
    "__ge__": gate(lambda a, b: (a > 0) * 1 >= (b > 0)),
    "__getitem__": with_settings(operator.getitem, operator.getitem, an_index),
    "__gt__": gate(lambda a, b: (a > 0) * 1 > (b > 0)),
    "__invert__": gate(lambda a, b: ~(a > 0)),
    "__iter__": unary(list, min_dims=1),
    "__le__": gate(lambda a, b: (a > 0) * 1 <= (b > 0)),
    "__lt__": gate(lambda a, b: (a > 0) * 1 < (b > 0)),
    "__matmul__": product(operator.matmul),
    "__mul__": binary(operator.mul),
    "__ne__": gate(lambda a, b: (a > 0) != (b > 0)),
    "__neg__": unary(operator.neg),
    "__or__": gate(lambda a, b: (a > 0) | (b > 0)),
    "__pow__": unary(lambda x: x**3 + x**-2),
    "__radd__": unary(lambda x: np.array([[1]]) + x),
    "__rand__": gate(lambda a, b: np.array([True]) & (a > 0)),
    "__rmatmul__": unary(lambda x: np.array([[2], [3]]) @ x.reshape(1, -1)),
    "__rmul__": unary(lambda x: 0.1 * x),
    "__ror__": gate(lambda a, b: np.array([False]) | (a > 0)),
    "__rpow__": unary(lambda x: 2**x),
    "__rsub__": unary(lambda x: 3 - x),
    "__rtruediv__": unary(lambda x: 3 / x),
    "__sub__": binary(operator.sub),
    "__truediv__": binary(operator.truediv),
    "__xor__": gate(lambda a, b: (a > 0) ^ (b > 0)),
    "__rxor__": gate(lambda a, b: np.array([True]) ^ (a > 0)),
    "T": unary(lambda x: x.T),
    "argmax": unary(lambda x: x[x.argmax(0)], min_dims=1),
    "astype": unary(lambda x: x.astype(x.dtype) * x.astype(int)),
    "broadcast_to": with_settings(Tensor.broadcast_to, np.broadcast_to, a_wider_shape),
    "mT": unary(lambda x: x.mT, min_dims=2),
    "max": reduction(Tensor.max, np.max),
    "mean": reduction(Tensor.mean, np.mean),
    "min": reduction(Tensor.min, np.min),
    "reshape": with_settings(lambda x, s: x.reshape(*s), np.reshape, a_new_shape),
    "sum": reduction(Tensor.sum, np.sum),
    "swapaxes": with_settings(Tensor.swapaxes, np.swapaxes, two_axes),
    "to": unary(lambda x: x.to("cpu"), same),
    "transpose": with_settings(Tensor.transpose, np.transpose, a_permutation),
}

# These compute nothing to differentiate. test_tensor.py and test_autograd.py have them.
NOT_OPS = {"shape", "ndim", "size", "dtype", "device", "xp", "numpy", "item", "wrap"}
NOT_OPS |= {"detach", "backward", "retain_grad", "__init__", "__repr__", "__array__"}
NOT_OPS |= {"__array_function__"}  # NumPy's functions, which give arrays
NOT_OPS |= {"__float__", "__int__", "__bool__", "__format__", "__len__", "__hash__"}
# The tests in extras/ have these.
EXTRAS = {name[7:] for name in everyday.CASES if name.startswith("Tensor.")}
EXTRAS |= {"__getattr__", "__setitem__", "__index__", "tolist"}
EXTRAS |= {"__floordiv__", "__rfloordiv__", "__mod__", "__rmod__"}  # in pytorch/

CASES = OPS | {f"Tensor.{name}": case for name, case in METHODS.items()}


UPDATES = {f"__i{name}__" for name in ("add", "sub", "mul", "truediv", "pow", "matmul")}
UPDATES |= {"__iand__", "__ior__", "__ixor__", "grad", "updatable"}
UPDATES |= {"__array_ufunc__", "__getstate__"}  # all in test_updates.py


def test_every_public_op_and_method_has_a_case():
    members = (vars(Tensor) | vars(Tensor.__base__)).items()
    methods = {name for name, m in members if callable(m) or isinstance(m, property)}
    assert set(OPS) == functions_of(ops) - {"in_float32"}
    assert set(METHODS) == methods - NOT_OPS - UPDATES - EXTRAS - {"__annotate_func__"}


def gradients_of(f):
    """A function's gradients as a function. Each dy depends on the inputs too."""

    def gradients(*xs):
        finite = [ta.where(abs(y) < np.inf, y, 0) for y in leaves(f(*xs))]
        loss = sum(ta.sin(y + 1).sum() for y in finite)
        return ta.grad(loss, xs, create_graph=True)

    return gradients


def assert_right(case, draw, order=2):
    ours, theirs, xs = case(draw)
    got, expected = leaves(ours(*map(Tensor, xs))), leaves(theirs(*xs))
    for y, right in zip(got, expected, strict=True):
        np.testing.assert_allclose(y.numpy(), right, 1e-12, 1e-14, strict=True)

    singles = [Tensor(x, dtype=np.float32) for x in xs]
    assert all(y.dtype == np.float32 for y in leaves(ours(*singles)))

    assert ta.gradcheck(ours, *xs, directions=3)
    assert order == 1 or ta.gradcheck(gradients_of(ours), *xs, directions=2)


@pytest.mark.parametrize("name", CASES)
@settings(max_examples=10)
@given(data=st.data())
def test_values_match_numpy_and_two_orders_of_derivative_hold(name, data):
    """A method only calls ops, so one order shows that it keeps the graph."""
    assert_right(CASES[name], data.draw, order=2 if name in OPS else 1)


@pytest.mark.parametrize("name", ["getitem", "matmul"])
@settings(max_examples=100)
@given(data=st.data())
def test_the_ops_with_most_forms_hold_in_many_more(name, data):
    assert_right(CASES[name], data.draw)
