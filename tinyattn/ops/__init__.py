"""The primitive ops. Each shows its forward and its gradient rule together."""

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

# For the library's own use. The public ones are those that `tinyattn` exports.
__all__ = [
    "absolute",
    "add",
    "as_mask",
    "astype",
    "broadcast_to",
    "compare",
    "concatenate",
    "constant",
    "cos",
    "divide",
    "exp",
    "floats",
    "getitem",
    "log",
    "log_softmax",
    "matmul",
    "max",
    "maximum",
    "mean",
    "minimum",
    "multiply",
    "operands",
    "power",
    "relu",
    "reshape",
    "scatter",
    "sigmoid",
    "sin",
    "softmax",
    "split",
    "sqrt",
    "stack",
    "sum",
    "swapaxes",
    "tanh",
    "to",
    "transpose",
    "unstack",
    "where",
]
