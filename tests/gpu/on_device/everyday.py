"""Every everyday name gives on the device what it gives with NumPy.

Each new shape of call builds new kernels, which is slow, so each name is called once.
"""

import numpy as np
import pytest

import tinyattn as ta
from support.everyday import CASES, DIFFERENTIABLE, RANDOM, drawn, ours, tensors
from tinyattn import Tensor


def outputs_and_gradients(name, seed, device):
    arrays, apply = drawn(name, seed)
    inputs = tensors(arrays, np.float32, device)
    f = ours(name)
    ys = apply(f, *inputs) if inputs else apply(lambda *a: f(*a, device=device))
    ys = list(ys) if isinstance(ys, tuple) else [ys]
    if name not in DIFFERENTIABLE:
        return ys
    dy = np.random.default_rng(0).standard_normal(ys[0].shape)
    return ys + ta.grad(ys[0], inputs, dy)


def a_seed_with_a_matrix(name):
    for seed in range(100):
        arrays = drawn(name, seed)[0]
        if not arrays or (arrays[0].ndim == 2 and arrays[0].size > 1):
            return seed
    return 0


def assert_agree(found, expected):
    for x, right in zip(found, expected, strict=True):
        if isinstance(right, Tensor):
            assert (x.device, right.device) == ("cuda", "cpu")
            x, right = x.numpy(), right.numpy()
        np.testing.assert_allclose(x, right, 1e-5, 1e-5, strict=True)


@pytest.mark.parametrize("name", CASES)
def test_values_and_gradients_equal_numpys(name):
    seed = a_seed_with_a_matrix(name)
    assert_agree(*(outputs_and_gradients(name, seed, d) for d in ("cuda", "cpu")))


@pytest.mark.parametrize(
    "f",
    [
        ta.gelu,
        ta.linalg.norm,
        lambda x: ta.linalg.norm(x, 3, 1),
        lambda x: ta.einsum("ii,ij,kj->k", x, x, x),
        lambda x: ta.pad(x, 1, constant_values=2),
        lambda x: ta.topk(x, 2, 0).values,
    ],
)
def test_the_longer_paths_equal_numpys_and_use_no_float64(f, emulated_events):
    def on(device):
        ta.seed(0)
        x = ta.randn(3, 3, requires_grad=True, device=device)
        y = f(x)
        y.sum().backward()
        return y, x.grad

    events = [] if emulated_events is None else emulated_events
    events.clear()
    assert_agree(on("cuda"), on("cpu"))
    assert not [event for event in events if event.float64]


@pytest.mark.parametrize("name", RANDOM)
def test_a_seed_gives_the_same_numbers_on_both_devices(name):
    def on(device):
        ta.seed(0)
        return [ours(name)(2, 3, device=device)]

    assert_agree(on("cuda"), on("cpu"))
