"""Many elementwise NumPy operations as one GPU kernel.

On small arrays, a GPU's time goes on launching kernels, and CuPy launches one for each
`+`. A function marked `@pointwise` takes one launch in all. Its maths is written once,
for NumPy. To get the kernel, the function is run on symbols, which compute nothing but
write down each operation as a line of CUDA C:

    y = x * 0.5              float v0 = (float)x0 * (float)0.5;
    np.tanh(y, out=y)        v0 = tanh((float)v0);
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from ..backend import Array, device_of, module_for
from ..nest import leaves

F = TypeVar("F", bound=Callable[..., Any])

C_TYPES = {
    "bool": "bool",
    "float16": "float",
    "float32": "float",
    "float64": "double",
    "uint16": "unsigned short",
    "uint64": "unsigned long long",
}
C_OPERATIONS = {
    "add": "{0} + {1}",
    "subtract": "{0} - {1}",
    "multiply": "{0} * {1}",
    "divide": "{0} / {1}",
    "sqrt": "sqrt({0})",
    "exp": "exp({0})",
    "tanh": "tanh({0})",
    "maximum": "isnan({0}) || {0} > {1} ? {0} : {1}",
    "greater_equal": "{0} >= {1}",
    "bitwise_xor": "{0} ^ {1}",
    "right_shift": "{0} >> {1}",
}


def pointwise(f: F) -> F:
    """Decorates a function of arrays that uses only the operations above.

    It may write into its arguments. It may return one array or a tuple: each either of
    the arguments' broadcast shape, or several such joined side by side. The first
    argument tells the device, and the dtype of any Python number. Only an argument
    that is True or False may be tested in an `if`.
    """

    @functools.wraps(f)
    def either(*arguments: Any) -> Any:
        if device_of(arguments[0]) == "cpu":
            return f(*arguments)
        dtype = arguments[0].dtype
        kinds = tuple(
            x if type(x) is bool else getattr(x, "dtype", dtype) for x in arguments
        )
        return kernel_for(f, kinds).launch(arguments)

    return cast(F, either)


class Symbol(np.lib.mixins.NDArrayOperatorsMixin):
    """One element of an array, as a variable of the kernel whose body is `lines`."""

    def __init__(self, name: str, dtype: np.dtype, lines: list[str]) -> None:
        self.name, self.dtype, self.lines = name, dtype, lines
        self.written = False

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None
    ) -> "Symbol":
        """NumPy sends `a + b`, `a += b` and `np.tanh(a)` here, and gives the dtypes."""
        if method != "__call__" or ufunc.__name__ not in C_OPERATIONS:
            raise TypeError(f"@pointwise has no CUDA C for {ufunc.__name__}.{method}.")
        given = [getattr(x, "dtype", type(x)) for x in inputs]
        *dtypes, dtype = ufunc.resolve_dtypes((*given, None))
        value = C_OPERATIONS[ufunc.__name__].format(*map(c_value, inputs, dtypes))
        if out:
            out[0].assign(value)
            return cast(Symbol, out[0])
        result = Symbol(f"v{len(self.lines)}", dtype, self.lines)
        self.lines.append(f"{C_TYPES[dtype.name]} {result.name} = {value};")
        return result

    def __array_function__(self, f: Any, types: Any, args: Any, kwargs: Any) -> Any:
        """Joining is free: the kernel will write each part straight into its place."""
        if f is not np.concatenate or kwargs != {"axis": 1}:
            raise TypeError("@pointwise can only join: np.concatenate(parts, axis=1).")
        return list(args[0])

    def __bool__(self) -> bool:
        raise TypeError("@pointwise cannot branch on a value that it will get later.")

    def assign(self, value: str) -> None:
        self.lines.append(f"{self.name} = {value};")
        self.written = True


def c_value(x: Any, dtype: np.dtype) -> str:
    """A symbol or a constant, cast as NumPy would cast it."""
    constant = f"{x}u" if dtype.kind == "u" else x
    return f"({C_TYPES[dtype.name]}){x.name if isinstance(x, Symbol) else constant}"


class Kernel:
    """f, traced for arguments that have these dtypes, or these boolean values."""

    def __init__(self, f: Callable[..., Any], kinds: tuple[Any, ...]) -> None:
        lines: list[str] = []
        symbols = {
            i: Symbol(f"x{i}", kind, lines)
            for i, kind in enumerate(kinds)
            if type(kind) is not bool
        }
        self.returned = f(*(symbols.get(i, kind) for i, kind in enumerate(kinds)))
        results = []
        for i, value in enumerate(leaves(self.returned)):
            results.append(Symbol(f"y{i}", value.dtype, lines))
            results[i].assign(value.name)

        # CuPy wants first the arrays that are only read, then those that are written.
        read = [i for i in symbols if not symbols[i].written]
        written = [i for i in symbols if symbols[i].written]
        self.order = read + written
        self.cupy = module_for("cuda")
        self.compiled = self.cupy.ElementwiseKernel(
            declare([symbols[i] for i in read]),
            declare([symbols[i] for i in written] + results),
            "\n".join(lines),
            name=f"tinyattn_{f.__name__}",
        )

    def launch(self, arguments: tuple[Any, ...]) -> Any:
        shape = np.broadcast_shapes(*{getattr(x, "shape", ()) for x in arguments})
        places: list[Array] = []  # where the kernel writes y0, y1, ...

        def make_room(result: Any) -> Any:
            if isinstance(result, tuple):
                return tuple(map(make_room, result))
            if isinstance(result, Symbol):
                places.append(self.cupy.empty(shape, result.dtype))
                return places[-1]
            rows, width = shape
            joined = self.cupy.empty((rows, len(result) * width), result[0].dtype)
            places.extend(self.cupy.split(joined, len(result), axis=1))
            return joined

        arrays = None if self.returned is None else make_room(self.returned)
        self.compiled(*(arguments[i] for i in self.order), *places)
        return arrays


kernel_for = functools.cache(Kernel)


def declare(symbols: list[Symbol]) -> str:
    return ", ".join(f"{symbol.dtype.name} {symbol.name}" for symbol in symbols)
