"""The everyday names at extremes, at ties and zeros, and on input that they refuse."""

import math

import numpy as np
import pytest

import tinyattn as ta
from support import optional
from tinyattn import Tensor
from tinyattn.mode import mode

INF, NAN = math.inf, math.nan


def value_and_gradient(f, values):
    x = Tensor(values, requires_grad=True, dtype=np.float32)
    y = f(x)
    return y.numpy(), ta.grad(y, [x], np.ones(y.shape))[0].numpy()


HUGE = [-1e30, -1e4, -50, -1e-20, 0, 1e-20, 19, 21, 1e4, 1e30]
# name: (ours, PyTorch's, the input)
HARD = {
    "softplus": (ta.softplus, lambda t, x: t.nn.functional.softplus(x), [-INF, *HUGE]),
    "log1p": (ta.log1p, lambda t, x: x.log1p(), [-0.999, -1e-20, 0, 1e-20, 1e30, INF]),
    "logaddexp": (
        lambda x: ta.logaddexp(x, 0),
        lambda t, x: t.logaddexp(x, t.zeros(())),
        [-INF, *HUGE],
    ),
    "logsumexp": (
        lambda x: ta.logsumexp(x, 1),
        lambda t, x: x.logsumexp(1),
        [[1e4, -1e4], [-1e4, -INF], [1e30, 0], [3, 3]],
    ),
    "clip": (lambda x: ta.clip(x, 0, 1), lambda t, x: x.clamp(0, 1), [-INF, 0, 1, INF]),
    "abs": (ta.abs, lambda t, x: x.abs(), [-2, 0, 2]),
    "sign": (ta.sign, lambda t, x: x.sign(), [-2, 0, INF]),
    "prod": (
        lambda x: x.prod(1),
        lambda t, x: x.prod(1),
        [[2, 0, 3], [0, 5, 0], [2, 3, 4]],
    ),
    "std": (lambda x: x.std(1, ddof=1), lambda t, x: x.std(1), [[2, 2], [1, 3]]),
    "var": (lambda x: x.var(ddof=1), lambda t, x: x.var(), [1e6, 1e6 + 1, 1e6 + 2]),
    "flatten": (lambda x: x.flatten(1), lambda t, x: x.flatten(1), np.ones((2, 3, 4))),
    "norm": (ta.linalg.norm, lambda t, x: x.norm(), [0, 0]),
    "norm of rows": (
        lambda x: ta.linalg.norm(x, 3, 1),
        lambda t, x: x.norm(3, 1),
        [[0, 0], [0, -2], [1, 2]],
    ),
}


@pytest.mark.parametrize("name", HARD)
def test_hard_inputs_give_pytorchs_values_and_gradients(name):
    torch = optional("torch")
    f, theirs, values = HARD[name]
    x = torch.tensor(values, dtype=torch.float32, requires_grad=True)
    y = theirs(torch, x)
    y.sum().backward()
    found = value_and_gradient(f, values)
    np.testing.assert_allclose(found[0], y.detach().numpy(), 1e-6, equal_nan=False)
    np.testing.assert_allclose(found[1], x.grad.numpy(), 1e-6, equal_nan=False)


