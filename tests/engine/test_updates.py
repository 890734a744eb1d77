"""`-=` updates a variable and no other tensor, and a copy never loses a gradient."""

import copy
import operator
import pickle

import numpy as np
import pytest

import tinyattn as ta
from tinyattn import Tensor, nn
from tinyattn.extras.methods import ARITHMETIC, COMPARISONS, LOGIC

A, B = np.array([[1, 2], [3, 4]], "f"), np.array([[2, 1], [1, 3]], "f")
NAMES = ["add", "sub", "mul", "truediv", "pow", "matmul"]
each_operator = pytest.mark.parametrize(
    ("in_place", "plain"),
    [(getattr(operator, f"i{name}"), getattr(operator, name)) for name in NAMES],
)
COPIES = [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]


def leaf(values):
    return Tensor(values, requires_grad=True)


def with_gradient(make):
    x = make(A)
    (x * B).sum().backward()
    return x


@each_operator
@pytest.mark.parametrize("make", [leaf, nn.Parameter, lambda a: nn.Parameter(a, False)])
def test_under_no_grad_a_variable_is_updated_and_stays_what_it_was(
    make, in_place, plain
):
    x = make(A)
    before, learns = x.detach(), x.requires_grad
    with ta.no_grad():
        assert in_place(x, B.astype(float)) is x
    np.testing.assert_allclose(x.numpy(), plain(A, B))
    assert (x.dtype, x.requires_grad, x.node) == ("float32", learns, None)
    assert (before.numpy() == A).all()


@each_operator
@pytest.mark.parametrize("make", [Tensor, leaf, lambda a: leaf(a) * 1])
def test_any_other_tensor_is_a_value_whose_aliases_do_not_change(make, in_place, plain):
    x = make(A)
    y = in_place(x, B)
    np.testing.assert_allclose(y.numpy(), plain(A, B))
    assert (x.numpy() == A).all() and y.requires_grad == x.requires_grad


def test_a_running_total_is_differentiated_and_may_be_kept_under_no_grad():
    x = with_gradient(leaf)
    total, first = x, (x * x).sum()
    total += x * x
    assert (ta.grad(total.sum(), x)[0].numpy() == 1 + 2 * A).all()
    with ta.no_grad():
        total = first
        total += 1
    assert (first.item(), total.item()) == (30, 31)


@pytest.mark.parametrize(
    "line",
    [
        "with ta.no_grad(): m.w -= 0.5 * m.w.grad",
        "with ta.no_grad(): m.ws[0] -= 0.5 * p.grad",
        "with ta.no_grad(): p.grad /= 2; p -= p.grad",
        "with ta.no_grad(): p.data -= 0.5 * p.grad + p - p",
        "p.data -= 0.5 * p.grad",
        "p.data -= 0.5 * p.grad.data",
        "p.data = p.data - 0.5 * p.grad",
        "p.grad *= 0.5; p.data -= p.grad",
        "p.grad.data *= 0.5; p.data -= p.grad",
    ],
)
def test_each_way_to_write_a_step_by_hand_takes_it(line):
    m = nn.Module()
    p = m.w = with_gradient(nn.Parameter)
    m.ws = [p]
    exec(line, {"ta": ta, "m": m, "p": p})
    assert m.w is m.ws[0] is p and type(p.data) is np.ndarray
    assert (p.numpy() == A - B / 2).all()


@pytest.mark.parametrize(
    "x", [nn.Parameter(A), with_gradient(nn.Parameter), with_gradient(leaf)]
)
def test_a_step_outside_no_grad_is_refused(x):
    with pytest.raises(RuntimeError, match="no_grad"):
        x -= 0.1 * B


@pytest.mark.parametrize(
    ("x", "other"), [(leaf([1.0]), A), (nn.Parameter([1], requires_grad=False), 0.5)]
)
def test_an_update_cannot_change_the_shape_or_drop_a_fraction(x, other):
    with ta.no_grad(), pytest.raises(ValueError, match="cannot be updated"):
        x += other


def test_backward_refuses_a_leaf_that_was_updated():
    x = leaf(A)
    y = (x * x).sum()
    with ta.no_grad():
        x *= 2
    with pytest.raises(RuntimeError, match="has changed"):
        y.backward()


def test_a_tensor_put_into_a_plain_tensors_data_is_named():
    x = with_gradient(leaf)
    x.data = x.data - x.grad
    with pytest.raises(TypeError, match="set `.data`"):
        x * 2


def test_two_gradients_never_share_an_array():
    a, b = leaf(A), leaf(B)
    (a + b).sum().backward()
    a.grad.data *= 2
    assert (a.grad.numpy() == 2).all() and (b.grad.numpy() == 1).all()


@pytest.mark.parametrize("name", ARITHMETIC + COMPARISONS + LOGIC)
def test_an_array_on_the_left_gives_a_tensor(name):
    a, b = (A > 1, B > 1) if "bitwise" in name else (A, B + np.eye(2, dtype="f"))
    ufunc = getattr(np, name)
    np.testing.assert_allclose(ufunc(a, Tensor(b)).numpy(), ufunc(a, b))


def test_an_array_cannot_swallow_a_gradient():
    total = np.zeros((2, 2))
    with pytest.raises(TypeError, match="lose"):
        total += leaf(A)


@pytest.mark.parametrize("duplicate", COPIES)
def test_a_copy_of_a_result_keeps_its_values_and_refuses_backward(duplicate):
    x = leaf([3.0])
    y = x * x
    other = duplicate(y)
    assert other.item() == 9
    with pytest.raises(RuntimeError, match="a copy"):
        (other + x).backward()
    y.backward()
    assert x.grad.item() == 6


@pytest.mark.parametrize("duplicate", COPIES[1:])
def test_a_copy_of_a_model_learns_alone_and_keeps_its_ties(duplicate):
    model = nn.Linear(2, 2, bias=False)
    model.tied, model.last = model.weight, model(Tensor(A))
    other = duplicate(model)
    other(Tensor(A)).sum().backward()
    assert other.parameters() == [other.tied] and other.tied is other.weight
    assert (other.weight.grad.numpy() == A.sum(0)).all() and model.weight.grad is None


@each_operator
@pytest.mark.parametrize("how", ["backward", "grad", "clipped"])
def test_a_gradient_changes_for_all_its_names(how, in_place, plain):
    x = with_gradient(leaf)
    if how == "clipped":
        x.grad = x.grad * 2
        ta.optim.clip_grad_norm(x, np.linalg.norm(B))
    g = ta.grad((x * B).sum(), x)[0] if how == "grad" else x.grad
    assert in_place(g, A) is g
    np.testing.assert_allclose(g.numpy(), plain(B, A), atol=1e-5)


def test_a_gradient_changes_also_while_ops_are_recorded():
    x = with_gradient(leaf)
    g = x.grad
    g += 2 * x
    assert (x.grad.numpy() == B + 2 * A).all()
