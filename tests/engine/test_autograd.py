"""The graph: hand-worked gradients, memory, threads, and ops of the user's own."""

import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tinyattn as ta
from tinyattn import Tensor, nn, noise, optim
from tinyattn.mode import mode


def leaf(data):
    return Tensor(data, requires_grad=True)


def listed(x):
    return x.numpy().tolist()


def shared_node(x):
    h = 3 * x
    return h * h + h


WORKED = {
    "shared node": (shared_node, [2], [39]),
    "broadcasting": (
        lambda a, b: a * b,
        [[[1], [2]], [10, 20, 30]],
        [[[60], [60]], [3, 3, 3]],
    ),
    "matrix @ vector": (
        lambda a, b: (a @ b) * [1, 10],
        [[[1, 2], [3, 4]], [5, 6]],
        [[[5, 6], [50, 60]], [31, 42]],
    ),
    "repeated index": (lambda x: x[[2, 0, 2, 2]], [[1, 2, 3]], [[1, 0, 3]]),
    "tie in max": (Tensor.max, [[4, 1, 4]], [[0.5, 0, 0.5]]),
    "tie in maximum": (ta.maximum, [1, 1], [0.5, 0.5]),
    "0 ** 0": (lambda x: x**0, [0], [0]),
    "0 ** 1": (lambda x: x**1, [0], [1]),
    "0 ** 2": (lambda x: x**2, [0], [0]),
    "0 ** y": (lambda y: 0**y, [2], [0]),
    "saturated sigmoid": (ta.sigmoid, [[200, -200]], [[0, 0]]),
    "ndarray - tensor": (lambda x: np.array([5, 7], "f") - x, [[1, 2]], [[-1, -1]]),
    "ndarray @ tensor": (lambda x: np.array([5, 7], "f") @ x, [[1, 2]], [[5, 7]]),
    "unused part": (lambda x: ta.split(x, 2)[1], [[1, 2]], [[0, 1]]),
    "detached factor": (lambda x: x * x.detach(), [3], [3]),
}


@pytest.mark.parametrize("name", WORKED)
def test_gradients_match_those_worked_by_hand(name):
    f, inputs, expected = WORKED[name]
    xs = [leaf(x) for x in inputs]
    f(*xs).sum().backward()
    assert [listed(x.grad) for x in xs] == expected


def test_nothing_overflows():
    assert listed(ta.sigmoid(Tensor([200.0, -200.0]))) == [1, 0]
    logits = leaf([500, -500])
    loss = nn.cross_entropy(logits, 1)
    loss.backward()
    assert (loss.item(), listed(logits.grad)) == (1000, [1, -1])


def test_a_second_backward_adds_if_the_graph_was_kept_and_is_refused_if_not():
    x = leaf(2)
    y = (3 * x) ** 2
    y.backward(retain_graph=True)
    y.backward()
    with pytest.raises(RuntimeError, match="retain_graph=True"):
        y.backward()
    with pytest.raises(RuntimeError, match="freed"):
        (y * x).backward()
    assert x.grad.item() == 72


@pytest.fixture
def no_cycle_collector():
    gc.disable()
    yield
    gc.enable()


@pytest.mark.usefixtures("no_cycle_collector")
def test_a_deep_graph_needs_no_recursion_to_walk_or_to_free():
    x = y = leaf(1)
    for _ in range(20_000):
        y = y + x
    y.backward(retain_graph=True)
    assert x.grad.item() == 20_001
    first = weakref.ref(x)
    del x, y
    assert first() is None


@pytest.mark.parametrize("twins", [False, True])
@pytest.mark.parametrize("ending", ["backward", "dropped"])
@pytest.mark.usefixtures("no_cycle_collector")
def test_activations_go_without_the_cycle_collector(ending, twins):
    lstm, attention = nn.LSTM(2, 2), nn.LuongAttention(2, "concat", "local-p")
    made = []

    def watch(op, xs, ys):
        made.extend(weakref.ref(y) for y in ys)

    def forward():
        with mode.set(watcher=watch), ta.fused.enabled(twins):
            memory, _ = lstm(Tensor(np.ones((2, 3, 2), "f")))
            return nn.cross_entropy(attention(memory.max(1), memory)[0], [0, 1])

    loss = forward()
    if ending == "backward":
        loss.backward()
    else:
        loss = None
    assert made
    assert all(ref() is None or ref() is loss for ref in made)


def test_writing_to_an_operand_or_index_afterwards_leaves_the_old_gradient():
    x, factor = leaf([1, 2]), np.array([3, 4], "f")
    index, mask = np.array([0, 0]), np.array([True, True])
    y = ta.where(mask, x[index] * factor, 0).sum()
    factor[:], index[:], mask[:] = 9, 1, False
    y.backward()
    assert listed(x.grad) == [7, 0]


