"""A tiny tensor and autograd engine, and the history of attention on top of it."""

from pathlib import Path
from typing import TYPE_CHECKING

from .tensor import Tensor  # first: everything else is built on it

# isort: split
from . import fused, nn, optim, tensor
from .autograd import grad, no_grad, record, record_many
from .backend import DeviceError
from .debug.gradcheck import gradcheck
from .debug.inside import replace, watch
from .debug.nan import detect_nan
from .debug.summary import summary
from .debug.tracing import trace_backward
from .extras import linalg, spellings
from .extras.creation import (
    arange,
    eye,
    full,
    linspace,
    one_hot,
    ones,
    ones_like,
    rand,
    randn,
    zeros,
    zeros_like,
)
from .extras.derivatives import hessian, jacobian, jvp
from .extras.elementwise import abs as abs
from .extras.elementwise import (
    allclose,
    clip,
    gelu,
    isnan,
    log1p,
    log2,
    logaddexp,
    sign,
    softplus,
    square,
)
from .extras.products import dot, einsum, outer
from .extras.reductions import cumsum, logsumexp, mean
from .extras.reductions import sum as sum
from .extras.shapes import (
    diag,
    expand_dims,
    flip,
    moveaxis,
    pad,
    repeat,
    roll,
    take_along_axis,
    tile,
    tril,
    triu,
)
from .extras.sorting import argsort, sort, topk
from .noise import seed
from .ops import (
    concatenate,
    cos,
    exp,
    log,
    log_softmax,
    maximum,
    minimum,
    relu,
    sigmoid,
    sin,
    softmax,
    split,
    sqrt,
    stack,
    tanh,
    unstack,
    where,
)

__version__ = "0.1.0"
# `abs` and `sum` are left out: `from tinyattn import *` would hide Python's own.
__all__ = [
    "DeviceError",
    "Tensor",
    "allclose",
    "arange",
    "argsort",
    "clip",
    "concatenate",
    "cos",
    "cumsum",
    "detect_nan",
    "diag",
    "dot",
    "einsum",
    "exp",
    "expand_dims",
    "eye",
    "flip",
    "full",
    "fused",
    "gelu",
    "grad",
    "gradcheck",
    "hessian",
    "isnan",
    "jacobian",
    "jvp",
    "linalg",
    "linspace",
    "log",
    "log1p",
    "log2",
    "log_softmax",
    "logaddexp",
    "logsumexp",
    "maximum",
    "mean",
    "minimum",
    "moveaxis",
    "nn",
    "no_grad",
    "one_hot",
    "ones",
    "ones_like",
    "optim",
    "outer",
    "pad",
    "rand",
    "randn",
    "record",
    "record_many",
    "relu",
    "repeat",
    "replace",
    "roll",
    "seed",
    "sigmoid",
    "sign",
    "sin",
    "softmax",
    "softplus",
    "sort",
    "split",
    "sqrt",
    "square",
    "stack",
    "summary",
    "take_along_axis",
    "tanh",
    "tile",
    "topk",
    "trace_backward",
    "tril",
    "triu",
    "unstack",
    "watch",
    "where",
    "zeros",
    "zeros_like",
]

# PyTorch's `tensor(...)`, `cat` and their like fail with an error that says our name.
tensor.__class__ = spellings.TensorModule
if not TYPE_CHECKING:  # a type checker would take this to mean that any name exists

    def __getattr__(name):
        raise spellings.missing("module 'tinyattn'", name)


# Installed, `models/` and `train/` lie inside this package. In a checkout they lie
# beside it, and this makes them `tinyattn.models` and `tinyattn.train` there too.
_root = Path(__file__).parent.parent
if (_root / "setup.cfg").exists() and (_root / "models" / "symbols.py").exists():
    __path__.append(str(_root))
