"""PyTorch's names, for a script that was written for PyTorch. You can skip this folder.

    import tinyattn.torch as torch

The tensors, ops and layers are tinyattn's own. Each name gives PyTorch's result, or
fails. docs/pytorch.md lists what differs.
"""

import contextlib
import math
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..autograd import grad as _grad
from ..debug.cuda import obstacle
from ..extras.linalg import norm as _norm
from ..extras.methods import Device as device
from ..extras.names import lacking
from ..mode import mode
from ..noise import seed as manual_seed
from . import functions, methods, nn, optim
from .creation import DTYPES, FACTORIES, Generator, TensorType
from .files import load, save

globals().update(DTYPES | FACTORIES | functions.FUNCTIONS)

Tensor = TensorType(None)
FloatTensor, DoubleTensor = TensorType("float32"), TensorType("float64")
LongTensor, IntTensor = TensorType("int64"), TensorType("int32")
BoolTensor, ByteTensor = TensorType("bool"), TensorType("uint8")
Size, dtype, finfo, iinfo = tuple, np.dtype, np.finfo, np.iinfo
inf, nan, pi = math.inf, math.nan, math.pi


def no_grad(function: Any = None) -> Any:
    """A block, or a decorator with or without its brackets."""
    block = mode.set(grad=False)
    return block(function) if function else block


def set_grad_enabled(enabled: Any) -> contextlib.ExitStack:
    """It acts at once. If it is used as a block, the old mode comes back afterwards."""
    block = contextlib.ExitStack()
    block.callback(setattr, mode, "grad", mode.grad)
    mode.grad = enabled
    return block


def _gradients(
    outputs: Any,
    inputs: Any,
    grad_outputs: Any = None,
    retain_graph: Any = None,
    create_graph: Any = False,
) -> tuple[Any, ...]:
    return tuple(_grad(outputs, inputs, grad_outputs, create_graph=create_graph))


inference_mode, is_tensor = no_grad, Tensor.__instancecheck__
autograd = SimpleNamespace(grad=_gradients)
linalg = SimpleNamespace(norm=functions.spelled(_norm))
cuda = SimpleNamespace(is_available=lambda: obstacle() is None)
# Random numbers come from the host, so a GPU has no seed of its own.
cuda.manual_seed = cuda.manual_seed_all = lambda seed: None
# These only tune PyTorch's speed and memory.
set_float32_matmul_precision = cuda.empty_cache = lambda precision=None: None
backends = SimpleNamespace(cudnn=SimpleNamespace())
backends.cuda = SimpleNamespace(matmul=SimpleNamespace())
backends.mps = SimpleNamespace(is_available=lambda: False)

__getattr__ = lacking(__name__)
