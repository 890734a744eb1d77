"""The base of `Tensor`: comparisons, conversions, and functions as methods.

The functions that these methods call are built on `Tensor`, so they do not exist yet
when this file is read. That is why each is looked up in `ta` at the time of the call.
A method that is not found here is one of PyTorch's, from torch/methods.py.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Self

import numpy as np

import tinyattn as ta

from ..mode import mode
from .updates import in_place

# NumPy's names for the operators that it may be asked for, as in `array + tensor`.
ARITHMETIC = "add", "subtract", "multiply", "divide", "power", "matmul"
COMPARISONS = "less", "less_equal", "greater", "greater_equal", "equal", "not_equal"
LOGIC = "bitwise_and", "bitwise_or", "bitwise_xor"

PYTORCHS_KEYWORDS = {"dim", "keepdim", "dtype", "unbiased", "correction"}
PYTORCHS_KEYWORDS |= {"start_dim", "end_dim", "dim0", "dim1"}


def comparison(name: str) -> Callable[..., ta.Tensor]:
    return lambda *operands: ta.ops.compare(name, *operands)


def or_pytorchs(method: Callable[..., ta.Tensor]) -> Callable[..., ta.Tensor]:
    """Both libraries have this method. A keyword such as `dim=` chooses PyTorch's."""

    @functools.wraps(method)
    def either(*args: Any, **kwargs: Any) -> ta.Tensor:
        if kwargs and not PYTORCHS_KEYWORDS.isdisjoint(kwargs):
            return getattr(ta.torch, method.__name__)(*args, **kwargs)
        return method(*args, **kwargs)

    return either


class Size(int):
    """NumPy's `x.size`, which can also be called as PyTorch's `x.size(dim)`."""

    lengths: tuple[int, ...]

    def __call__(self, dim: int | None = None) -> Any:
        return self.lengths if dim is None else self.lengths[dim]

    def __array_ufunc__(self, f: np.ufunc, how: str, *xs: Any, **out: Any) -> Any:
        """As a plain int, it does not turn a float32 array into float64."""
        return getattr(f, how)(*(int(x) if x is self else x for x in xs), **out)


class Device(str):
    """A device's name, which also has PyTorch's `.type`. "cuda:0" is the one GPU."""

    type = property(str)

    def __new__(cls, name: str) -> Device:
        return super().__new__(cls, name.removesuffix(":0"))


DEVICES = {name: Device(name) for name in ("cpu", "cuda")}


