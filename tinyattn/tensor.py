"""`Tensor`: an array that remembers which op made it.

The graph is in autograd.py, and the maths is in ops/. The base class adds methods for
convenience: `x.sum()` calls `ops.sum(x)`, and so on. You can skip it.
"""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from . import backend
from .backend import Array
from .extras.methods import DEVICES, TensorBase

Shape: TypeAlias = tuple[int, ...]
Axis: TypeAlias = int | tuple[int, ...] | None
Operand: TypeAlias = Any  # a Tensor, an array, a list or a number


class Tensor(TensorBase):
    """A value. It copies what it is given, and nothing writes into it afterwards.

    Python floats become float32, and so do integers that require a gradient. Arrays
    keep their dtype. `.data` is the raw array, unguarded, for the authors of ops.
    Only a variable, such as a parameter, can be given new values.
    """

    data: Array
    requires_grad: bool = False
    grad: Tensor | None  # None, until `backward` fills it in
    node: autograd.Node | None = None  # the op that made it; None for a leaf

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
        return self.data.shape

    @property
    def ndim(self) -> int:
        return len(self.data.shape)

    @property
    def dtype(self) -> Any:
        return self.data.dtype

    @property
    def device(self) -> str:
        return DEVICES[backend.device_of(self.data)]

    @property
    def xp(self) -> Any:
        """`numpy` or `cupy`, whichever holds the data."""
        return backend.module_of(self.data)

    def __len__(self) -> int:
        return len(self.data)

    # Ways out of the graph

    def numpy(self) -> np.ndarray:
        return np.array(backend.move(self.data, "cpu"))

    def item(self) -> Any:
        return self.data.item()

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

    # Arithmetic

    def __add__(self, other: Operand) -> Tensor:
        return ops.add(self, other)

    def __mul__(self, other: Operand) -> Tensor:
        return ops.multiply(self, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Tensor:
        return self * -1

    def __sub__(self, other: Operand) -> Tensor:
        return ops.subtract(self, other)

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

    # Shapes, indices and dtypes

    def reshape(self, *shape: Any) -> Tensor:
        return ops.reshape(self, shape[0] if len(shape) == 1 else shape)

    def swapaxes(self, first: int, second: int) -> Tensor:
        return ops.swapaxes(self, first, second)

    def broadcast_to(self, shape: Shape) -> Tensor:
        return ops.broadcast_to(self, shape)

    @property
    def T(self) -> Tensor:
        return ops.transpose(self)

    @property
    def mT(self) -> Tensor:
        """Each matrix of a batch transposed."""
        return ops.swapaxes(self, -1, -2)

    def __getitem__(self, index: Any) -> Tensor:
        return ops.getitem(self, index)

    def astype(self, dtype: Any) -> Tensor:
        return ops.astype(self, dtype)


from . import autograd, ops  # noqa: E402  (last, because they are built on Tensor)
