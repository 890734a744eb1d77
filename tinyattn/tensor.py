"""`Tensor`: an array that remembers which op made it.

This file is only the interface. The graph is in autograd.py, the maths in ops/.
The mark `@hints` only improves the error for PyTorch's `dim=` and its like.
"""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from . import backend
from .backend import Array
from .extras.spellings import NO_ASSIGNMENT, hints, missing

Shape: TypeAlias = tuple[int, ...]
Axis: TypeAlias = int | tuple[int, ...] | None
Operand: TypeAlias = Any  # a Tensor, an array, a list or a number


class Tensor:
    """A value. It copies what it is given, and nothing writes into it afterwards.

    Python floats become float32, and so do integers that require a gradient. Arrays
    keep their dtype. `.data` is the raw array, unguarded, for the authors of ops.
    Only a variable, such as a parameter, can be given new values: see ops/update.py.
    """

    data: Array
    requires_grad: bool = False
    grad: Tensor | None = None  # filled in by `backward`
    node: autograd.Node | None = None  # the op that made it; None for a leaf
    retains_grad: bool = False
    is_parameter: bool = False

    def __init__(
        self, data: Operand, requires_grad: bool = False, dtype: Any = None
    ) -> None:
        if isinstance(data, Tensor):
            data = data.data
        array = backend.module_of(data).asarray(data)
        if array.dtype.kind not in "biuf":  # a cast would turn None into NaN
            raise TypeError(f"A Tensor holds real numbers, not {data!r:.60}.")
        if dtype is None:
            python_floats = array.dtype.kind == "f" and not hasattr(data, "dtype")
            dtype = np.float32 if python_floats else array.dtype
        if requires_grad and np.dtype(dtype).kind != "f":
            dtype = np.float32
        self.data = array.astype(dtype)  # always a copy
        self.requires_grad = requires_grad

    @staticmethod
    def wrap(array: Array) -> Tensor:
        """A constant that shares the array: for arrays that nobody will write to."""
        tensor = Tensor.__new__(Tensor)
        tensor.data = np.asarray(array) if isinstance(array, np.generic) else array
        return tensor

    # What it is

    @property
    def shape(self) -> Shape:
        return self.data.shape  # type: ignore[no-any-return]

    @property
    def ndim(self) -> int:
        return len(self.data.shape)

    @property
    def size(self) -> int:
        return int(self.data.size)

    @property
    def dtype(self) -> Any:
        return self.data.dtype

    @property
    def device(self) -> str:
        return backend.device_of(self.data)

    @property
    def xp(self) -> Any:
        """`numpy` or `cupy`, whichever holds the data."""
        return backend.module_of(self.data)

    def __repr__(self) -> str:
        notes = "" if self.dtype == np.float32 else f", dtype={self.dtype}"
        notes += "" if self.device == "cpu" else f", device={self.device}"
        notes += ", requires_grad=True" if self.requires_grad else ""
        name = f"{type(self).__name__}("
        values = np.array2string(self.numpy(), separator=", ", prefix=name)
        return f"{name}{values}{notes})"

    # Ways out of the graph

    def numpy(self) -> np.ndarray:
        return np.array(backend.move(self.data, "cpu"))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if self.requires_grad:
            raise TypeError(
                "NumPy would lose this tensor's gradient. Use tinyattn's own ops, "
                "such as `stack`, or call `.numpy()` for the values alone."
            )
        return np.asarray(self.numpy(), dtype)

    def __array_ufunc__(self, *arguments: Any, **options: Any) -> Any:
        return ops.update.from_numpy(*arguments, **options)  # as in `array + tensor`

    def __getstate__(self) -> dict[str, Any]:
        """A copy of a result has its values but not its graph, and refuses backward."""
        return vars(self) | {"node": self.node and autograd.Node("copy", (), [], None)}

    def item(self) -> Any:
        return self.data.item()

    def tolist(self) -> Any:
        return self.data.tolist()

    def __index__(self) -> int:
        return operator.index(self.numpy())

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec else str(self)

    def __bool__(self) -> bool:
        return bool(self.data)

    def detach(self) -> Tensor:
        """The same values as a constant: no gradient flows back through it."""
        return Tensor.wrap(self.data.view())

    # Gradients

    def backward(
        self,
        gradient: Operand = None,
        *,
        retain_graph: bool = False,
        create_graph: bool = False,
    ) -> None:
        """Add this tensor's gradient to the `.grad` of each leaf that it came from."""
        autograd.backward(self, gradient, retain_graph, create_graph)

    def retain_grad(self) -> Tensor:
        """Have `backward` fill in `.grad` here too, although this is not a leaf."""
        self.retains_grad = True
        return self

    # Arithmetic. Subtraction needs no rule of its own.

    def __add__(self, other: Operand) -> Tensor:
        return ops.add(self, other)

    def __mul__(self, other: Operand) -> Tensor:
        return ops.multiply(self, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Tensor:
        return self * -1

    def __sub__(self, other: Operand) -> Tensor:
        a, b = ops.operands(self, other)
        return a + -b

    def __rsub__(self, other: Operand) -> Tensor:
        return ops.add(-self, other)

    def __truediv__(self, other: Operand) -> Tensor:
        return ops.divide(self, other)

    def __rtruediv__(self, other: Operand) -> Tensor:
        return ops.divide(other, self)

    def __pow__(self, other: Operand) -> Tensor:
        return ops.power(self, other)

    def __rpow__(self, other: Operand) -> Tensor:
        return ops.power(other, self)

    def __matmul__(self, other: Operand) -> Tensor:
        return ops.matmul(self, other)

    def __rmatmul__(self, other: Operand) -> Tensor:
        return ops.matmul(other, self)

    def __abs__(self) -> Tensor:
        return ops.absolute(self)

    # `x += other` makes a new tensor, unless x is a variable.

    def __iadd__(self, other: Operand) -> Tensor:
        return ops.update.assign(self, self.__add__, other)

    def __isub__(self, other: Operand) -> Tensor:
        return ops.update.assign(self, self.__sub__, other)

    def __imul__(self, other: Operand) -> Tensor:
        return ops.update.assign(self, self.__mul__, other)

    def __itruediv__(self, other: Operand) -> Tensor:
        return ops.update.assign(self, self.__truediv__, other)

    def __ipow__(self, other: Operand) -> Tensor:
        return ops.update.assign(self, self.__pow__, other)

    def __imatmul__(self, other: Operand) -> Tensor:
        return ops.update.assign(self, self.__matmul__, other)

    # Comparisons and logic give constants. On integers, logic works bit by bit.

    def __lt__(self, other: Operand) -> Tensor:
        return ops.compare("less", self, other)

    def __le__(self, other: Operand) -> Tensor:
        return ops.compare("less_equal", self, other)

    def __gt__(self, other: Operand) -> Tensor:
        return ops.compare("greater", self, other)

    def __ge__(self, other: Operand) -> Tensor:
        return ops.compare("greater_equal", self, other)

    def __eq__(self, other: Operand) -> Tensor:  # type: ignore[override]
        return ops.compare("equal", self, other)

    def __ne__(self, other: Operand) -> Tensor:  # type: ignore[override]
        return ops.compare("not_equal", self, other)

    def __and__(self, other: Operand) -> Tensor:
        return ops.compare("bitwise_and", self, other)

    def __or__(self, other: Operand) -> Tensor:
        return ops.compare("bitwise_or", self, other)

    def __xor__(self, other: Operand) -> Tensor:
        return ops.compare("bitwise_xor", self, other)

    def __invert__(self) -> Tensor:
        return ops.compare("invert", self)

    __rand__ = __and__
    __ror__ = __or__
    __rxor__ = __xor__
    __hash__ = object.__hash__  # by identity, so that a tensor can key a dict

    # Reductions

    @hints
    def sum(self, axis: Axis = None, keepdims: bool = False) -> Tensor:
        return ops.sum(self, axis, keepdims)

    @hints
    def mean(self, axis: Axis = None, keepdims: bool = False) -> Tensor:
        return ops.mean(self, axis, keepdims)

    @hints
    def max(self, axis: Axis = None, keepdims: bool = False) -> Tensor:
        return ops.max(self, axis, keepdims)

    @hints
    def min(self, axis: Axis = None, keepdims: bool = False) -> Tensor:
        if self.dtype.kind != "f":  # -x would change its dtype
            return Tensor.wrap(self.data.min(axis, keepdims=bool(keepdims)))
        return -ops.max(-self, axis, keepdims)

    @hints
    def argmax(self, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
        return Tensor.wrap(self.data.argmax(axis, keepdims=keepdims))

    # Shapes, indices, dtypes and devices

    def reshape(self, *shape: Any) -> Tensor:
        return ops.reshape(self, shape[0] if len(shape) == 1 else shape)

    def transpose(self, *axes: Any) -> Tensor:
        """The axes in that order. As in PyTorch, just two axes are swapped."""
        if len(axes) == 2:
            return self.swapaxes(*axes)
        return ops.transpose(self, axes[0] if len(axes) == 1 else axes)

    def swapaxes(self, first: int, second: int) -> Tensor:
        return ops.swapaxes(self, first, second)

    def broadcast_to(self, shape: Shape) -> Tensor:
        return ops.broadcast_to(self, shape)

    @property
    def T(self) -> Tensor:
        return self.transpose()

    @property
    def mT(self) -> Tensor:
        """Each matrix of a batch transposed."""
        return self.swapaxes(-1, -2)

    def __getitem__(self, index: Any) -> Tensor:
        return ops.getitem(self, index)

    def __setitem__(self, index: Any, value: Operand) -> None:
        raise TypeError(NO_ASSIGNMENT)

    def __len__(self) -> int:
        return len(self.data)

    def __iter__(self) -> Iterator[Tensor]:
        return iter(ops.unstack(self))

    def astype(self, dtype: Any) -> Tensor:
        return ops.astype(self, dtype)

    def to(self, device: str) -> Tensor:
        return ops.to(self, device)

    # More of NumPy's methods. The book's models do not need them: see extras/.

    @hints
    def argmin(self, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
        return Tensor.wrap(self.data.argmin(axis, keepdims=keepdims))

    @hints
    def any(self, axis: Axis = None, keepdims: bool = False) -> Tensor:
        return Tensor.wrap(self.data.any(axis, keepdims=keepdims))

    @hints
    def all(self, axis: Axis = None, keepdims: bool = False) -> Tensor:
        return Tensor.wrap(self.data.all(axis, keepdims=keepdims))

    @hints
    def var(
        self, axis: Axis = None, *, ddof: int = 0, keepdims: bool = False
    ) -> Tensor:
        return reductions.var(self, axis, ddof, keepdims)

    @hints
    def std(
        self, axis: Axis = None, *, ddof: int = 0, keepdims: bool = False
    ) -> Tensor:
        return reductions.std(self, axis, ddof, keepdims)

    @hints
    def prod(self, axis: Axis = None, keepdims: bool = False) -> Tensor:
        return reductions.prod(self, axis, keepdims)

    @hints
    def cumsum(self, axis: int | None = None) -> Tensor:
        return reductions.cumsum(self, axis)

    @hints
    def flatten(self, start_axis: int = 0, end_axis: int = -1) -> Tensor:
        return shapes.flatten(self, start_axis, end_axis)

    @hints
    def squeeze(self, axis: Axis = None) -> Tensor:
        return ops.reshape(self, self.data.squeeze(axis).shape)

    def clip(self, min: Operand = None, max: Operand = None) -> Tensor:
        return elementwise.clip(self, min, max)

    def copy(self) -> Tensor:
        return shapes.copy(self)

    if not TYPE_CHECKING:  # a type checker would take this to mean that any name exists

        def __getattr__(self, name):
            raise missing(f"{type(self).__name__!r} object", name)


from . import autograd, ops  # noqa: E402  (last, because they are built on Tensor)
from .extras import elementwise, reductions, shapes  # noqa: E402