@pytest.mark.parametrize(
    ("f", "values", "y", "dx"),
    [
        (ta.logsumexp, [-INF, -INF], -INF, [0, 0]),
        (ta.logsumexp, [INF, 1e4], INF, [0, 0]),
        (ta.logsumexp, [1e30, 1e30], 1e30, [0.5, 0.5]),
        (lambda x: ta.logaddexp(*x), [-INF, -INF], -INF, [0.5, 0.5]),
        (lambda x: ta.logaddexp(*x), [INF, -INF], INF, [1, 0]),
        (ta.linalg.norm, [3e30, 4e30], 5e30, [0.6, 0.8]),
        (ta.linalg.norm, [3e-30, 4e-30], 5e-30, [0.6, 0.8]),
        (ta.linalg.norm, [], 0, []),
        (Tensor.prod, [], 1, []),
        (ta.gelu, [-1e30, 1e30], [0, 1e30], [0, 1]),
        (lambda x: ta.gelu(x, "tanh"), [-1e30, 1e30], [0, 1e30], [0, 1]),
        (lambda x: ta.pad(x, 1, constant_values=-INF), [], [-INF, -INF], []),
        (ta.tril, [[1, NAN], [2, 3]], [[1, 0], [2, 3]], [[1, 0], [1, 1]]),
    ],
)
def test_extremes_give_the_values_worked_out(f, values, y, dx):
    found = value_and_gradient(f, values)
    np.testing.assert_allclose(found[0], y, 1e-6)
    np.testing.assert_allclose(found[1], dx, 1e-6)


@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 2e-5), (np.float64, 1e-12)])
def test_gelu_is_accurate_far_into_its_tail(dtype, error):
    x = np.linspace(-12, 12, 2001, dtype=dtype)
    expected = [v * math.erfc(-v / math.sqrt(2)) / 2 for v in x.tolist()]
    np.testing.assert_allclose(ta.gelu(Tensor(x)).numpy(), expected, error)


def test_float16_is_summed_in_float32():
    x = Tensor(np.tile([300, -300], 2500), dtype=np.float16)
    assert x.std().item() == 300 and x.std().dtype == np.float16
    assert ta.linalg.norm(x).item() == pytest.approx(300 * 5000**0.5, rel=1e-3)
    assert ta.cumsum(x > 0).tolist()[-1] == ta.cumsum(abs(x) / 600).tolist()[-1] == 2500


def test_only_a_single_integer_is_an_index():
    assert "abc"[Tensor([1, 5, 2]).argmax()] == "b"
    assert np.arange(5)[Tensor([1])].shape == (1,)
    for x in Tensor(1.0), Tensor([1]), Tensor(True):
        with pytest.raises(TypeError):
            range(x)


def test_a_copy_has_its_own_array():
    x = Tensor([1.0])
    assert not np.shares_memory(x.copy().data, x.data)


def test_a_shape_is_a_tuple_or_several_numbers():
    assert ta.zeros(2, 3).shape == ta.ones((2, 3)).shape == (2, 3)
    assert ta.ones(2, 3, 4, dtype=int).sum().item() == 24


def test_detect_nan_names_the_users_line_and_not_the_librarys():
    with ta.detect_nan(), pytest.raises(FloatingPointError, match="test_edges.py"):
        ta.log1p(Tensor([-2.0]))


def test_round_answers_are_exact():
    assert ta.log2(2.0 ** np.arange(60)).numpy().tolist() == list(range(60))
    assert ta.linalg.norm([[5, 12], [20, 21]], axis=1).numpy().tolist() == [13, 29]


def test_clip_keeps_a_nan_and_takes_both_names_of_its_bounds():
    assert ta.isnan(ta.clip([NAN, 0.0], [0, NAN])).numpy().all()
    assert ta.clip([-3, 0, 3], min=-1, max=2).numpy().tolist() == [-1, 0, 2]


def test_equals_keep_their_order_and_nan_is_the_largest():
    x = Tensor([1, 5, NAN, 5, 1] * 8)
    assert ta.argsort(x).numpy()[:3].tolist() == [0, 4, 5]
    assert ta.topk(x[:5], 4).indices.numpy().tolist() == [2, 1, 3, 0]
    assert ta.topk(np.array([0, 3], np.uint8), 1).values.item() == 3


@pytest.mark.parametrize("name", ["tril", "triu", "diag", "flip"])
def test_a_mask_stays_boolean(name):
    mask = np.ones((3, 3), bool)
    found = getattr(ta, name)(Tensor(mask)).numpy()
    np.testing.assert_array_equal(found, getattr(np, name)(mask), strict=True)


