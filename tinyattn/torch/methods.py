"""PyTorch's methods. `Tensor` looks here for any attribute that it does not have.

Every function is also a method, and a method whose name ends in `_` assigns its result.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .. import ops
from ..extras.creation import sizes
from ..extras.methods import Device
from ..extras.names import lacking
from ..extras.shapes import tile
from ..extras.updates import is_variable, take_place, update
from ..mode import mode
from ..nn.extras import init
from ..tensor import Tensor
from .creation import DTYPES, FACTORIES, like
from .functions import FUNCTIONS


def to(
    x: Tensor, device: Any = None, dtype: Any = None, non_blocking: Any = 0
) -> Tensor:
    """The first argument is a device, a dtype, or a tensor that has both."""
    if isinstance(device, Tensor):
        device, dtype = device.device, device.dtype
    elif not isinstance(device, str | None):
        device, dtype = None, device
    x = x if device is None else ops.to(x, Device(device))
    return x if dtype is None else x.astype(np.dtype(dtype))


def expand(x: Tensor, *shape: Any) -> Tensor:
    """A length of -1 stays as it is."""
    new = np.ravel(shape).tolist()
    old = (1,) * (len(new) - x.ndim) + x.shape
    pairs = zip(new, old, strict=True)
    return x.broadcast_to(tuple(m if n == -1 else n for n, m in pairs))


def requires_grad_(x: Tensor, requires_grad: bool = True) -> Tensor:
    if x.dtype.kind != "f" if requires_grad else x.node:
        raise ValueError("This needs a leaf of floats: use x.detach().float().")
    x.requires_grad = requires_grad
    return x


METHODS: dict[str, Callable[..., Any]] = FUNCTIONS | {
    **{name: partial(to, dtype=dtype) for name, dtype in DTYPES.items()},
    **{
        f"new_{name}": like(FACTORIES[name], same_shape=False)
        for name in ("empty", "zeros", "ones", "full", "tensor")
    },
    "cpu": partial(to, device="cpu"),
    "cuda": partial(to, device="cuda"),
    "type": lambda x, dtype: to(x, dtype=dtype),
    "type_as": lambda x, other: to(x, *ops.operands(other)),
    "requires_grad_": requires_grad_,
    "dim": lambda x: x.ndim,
    "nelement": FUNCTIONS["numel"],
    "contiguous": lambda x: x,
    "pin_memory": lambda x: x,
    "view": Tensor.reshape,
    "view_as": lambda x, other: x.reshape(other.shape),
    "reshape_as": lambda x, other: x.reshape(other.shape),
    "expand": expand,
    "expand_as": lambda x, other: x.broadcast_to(other.shape),
    "repeat": lambda x, *repeats: tile(x, sizes(repeats)),
    "where": lambda x, condition, other: FUNCTIONS["where"](condition, x, other),
}

# The new values for the methods with `_` that have no form without it.
FILLS: dict[str, Callable[..., Tensor]] = {
    "zero": FACTORIES["zeros_like"],
    "fill": FACTORIES["full_like"],
    "copy": lambda x, src: to(ops.operands(src)[0], x).broadcast_to(x.shape).copy(),
    "normal": lambda x, *args, **kwargs: init.normal_(Tensor(x), *args, **kwargs),
    "uniform": lambda x, *args, **kwargs: init.uniform_(Tensor(x), *args, **kwargs),
    "bernoulli": lambda x, p=0.5: FACTORIES["rand_like"](x) < p,
}

PROPERTIES: dict[str, Callable[[Tensor], Any]] = {
    "grad_fn": lambda x: x.node,
    "is_leaf": lambda x: x.node is None,
    "is_cuda": lambda x: x.device == "cuda",
}


def attribute(x: Tensor, name: str) -> Any:
    if name in METHODS:
        return partial(METHODS[name], x)
    if name in PROPERTIES:
        return PROPERTIES[name](x)
    if name.endswith("_") and (name[:-1] in METHODS or name[:-1] in FILLS):
        return partial(assign, x, name[:-1])
    if name in ("values", "indices"):
        raise AttributeError(
            f"A tensor has no {name}. x.max(1) gives only the values, as in NumPy. For "
            "the values and the indices, write x.max(dim=1)."
        )
    return lacking("A tensor")(name)


def assign(x: Tensor, name: str, *args: Any, **kwargs: Any) -> Tensor:
    f = FILLS.get(name) or METHODS[name]
    if name == "detach" or (name.endswith("squeeze") and not x.requires_grad):
        take_place(x, f(x, *args, **kwargs))  # the values stay the same
        return x
    is_part = x.data.base is not None or x.ndim == 0  # as `weight[0]` and `bias[0]` are
    is_own = is_variable(x) or x.is_updatable or not is_part
    if not is_own or (x.node and not mode.grad):
        raise RuntimeError(
            f"{name}_ cannot change this tensor: the one that it was made from would "
            "not change with it. Call it on a parameter, or on x = x.clone(). To "
            "change a part of a parameter, write `weight.data[0] = 0`."
        )
    return update(x, f, *args, **kwargs)
