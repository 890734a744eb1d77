"""`detect_nan` names the op and the user's line."""

import numpy as np
import pytest

import tinyattn as ta
from tinyattn import Tensor, nn


def message(f):
    with pytest.raises(FloatingPointError) as caught, ta.detect_nan():
        f(Tensor([0.0, 1.0], requires_grad=True)).sum().backward()
    return str(caught.value)


def test_the_first_nan_forwards_is_named_with_its_line():
    def f(x):
        y = ta.log(x - 0.5)
        return ta.tanh(y)

    line = f"{__file__}, line {f.__code__.co_firstlineno + 1}: y = ta.log(x - 0.5)"
    assert message(f) == f"`log` gave NaN, at {line}"


def test_a_fault_backwards_is_named_with_the_line_of_its_forward():
    def f(x):
        y = ta.sqrt(x)
        return ta.tanh(y)

    line = f"{__file__}, line {f.__code__.co_firstlineno + 1}: y = ta.sqrt(x)"
    assert message(f) == f"The gradient of `sqrt` gave infinity, at {line}"


@pytest.mark.parametrize(
    ("f", "start"),
    [
        (lambda x: ta.exp(x * 100), "`exp` gave infinity"),
        (lambda x: 0 * ta.sqrt(x), "The gradient of `sqrt` gave NaN"),
        (lambda x: x * Tensor(np.nan), "`multiply` was handed NaN"),
    ],
)
def test_each_kind_of_fault_is_told_apart(f, start):
    assert message(f).startswith(start)


@pytest.mark.parametrize(
    ("twins", "op"), [(False, "divide"), (True, "fused.layer_norm")]
)
def test_inside_a_layer_the_line_is_still_the_users(twins, op):
    def f(x):
        return nn.LayerNorm(2, eps=0)(x * 0)

    with ta.fused.enabled(twins):
        said = message(f)
    assert said.startswith(f"`{op}` gave NaN")
    assert said.endswith("return nn.LayerNorm(2, eps=0)(x * 0)")


def test_masks_raise_no_alarm_and_gradients_are_unchanged():
    x = Tensor([[1.0, 2.0], [3.0, 4.0]], requires_grad=True)
    mask = np.array([[True, True], [False, False]])

    def gradient():
        y = ta.softmax(x, mask=mask)[0, 1] + ta.log_softmax(x, mask=mask)[0, 0]
        return ta.grad(y, [x])[0].numpy().tolist()

    with ta.detect_nan():
        watched = gradient()
    assert watched == gradient()