class TensorBase:
    retains_grad: bool = False
    is_parameter: bool = False
    is_updatable: bool = False
    _grad: ta.Tensor | None = None

    @property
    def grad(self) -> ta.Tensor | None:
        return self._grad

    @grad.setter
    def grad(self, dx: ta.Tensor | None) -> None:
        self._grad = dx.updatable() if isinstance(dx, TensorBase) else dx

    def updatable(self) -> Self:
        """Mark a gradient or an optimiser's state, so that `*=` changes it."""
        self.is_updatable = True
        return self

    # These give constants. On integers, logic works bit by bit.
    __lt__, __le__ = comparison("less"), comparison("less_equal")
    __gt__, __ge__ = comparison("greater"), comparison("greater_equal")
    __eq__: Any = comparison("equal")
    __ne__: Any = comparison("not_equal")
    __and__ = __rand__ = comparison("bitwise_and")
    __or__ = __ror__ = comparison("bitwise_or")
    __xor__ = __rxor__ = comparison("bitwise_xor")
    __invert__ = comparison("invert")
    __hash__ = object.__hash__  # by identity, so that a tensor can key a dict

    __floordiv__ = comparison("floor_divide")

    def __rfloordiv__(self, other: Any) -> ta.Tensor:
        return ta.ops.compare("floor_divide", other, self)

    def __mod__(self, other: Any) -> ta.Tensor:
        return ta.torch.functions.remainder(self, other)

    def __rmod__(self, other: Any) -> ta.Tensor:
        return ta.torch.functions.remainder(other, self)

    # `x += other` makes a new tensor, unless x is a variable or is updatable.
    __iadd__, __isub__ = in_place(operator.add), in_place(operator.sub)
    __imul__, __itruediv__ = in_place(operator.mul), in_place(operator.truediv)
    __ipow__, __imatmul__ = in_place(operator.pow), in_place(operator.matmul)
    __iand__, __ior__ = in_place(operator.and_), in_place(operator.or_)
    __ixor__ = in_place(operator.xor)

    def __setitem__(self, index: Any, value: Any) -> None:
        raise TypeError(
            "A tensor does not support item assignment. For x[mask] = value, write "
            "x = x.masked_fill(mask, value). To fill it row by row, stack the rows."
        )

    def retain_grad(self) -> Self:
        """Have `backward` fill in `.grad` here too, although this is not a leaf."""
        self.retains_grad = True
        return self

    # Conversions

    def __repr__(self: Any) -> str:
        notes = "" if self.dtype == np.float32 else f", dtype={self.dtype}"
        notes += "" if self.device == "cpu" else f", device={self.device}"
        notes += ", requires_grad=True" if self.requires_grad else ""
        name = f"{type(self).__name__}("
        values = np.array2string(self.numpy(), separator=", ", prefix=name)
        return f"{name}{values}{notes})"

    def __array__(self: Any, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if self.requires_grad:
            raise would_lose_gradient("NumPy")
        return np.asarray(self.numpy(), dtype)

    def __array_function__(self, f: Any, types: Any, args: Any, kwargs: Any) -> Any:
        """`np.nonzero` would call PyTorch's method, whose result has another form."""
        return (
            f(np.asarray(self)) if f is np.nonzero else f.__wrapped__(*args, **kwargs)
        )

    def __array_ufunc__(self: Any, f: np.ufunc, how: str, *xs: Any, **out: Any) -> Any:
        """NumPy sends `array * tensor` here, and `p.data -= tensor` with `out` set."""
        name = f.__name__
        is_operator = how == "__call__" and name in ARITHMETIC + COMPARISONS + LOGIC
        if is_operator and xs[-1] is self and not isinstance(xs[0], TensorBase):
            if not out and name in ARITHMETIC:
                return getattr(ta.ops, name)(*xs)
            if not out:
                return ta.ops.compare(name, *xs)
            if not (self.requires_grad and mode.grad):
                return f(xs[0], self.data, **out)
        raise would_lose_gradient(f"NumPy's `{name}`")

    def __getstate__(self: Any) -> dict[str, Any]:
        """A copy of a result has its values but not its graph, and refuses backward."""
        node = self.node and ta.autograd.Node("copy", (), [], None)
        return vars(self) | {"node": node}

    def tolist(self: Any) -> Any:
        return self.data.tolist()

    def __iter__(self: Any) -> Iterator[ta.Tensor]:
        return iter(ta.ops.unstack(self))

    def __index__(self: Any) -> int:
        return operator.index(self.numpy())

    def __float__(self: Any) -> float:
        return float(self.item())

    def __int__(self: Any) -> int:
        return int(self.item())

    def __format__(self: Any, spec: str) -> str:
        return format(self.item(), spec) if spec else str(self)

    def __bool__(self: Any) -> bool:
        return bool(self.data)

    def to(self: Any, device: Any = None, *args: Any, **kwargs: Any) -> ta.Tensor:
        if isinstance(device, str) and device == self.device and not (args or kwargs):
            return self
        return ta.torch.methods.to(self, device, *args, **kwargs)

    def copy(self: Any) -> ta.Tensor:
        """A new array. Like PyTorch's `clone`, it passes its gradient on: dx = dy."""
        return ta.record(self.data.copy(), (self, lambda dy, y: dy))

    # Reductions

    @or_pytorchs
    def sum(self: Any, axis: Any = None, keepdims: bool = False) -> ta.Tensor:
        return ta.ops.sum(self, axis, keepdims)

    @or_pytorchs
    def mean(self: Any, axis: Any = None, keepdims: bool = False) -> ta.Tensor:
        return ta.ops.mean(self, axis, keepdims)

    @or_pytorchs
    def max(self: Any, axis: Any = None, keepdims: bool = False) -> ta.Tensor:
        return ta.ops.max(self, axis, keepdims)

    @or_pytorchs
    def min(self: Any, axis: Any = None, keepdims: bool = False) -> ta.Tensor:
        if self.dtype.kind != "f":  # -x would change its dtype
            return self.wrap(self.data.min(axis, keepdims=bool(keepdims)))
        return -ta.ops.max(-self, axis, keepdims)

    @or_pytorchs
    def argmax(self: Any, axis: Any = None, *, keepdims: bool = False) -> ta.Tensor:
        return self.wrap(self.data.argmax(axis, keepdims=keepdims))

    @or_pytorchs
    def argmin(self: Any, axis: Any = None, *, keepdims: bool = False) -> ta.Tensor:
        return self.wrap(self.data.argmin(axis, keepdims=keepdims))

    @or_pytorchs
    def any(self: Any, axis: Any = None, keepdims: bool = False) -> ta.Tensor:
        return self.wrap(self.data.any(axis, keepdims=keepdims))

    @or_pytorchs
    def all(self: Any, axis: Any = None, keepdims: bool = False) -> ta.Tensor:
        return self.wrap(self.data.all(axis, keepdims=keepdims))

    @or_pytorchs
    def var(
        self: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False
    ) -> ta.Tensor:
        return ta.extras.reductions.var(self, axis, ddof, keepdims)

    @or_pytorchs
    def std(
        self: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False
    ) -> ta.Tensor:
        return ta.extras.reductions.std(self, axis, ddof, keepdims)

    @or_pytorchs
    def prod(self: Any, axis: Any = None, keepdims: bool = False) -> ta.Tensor:
        return ta.extras.reductions.prod(self, axis, keepdims)

    @or_pytorchs
    def cumsum(self: Any, axis: int | None = None) -> ta.Tensor:
        return ta.cumsum(self, axis)

    def clip(self: Any, min: Any = None, max: Any = None) -> ta.Tensor:
        return ta.clip(self, min, max)

    # Shapes

    @property
    def size(self: Any) -> int:
        size = Size(self.data.size)
        size.lengths = self.data.shape
        return size

    @or_pytorchs
    def transpose(self: Any, *axes: Any) -> ta.Tensor:
        """The axes in that order. As in PyTorch, just two axes are swapped."""
        if len(axes) == 2:
            return self.swapaxes(*axes)
        return ta.ops.transpose(self, axes[0] if len(axes) == 1 else axes)

    @or_pytorchs
    def flatten(self: Any, start_axis: int = 0, end_axis: int = -1) -> ta.Tensor:
        return ta.extras.shapes.flatten(self, start_axis, end_axis)

    @or_pytorchs
    def squeeze(self: Any, axis: Any = None) -> ta.Tensor:
        if isinstance(axis, int) and self.ndim and self.shape[axis] != 1:
            raise ValueError(
                f"Axis {axis} of {self.shape} is not of length 1. To leave such an "
                f"axis as it is, as PyTorch does, write squeeze(dim={axis})."
            )
        return self.reshape(self.data.squeeze(axis).shape)

    if not TYPE_CHECKING:  # a type checker would take this to mean that any name exists

        def __getattr__(self, name):
            return ta.torch.methods.attribute(self, name)


def would_lose_gradient(who: str) -> TypeError:
    return TypeError(
        f"{who} would lose this tensor's gradient. Use tinyattn's own ops, such as "
        "`stack`, or call `.numpy()` for the values alone."
    )
