"""The primitive ops. Each shows its forward and its gradient rule together."""

from ..extras.float16 import in_float32
from .arithmetic import add, divide, matmul, multiply, power, subtract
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

# float16 is too coarse for these, so from outside this folder they get float32.
divide, sum, mean = in_float32(divide), in_float32(sum), in_float32(mean)
softmax, log_softmax = in_float32(softmax), in_float32(log_softmax)
