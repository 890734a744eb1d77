"""Tensors are values, keep their dtype, and say what is wrong."""

import numpy as np
import pytest

import tinyattn as ta
from tinyattn import Tensor


@pytest.mark.parametrize(
    ("tensor", "dtype"),
    [
        (Tensor(1.5), "float32"),
        (Tensor([1, 2.5]), "float32"),
        (Tensor([1, 2]), "int64"),
        (Tensor([1, 2], requires_grad=True), "float32"),
        (Tensor(np.arange(2), requires_grad=True), "float32"),
        (Tensor([True]), "bool"),
        (Tensor(np.ones(2)), "float64"),
        (Tensor(np.ones(2, "float16")), "float16"),
        (Tensor([1], dtype=float), "float64"),
    ],
)
def test_python_floats_become_float32_and_arrays_keep_their_dtype(tensor, dtype):
    assert tensor.dtype == dtype


MASK = np.array([True, False])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "f",
    [
        lambda x: x / np.sqrt(2),
        lambda x: np.sqrt(2) * x,
        lambda x: x * np.array(0.5),
        lambda x: x / MASK.sum(),
        lambda x: x / Tensor(MASK).sum(),
        lambda x: x - MASK,
        lambda x: x + np.arange(2),
        lambda x: x * [0.1, 0.2],
        lambda x: x ** np.float64(2),
        lambda x: x @ np.eye(2, dtype=int),
        lambda x: ta.where(MASK, x, np.float64(0)),
        lambda x: ta.maximum(0, x),
        lambda x: ta.concatenate([x, Tensor([1])]),
    ],
)
def test_scalars_integers_and_booleans_take_the_floating_dtype(f, dtype):
    x = Tensor([1, 2], requires_grad=True, dtype=dtype)
    y = f(x)
    y.sum().backward()
    assert y.dtype == x.grad.dtype == dtype


def test_a_python_number_meets_float64_at_full_precision():
    assert (Tensor(np.ones(())) * 0.1).item() == 0.1


def test_a_gradient_has_its_tensors_dtype_across_a_cast():
    x = Tensor([1.0, 2.0], requires_grad=True)
    y = x * np.array([3.0, 4.0])
    y.sum().backward()
    assert (y.dtype, x.grad.dtype) == ("float64", "float32")
    assert x.grad.numpy().tolist() == [3, 4]


def test_whole_numbers_become_float32_where_the_result_is_not_whole():
    n = Tensor([1, 2])
    assert {y.dtype.name for y in (n / 2, n * 0.5, ta.exp(n), n.mean())} == {"float32"}
    assert (n * 2 - n).dtype == "int64"


@pytest.mark.parametrize("bad", [None, "2", 1j, [None]])
def test_what_is_no_real_number_is_refused_and_never_cast(bad):
    with pytest.raises(TypeError, match="real numbers"):
        Tensor([1.0]) + bad


def test_nothing_writes_into_a_tensor():
    source = np.ones(2)
    x = alias = Tensor(source)
    source[0] = x.numpy()[0] = np.asarray(x)[0] = 9
    alias += 1
    assert x.numpy().tolist() == [1, 1]
    with pytest.raises(TypeError):
        x[0] = 9


def test_numpy_cannot_drop_a_gradient_in_silence():
    x = Tensor([1.0], requires_grad=True)
    for lose in (np.tanh, np.asarray, lambda x: Tensor([x, x])):
        with pytest.raises(TypeError):
            lose(x)


def test_numpy_finds_nonzero_elements_in_its_own_way():
    x = Tensor([[0, 1, 1], [1, 0, 0]])
    np.testing.assert_equal(np.nonzero(x), ([0, 0, 1], [1, 2, 0]))
    assert np.argwhere(x).tolist() == x.nonzero().tolist() == [[0, 1], [0, 2], [1, 0]]


def test_a_tensor_describes_and_converts_itself():
    x = Tensor([[2.5]], requires_grad=True)
    assert (x.shape, x.ndim, x.size, len(x), x.device) == ((1, 1), 2, 1, 1, "cpu")
    assert (x.item(), float(x), int(x), bool(x)) == (2.5, 2.5, 2, True)
    assert f"{x:.2f}" == "2.50"
    assert f"{x}" == "Tensor([[2.5]], requires_grad=True)"
    assert x.xp is np
    assert len({x, x, x.detach()}) == 2


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda x: x @ x[:, :1].T[:, :1], ValueError, r"\(2, 2, 2\) @"),
        (lambda x: ta.softmax(x, mask=np.ones((2, 2), bool)), ValueError, "every axis"),
        (lambda x: ta.softmax(x, mask=np.ones((2, 2, 2))), TypeError, "boolean"),
        (lambda x: ta.split(x, [2, 1]), ValueError, "must rise"),
        (lambda x: ta.stack([]), ValueError, "nothing to stack"),
        (lambda x: x.to("tpu"), ta.DeviceError, "'cpu' or 'cuda'"),
    ],
)
def test_a_mistake_is_named(mistake, error, words):
    with pytest.raises(error, match=words):
        mistake(Tensor(np.ones((2, 2, 2))))
