"""A tiny tensor and autograd engine, and the history of attention on top of it."""

import pathlib

from .tensor import Tensor  # first: everything else is built on it

# isort: split
from . import fused, nn, optim, torch
from .autograd import grad, no_grad, record, record_many
from .backend import DeviceError
from .debug.gradcheck import gradcheck  # which is built on gradcheck.py
from .debug.inside import replace, watch
from .debug.nan import detect_nan
from .debug.summary import summary
from .debug.tracing import trace_backward
from .extras import linalg, names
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
from .extras.elementwise import (
    abs,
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
from .extras.reductions import cumsum, logsumexp, mean, sum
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
from .ops import log_softmax, softmax
from .ops.elementwise import cos, exp, log, relu, sigmoid, sin, sqrt, tanh
from .ops.indexing import maximum, minimum, where
from .ops.shapes import concatenate, split, stack, unstack

__version__ = "0.1.0"
# `abs` and `sum` are left out: `from tinyattn import *` would hide Python's own.
__all__ = names.publish(__name__, "fused", "linalg", "nn", "optim", but=["abs", "sum"])

# Installed, `models/` and `train/` lie inside this package. In a checkout they lie
# beside it, and this makes them `tinyattn.models` and `tinyattn.train` there too.
_root = pathlib.Path(__file__).parent.parent
if (_root / "setup.cfg").exists() and (_root / "models" / "symbols.py").exists():
    __path__.append(str(_root))
