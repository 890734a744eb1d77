"""What a PyTorch user types fails with an error that says what to type instead."""

import copy
import inspect
import pickle
import re

import pytest

import tinyattn as ta
from support import optional
from tinyattn import Tensor, nn
from tinyattn.extras.spellings import SPELLINGS

TYPED = {
    "x.sum(dim=1)": "axis= for dim=",
    "x.mean(dim=1, keepdim=True)": "axis= for dim= and keepdims= for keepdim=",
    "x.argmax(1, keepdim=True)": "keepdims=",
    "x.var(unbiased=False)": "ddof=",
    "x.flatten(start_dim=1)": "start_axis=",
    "ta.softmax(x, dim=-1)": "axis=",
    "ta.linalg.norm(x, p=1)": "ord=",
    "ta.triu(x, diagonal=1)": "k=",
    "ta.sort(x, descending=True)": "ta.flip",
    "x.view(-1)": "x.reshape",
    "x.permute(2, 0, 1)": "x.transpose",
    "x.unsqueeze(0)": "ta.expand_dims",
    "x.masked_fill(x > 0, 0)": "ta.where(mask, value, x)",
    "x.masked_fill_(x > 0, 0)": "new tensor: ta.where(mask, value, x)",
    "x.contiguous()": "just x",
    "x.float()": "x.astype(np.float32)",
    "x.exp()": "ta.exp(x",
    "x.uniform_()": "No method works in place",
    "ta.cat([x, x])": "ta.concatenate",
    "ta.tensor([1])": "Tensor(data)",
    "ta.matmul(x, x)": "a @ b",
    "ta.argmax(x)": "x.argmax(",
    "ta.nn.MultiheadAttention(4, 2)": "capital H",
    "ta.gradcheck(lambda a, b: a * b, (x, x))": "gradcheck(f, *inputs)",
    "x[0] = 1": "ta.where(mask, value, x)",
    "x[0] += 1": "ta.where(mask, value, x)",
}


@pytest.mark.parametrize("code", TYPED)
def test_the_error_gives_our_spelling(code):
    errors = AttributeError, TypeError, ValueError
    with pytest.raises(errors, match=re.escape(TYPED[code])):
        exec(code, {"ta": ta, "x": ta.ones(2, 3, 4)})


def functions(owner):
    named = {name: getattr(owner, name) for name in dir(owner) if name[0] != "_"}
    return {name: x for name, x in named.items() if inspect.isfunction(x)}


def test_everything_that_takes_an_axis_explains_dim():
    for f in [*functions(ta).values(), *functions(Tensor).values(), ta.linalg.norm]:
        if "axis" in inspect.signature(f).parameters:
            with pytest.raises(TypeError, match="axis= for dim="):
                f(dim=0)


def test_a_name_in_the_wrong_place_is_explained():
    torch = optional("torch")
    as_method = {name for name in functions(ta) if hasattr(torch.Tensor, name)}
    as_function = {name for name in functions(Tensor) if hasattr(torch, name)}
    wrong = as_method - set(dir(Tensor)) | as_function - set(dir(ta))
    assert wrong - {"grad"} <= SPELLINGS.keys()


def test_every_advice_names_something_that_exists():
    for advice in SPELLINGS.values():
        for owner, name in re.findall(r"\b(ta|x)\.(\w+)", advice):
            assert hasattr(ta if owner == "ta" else Tensor(1), name), advice


def test_hasattr_copying_and_pickling_work():
    x = nn.Parameter([1.0, 2.0])
    assert not any([hasattr(x, "view"), hasattr(x, "nothing"), hasattr(ta, "cat")])
    for same in copy.copy(x), copy.deepcopy(x), pickle.loads(pickle.dumps(x)):
        assert type(same) is nn.Parameter and same.tolist() == [1, 2]
    assert pickle.loads(pickle.dumps([ta.softmax, Tensor.sum])) == [
        ta.softmax,
        Tensor.sum,
    ]


@pytest.mark.parametrize("axes", [(0, 1), (-2, -1), (1, 0)])
@pytest.mark.parametrize("shape", [(2, 3), (2, 3, 4)])
def test_a_transpose_of_two_axes_swaps_them(axes, shape):
    x = ta.randn(shape)
    assert x.transpose(*axes).tolist() == x.numpy().swapaxes(*axes).tolist()
