"""The trace tells what the engine does, and changes nothing."""

import numpy as np
import pytest

import tinyattn as ta
from tinyattn import Tensor, nn


def lines(trace):
    return [line.strip() for line in trace.splitlines()]


def test_a_shared_node_gathers_its_terms_before_its_own_rule_runs():
    x = Tensor(2.0, requires_grad=True)
    h = 3 * x
    trace = ta.trace_backward(h * h + h, x=x, h=h)
    assert lines(trace) == [
        "Forward",
        "x = 2",
        "h = multiply(x, 3) = 6",
        "t1 = multiply(h, h) = 36",
        "y = add(t1, h) = 42",
        "Backward, from dy = 1",
        "1. y = add(t1, h), with dy = 1",
        "dt1 += 1",
        "dh += 1",
        "2. t1 = multiply(h, h), with dt1 = 1",
        "dh += 6, which makes 7",
        "dh += 6, which makes 13",
        "3. h = multiply(x, 3), with dh = 13",
        "dx += 39",
        "Gradients",
        "dx = 39",
    ]
    assert repr(trace) == str(trace)  # so a notebook shows it in lines


def test_broadcasting_indexing_and_unused_outputs_are_told():
    a = Tensor([[1.0], [2.0]], requires_grad=True)
    told = lines(ta.trace_backward((a * [10, 20, 30]).sum(), a=a))
    assert "da += [[60], [60]], unbroadcast from (2, 3)" in told

    x = Tensor([5.0, 6.0, 7.0], requires_grad=True)
    assert "dx += [1, 0, 3]" in lines(ta.trace_backward(x[[2, 0, 2, 2]].sum(), x=x))

    told = lines(ta.trace_backward(ta.unstack(x)[1], x=x))
    assert "1. t1, y, t2 = unstack(x), with dt1 = 0, dy = 1, dt2 = 0" in told


def test_it_runs_the_ops_own_rule_even_a_wrong_one():
    def square(x):
        return ta.record(x.data**2, (x, lambda dy, y: dy * x))

    x = Tensor(3.0, requires_grad=True)
    told = lines(ta.trace_backward(square(x), x=x))
    assert "y = square(x) = 9" in told and "dx += 3" in told


def test_no_two_tensors_get_one_name():
    x, y = (Tensor(value, requires_grad=True) for value in (2.0, 5.0))
    h = x * y
    told = lines(ta.trace_backward(ta.relu(h) + 1, y=y, t1=h))
    assert told[3:6] == [
        "t1 = multiply(x1, y) = 10",
        "t2 = relu(t1) = 10",
        "t3 = add(t2, 1) = 11",
    ]


@pytest.mark.parametrize("twins", [False, True])
def test_a_layers_trace_is_brief_and_leaves_the_graph_as_it_was(twins):
    layer, x = nn.LSTM(20, 30), Tensor(np.ones((2, 3, 20), "f"), requires_grad=True)
    with ta.fused.enabled(twins):
        y, again = (layer(x)[0].sum() for _ in range(2))
    told = lines(ta.trace_backward(y, x=x))
    assert x.grad is None and max(map(len, told)) < 400
    y.backward()
    np.testing.assert_array_equal(x.grad.numpy(), ta.grad(again, [x])[0].numpy())
    assert any(line.startswith(f"dx = [{x.grad[0, 0, 0]:.4g},") for line in told)


def test_what_cannot_be_traced_says_why():
    x = Tensor([1.0, 2.0], requires_grad=True)
    with pytest.raises(ValueError, match=r"shape \(2,\): sum it"):
        ta.trace_backward(x * 2)
    with pytest.raises(ValueError, match="requires_grad=True"):
        ta.trace_backward(x.detach().sum())
    with pytest.raises(TypeError, match="w must be a Tensor, not int"):
        ta.trace_backward(x.sum(), w=3)
    (y := x.sum()).backward()
    with pytest.raises(RuntimeError, match="freed"):
        ta.trace_backward(y)
