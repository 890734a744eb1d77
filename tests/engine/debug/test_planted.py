"""No wrong rule passes gradcheck, in any op, beside numbers of any size."""

import numpy as np
import pytest

import tinyattn as ta
from support.primitives import CALLS, OPS, call
from tinyattn import Tensor
from tinyattn.autograd import Node
from tinyattn.nest import leaves

pytestmark = pytest.mark.slow


def masked(y, fill):
    return ta.where([[True], [False]], y.reshape(1, -1), fill)


# Each takes the op's output y and an input x. Beside these, a right rule must pass.
MEASURABLE = {
    "masked with -1e9": lambda y, x: masked(y, -1e9),
    "masked with -1e30": lambda y, x: masked(y, -1e30),
    "masked with -inf": lambda y, x: masked(y, -np.inf),
    "a mask added": lambda y, x: y.reshape(1, -1) + np.array([[0], [-1e9], [-np.inf]]),
    "tiny and masked": lambda y, x: masked(1e-20 * y, -1e9),
    "beside a huge output": lambda y, x: (1e15 * x, y),
    "tiny beside another output": lambda y, x: (x, 1e-15 * y),
    "a million added": lambda y, x: y + 1e6,
}
SWAMPED = {
    "masked and summed": lambda y, x: masked(y, -1e9).sum(),
    "1e12 added": lambda y, x: y + 1e12,
    "1e30 added": lambda y, x: (x, y + 1e30),
    "tiny, and 1 added": lambda y, x: 1e-20 * y + 1,
}
MISTAKES = [lambda dx: 1.01 * dx, lambda dx: 0 * dx, lambda dx: -dx]


def report_for(name, around, seed):
    """The last column of x is -1e9, and only a mask keeps it out of the function."""
    x = np.random.default_rng(seed).uniform(0.5, 1.5, (2, 3, 4))
    x[..., 3] = -1e9

    def f(x):
        a, b = ta.unstack(x[..., :3])
        return [around(y, x) for y in leaves(call(name, a, b))]

    return ta.gradcheck(f, x, directions=1, seed=seed)


def plant(patch, name, mistake):
    """Spoil what the op's rule gives for its last input that needs a gradient."""
    backward = Node.backward

    def spoiled(node, dys, ys):
        dxs = list(backward(node, dys, ys))
        if node.op == name:
            i = max(i for i, x in enumerate(node.inputs) if x.requires_grad)
            dxs[i] = dys[0] if dxs[i] is None else Tensor(mistake(dxs[i].numpy()))
        return dxs

    patch.setattr(Node, "backward", spoiled)


def test_the_search_finds_the_ops():
    assert {"add", "matmul", "softmax", "unstack", *CALLS} <= set(OPS)


@pytest.mark.parametrize("name", OPS)
def test_a_wrong_rule_never_passes_and_a_right_one_is_never_called_wrong(name):
    for i, (title, around) in enumerate((MEASURABLE | SWAMPED).items()):
        seed = i + len(name)
        sound = report_for(name, around, seed)
        assert sound or (title in SWAMPED and "UNMEASURABLE" in str(sound)), title
        with pytest.MonkeyPatch.context() as patch:
            plant(patch, name, MISTAKES[seed % 3])
            (row,) = report_for(name, around, seed).rows
        assert row.verdict in ("WRONG", "UNMEASURABLE"), title
        if title in MEASURABLE and name != "astype":
            assert row.note == f"the rule of `{name}` is wrong", title
