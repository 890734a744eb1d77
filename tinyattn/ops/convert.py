"""Dtypes and devices: how an op's operands are made to agree."""

from typing import Any

import numpy as np

from .. import backend
from ..autograd import record
from ..tensor import Operand, Tensor


def astype(x: Tensor, dtype: Any) -> Tensor:
    """The engine casts every gradient to its tensor's dtype, so the rule is dx = dy."""
    if x.dtype == dtype:
        return x
    if np.dtype(dtype).kind != "f":
        return Tensor.wrap(x.data.astype(dtype))  # whole numbers have no gradient
    return record(x.data.astype(dtype), (x, lambda dy, y: dy))


def to(x: Tensor, device: str) -> Tensor:
    if x.device == device:
        return x
    return record(backend.move(x.data, device), (x, lambda dy, y: dy.to(x.device)))


def constant(value: Operand, like: Tensor) -> Tensor:
    """A number, list or host array with the dtype and device of `like`."""
    return Tensor.wrap(backend.move(np.array(value, like.dtype), like.device))


def operands(*values: Operand) -> list[Tensor]:
    """The values as tensors on one device.

    Numbers, lists, integers and booleans take the dtype of the floating operand, so
    that float32 does not slip into float64, as it would in NumPy.
    """
    if len(values) in (1, 2) and isinstance(a := values[0], Tensor):  # the usual cases
        b, dtype = values[-1], a.data.dtype
        if type(b) in (int, float) and dtype.kind == "f":  # as in `x * 2`
            return [a, constant(b, a)]
        if isinstance(b, Tensor) and type(b.data) is type(a.data) and b.dtype == dtype:
            return list(values)
    device = common_device(values)
    dtypes = {v.dtype for v in values if is_float_array(v)}
    dtype = max(dtypes, key=lambda d: d.itemsize, default=None)
    tensors = [
        v if isinstance(v, Tensor) else Tensor(v, dtype=dtype).to(device)
        for v in values
    ]
    if dtype is None and any(x.dtype.kind == "f" for x in tensors):
        dtype = np.float32  # as in `integers * 0.5`
    return tensors if dtype is None else [astype(x, dtype) for x in tensors]


def floats(*values: Operand) -> list[Tensor]:
    """`operands` for an op whose result is a float: integers become float32."""
    tensors = operands(*values)
    return [x if x.dtype.kind == "f" else x.astype(np.float32) for x in tensors]


def is_float_array(value: Operand) -> bool:
    is_array = isinstance(value, Tensor) or getattr(value, "ndim", 0) > 0
    return bool(is_array and value.dtype.kind == "f")


def common_device(values: tuple[Operand, ...]) -> str:
    devices = {v.device for v in values if isinstance(v, Tensor)}
    if len(devices) > 1:
        raise backend.DeviceError(
            "One tensor is on cpu and another on cuda. Bring them together with "
            '.to("cuda") or .to("cpu").'
        )
    return devices.pop() if devices else "cpu"


def compare(name: str, *values: Operand) -> Tensor:
    """Apply NumPy's function of that name. Booleans and integers have no gradient."""
    xs = operands(*values)
    if name.startswith(("bitwise", "invert")) and xs[0].dtype.kind == "f":
        raise TypeError("& | ^ and ~ take booleans or integers. Write x != 0 first.")
    return Tensor.wrap(getattr(xs[0].xp, name)(*(x.data for x in xs)))
