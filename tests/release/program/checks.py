"""What the scripts of this folder share.

Together they are a program that follows the manual of commit 088ecb4. It uses every
row of docs/api.md, and checks each result against NumPy, a formula or a value that
was worked out by hand. Run a script in an empty folder: it prints nothing important,
and fails with a traceback.
"""

import numpy as np

from tinyattn import Tensor

random = np.random.default_rng(0)


def array(*shape):
    return random.normal(size=shape).astype(np.float32)


def leaf(values):
    return Tensor(values, requires_grad=True)


def numbers(x):
    return x.numpy() if isinstance(x, Tensor) else np.asarray(x)


def same(found, expected, tolerance=1e-5):
    found, expected = numbers(found), numbers(expected)
    assert found.shape == expected.shape, (found.shape, expected.shape)
    np.testing.assert_allclose(
        found, expected, rtol=tolerance, atol=tolerance, equal_nan=False
    )


def refuses(error, f, *arguments, **keywords):
    try:
        f(*arguments, **keywords)
    except error as raised:
        return str(raised)
    raise AssertionError(f"{f} did not raise {error.__name__}.")


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x, mask=True):
    powers = np.exp(x - x.max(-1, keepdims=True)) * mask
    return powers / powers.sum(-1, keepdims=True)