@pytest.mark.parametrize("name", ["rand", "randn"])
def test_random_tensors_follow_the_seed_and_the_distribution(name):
    make = getattr(ta, name)
    ta.seed(1)
    first, second = make(100, 100).numpy(), make(100, 100).numpy()
    ta.seed(1)
    assert (make((100, 100)).numpy() == first).all() and (first != second).any()
    assert first.dtype == np.float32 and make().shape == ()
    mean, std = {"rand": (0.5, 12**-0.5), "randn": (0, 1)}[name]
    assert (first.mean(), first.std()) == pytest.approx((mean, std), abs=0.03)


MAKERS = """zeros(2) ones(2) full(2,7) zeros_like([1,2]) ones_like([1,2]) arange(2)
    linspace(0,1,2) eye(1,2) rand(2) randn(2) one_hot(1)"""


@pytest.mark.parametrize("call", MAKERS.split())
def test_a_new_tensor_can_be_a_leaf(call):
    x = eval(f"ta.{call[:-1]}, requires_grad=True)")
    (3 * x).sum().backward()
    assert x.dtype == np.float32 and x.grad.numpy().ravel().tolist() == [3, 3]


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("bhtd,bhsd->bhts", [(2, 3, 4, 6), (2, 3, 5, 6)]),
        ("bhts,bshd->bthd", [(2, 3, 4, 5), (2, 5, 3, 6)]),
        ("btd,de,bse->bts", [(2, 4, 6), (6, 7), (2, 5, 7)]),
        ("ab,cd,bc->ad", [(9, 9)] * 3),
    ],
)
def test_einsum_multiplies_matrices_and_makes_nothing_larger(equation, shapes):
    xs, seen = [ta.randn(shape) for shape in shapes], []
    with mode.set(watcher=lambda op, _, ys: seen.append((op, ys[0].size))):
        y = ta.einsum(equation, *xs)
    assert [op for op, _ in seen].count("matmul") == len(xs) - 1
    assert max(size for _, size in seen) <= max(x.size for x in [*xs, y])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ('einsum("ij,jk", x)', "does not fit"),
        ('einsum("ij,jk", x, x)', "lengths of 'j' differ"),
        ('einsum("ii", x[:1])', "lengths of 'i' differ"),
        ('einsum("...,...", x, x.T)', "lengths of '...' differ"),
        ('einsum("i", x)', "does not fit"),
        ('einsum("ijk...", x)', "does not fit"),
        ('einsum("ij->ik", x)', "does not fit"),
        ('einsum("ij->ii", x)', "does not fit"),
        ('einsum("...j->j", x)', "does not fit"),
        ('einsum("i..j", x)', "does not fit"),
        ("einsum(x, [0, 1])", "needs an equation"),
        ('pad(x, 1, "mean")', "no mode 'mean'"),
        ('pad(x, 1, "edge", constant_values=1)', "no use for"),
        ("linalg.norm(x, 2)", "no ord=2 over 2 axes"),
        ("linalg.norm(x, 0.5, 1)", "no ord=0.5"),
        ("topk(x, 4)", "cannot take 4 of 3"),
        ("topk(x, -1)", "cannot take -1"),
        ("take_along_axis(x, [0], 1)", "with 2 axes"),
        ("take_along_axis(x, x, 1)", "integer indices"),
        ("one_hot([0, 3], 3)", "the id 3"),
        ("one_hot([-1])", "the id -1"),
        ("one_hot([0.0])", "integer ids"),
        ('gelu(x, "fast")', '"none" or "tanh"'),
        ("flip(x, 2)", "out of bounds"),
        ("dot(x, x)", "Cannot multiply"),
    ],
)
def test_what_is_not_covered_is_refused(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        eval(f"ta.{call}", {"ta": ta, "x": ta.ones((2, 3))})


def test_importing_everything_leaves_pythons_own_functions_alone():
    names = {}
    exec("from tinyattn import *", names)
    assert "zeros" in names and not names.keys() & {"sum", "abs"}