@pytest.mark.parametrize("twins", [False, True])
@pytest.mark.parametrize("change", ["step", "load"])
def test_backward_refuses_a_parameter_that_has_changed(change, twins):
    layer, x = nn.Linear(2, 2), leaf([[1, 2]])
    with ta.fused.enabled(twins):
        layer(x.detach()).sum().backward()
        stale = layer(x).sum()
        if change == "step":
            optim.Adam(layer.parameters()).step()
        else:
            layer.load_state_dict(nn.Linear(2, 2).state_dict())
    with pytest.raises(RuntimeError, match="has changed"):
        stale.backward()
    assert x.grad is None


def test_grad_reaches_inner_tensors_and_touches_nothing():
    x, unused = leaf(2), leaf([1, 1])
    h = 3 * x
    y = h * h
    for _ in range(2):
        assert [listed(d) for d in ta.grad(y, [x, h, unused])] == [36, 12, [0, 0]]
    assert x.grad is None


def test_an_inner_tensor_keeps_its_gradient_only_on_request():
    kept = (3 * leaf(2)).retain_grad()
    other = kept * kept
    (other * 2).backward()
    assert (kept.grad.item(), other.grad) == (24, None)


def test_derivatives_of_any_order():
    x = leaf(2)
    y, found = x**4, []
    for _ in range(4):
        (y,) = ta.grad(y, [x], create_graph=True)
        found.append(y.item())
    assert found == [32, 48, 48, 24]


def test_a_gradient_is_a_constant_unless_a_graph_was_asked_for():
    x, dy = leaf([1, 2]), leaf([3, 4])
    assert not ta.grad(x + 1, [x], dy)[0].requires_grad
    (dx,) = ta.grad(x * x, [x], dy, create_graph=True)
    assert listed(ta.grad(dx.sum(), [dy])[0]) == [2, 4]


def test_a_result_that_cannot_be_differentiated_says_why():
    x = leaf([1, 2])
    with pytest.raises(ValueError, match="sum it"):
        (x * x).backward()
    with ta.no_grad():
        y = x.sum()
    with pytest.raises(ValueError, match="no_grad"):
        y.backward()


def test_a_second_derivative_goes_through_an_output_that_nobody_kept():
    def sin_and_cos(x):
        def rule(dys, ys):
            return [dys[0] * ys[1] - dys[1] * ys[0]]

        return ta.record_many([np.sin(x.data), np.cos(x.data)], [x], rule)

    x = leaf(1)
    y = sin_and_cos(x)[0]
    (dx,) = ta.grad(y + x * x, [x], create_graph=True)
    assert ta.grad(dx, [x])[0].item() == pytest.approx(2 - np.sin(1))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (lambda x: (x.data, lambda dy, y: dy.data), "`mine` gave ndarray"),
        (lambda x: (x.data, lambda dy, y: dy[:2]), r"`mine` gave shape \(2,\)"),
        (lambda x: (x * 2, lambda dy, y: dy), "`mine` must .* x.data"),
    ],
)
def test_a_malformed_op_is_named(body, words):
    def mine(x):
        value, rule = body(x)
        return ta.record(value, (x, rule))

    with pytest.raises((TypeError, ValueError), match=words):
        mine(leaf([1, 2, 3])).sum().backward()


def test_a_rule_for_many_inputs_must_return_a_list():
    x = leaf([1])
    (y,) = ta.record_many([x.data], [x], lambda dys, ys: dys[0], "mine")
    with pytest.raises(TypeError, match="`mine` must return a list"):
        y.backward()


def test_a_mode_is_put_back_after_an_error():
    with pytest.raises(KeyError), ta.no_grad():
        raise KeyError
    assert (leaf(1) * 2).requires_grad


def test_modes_belong_to_one_thread():
    def switches():
        return mode.grad, mode.fused, mode.watcher, mode.noise

    with ta.no_grad(), ta.fused.enabled(), ta.detect_nan(), noise.seeded(1):
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(switches).result() == (True, False, None, None)
        assert switches()[:2] == (False, True)


def test_threads_that_share_a_model_get_the_gradients_that_they_would_alone():
    gru = nn.GRU(2, 3, num_layers=2, dropout=0.5)
    x = Tensor(np.random.default_rng(0).normal(size=(2, 3, 2)), dtype="f")

    def shard(key, meet=lambda: None):
        # Threads that meet at every op are interleaved, backwards too.
        with noise.seeded(key), mode.set(watcher=lambda *_: meet()):
            return [listed(d) for d in ta.grad(gru(x)[0].sum(), gru.parameters())]

    barrier = threading.Barrier(2, timeout=30)
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(shard, [0, 1], [barrier.wait] * 2))
    assert together == [shard(0), shard(1)]
    assert together[0] != together[1]
