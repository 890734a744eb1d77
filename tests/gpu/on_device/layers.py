"""PyTorch's everyday layers, losses and optimisers give what they give with NumPy."""

import numpy as np
import pytest

import tinyattn as ta
from support.torch_layers import CASES, drawn
from tinyattn import Tensor, nn, optim


def assert_agree(results):
    for x, expected in zip(results("cuda"), results("cpu"), strict=True):
        assert (x.device, expected.device) == ("cuda", "cpu")
        np.testing.assert_allclose(x.numpy(), expected.numpy(), 1e-5, 1e-5, strict=True)


@pytest.mark.parametrize("name", CASES)
def test_values_gradients_and_state_equal_numpys(name):
    def results(device):
        layer, xs, _ = drawn(name, 1, np.float32, device)
        y = layer(*xs)
        inputs = [x for x in xs if isinstance(x, Tensor)] + layer.parameters()
        return [y, *ta.grad(y, inputs, np.ones(y.shape)), *layer._saved().values()]

    assert_agree(results)


@pytest.mark.parametrize("kind", [optim.AdamW, optim.RMSprop, optim.Adagrad])
def test_initialisers_and_optimisers_take_the_same_steps(kind):
    def results(device):
        ta.seed(0)
        w = nn.init.orthogonal_(nn.Linear(3, 3).to(device).weight)
        nn.init.normal_(w.data[0])
        optimizer = kind([w], weight_decay=0.1)
        for _ in range(2):
            w.grad = w.detach()
            optimizer.step()
        return [w]

    assert_agree(results)
