"""A tiny tensor and autograd engine, and the history of attention on top of it."""

from pathlib import Path

from .tensor import Tensor  # first: everything else is built on it

# isort: split
from . import fused, nn, optim
from .autograd import grad, no_grad, record, record_many
from .backend import DeviceError
from .debug.gradcheck import gradcheck
from .debug.nan import detect_nan
from .debug.tracing import trace_backward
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
__all__ = [
    "DeviceError",
    "Tensor",
    "concatenate",
    "cos",
    "detect_nan",
    "exp",
    "fused",
    "grad",
    "gradcheck",
    "log",
    "log_softmax",
    "maximum",
    "minimum",
    "nn",
    "no_grad",
    "optim",
    "record",
    "record_many",
    "relu",
    "seed",
    "sigmoid",
    "sin",
    "softmax",
    "split",
    "sqrt",
    "stack",
    "tanh",
    "trace_backward",
    "unstack",
    "where",
]

# Installed, `models/` and `train/` lie inside this package. In a checkout they lie
# beside it, and this makes them `tinyattn.models` and `tinyattn.train` there too.
_root = Path(__file__).parent.parent
if (_root / "setup.cfg").exists() and (_root / "models" / "symbols.py").exists():
    __path__.append(str(_root))
