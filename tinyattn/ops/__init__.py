"""The primitive ops. Each shows its forward and its gradient rule together."""

from . import update
from .arithmetic import add, divide, matmul, multiply, power
from .convert import astype, compare, constant, floats, operands, to
from .elementwise import absolute, cos, exp, log, relu, sigmoid, sin, sqrt, tanh
from .indexing import getitem, maximum, minimum, scatter, where
from .reductions import as_mask, log_softmax, max, mean, softmax, sum
from .shapes import (
    broadcast_to,
    concatenate,
    reshape,
    split,
    stack,
    swapaxes,
    transpose,
    unstack,
)
