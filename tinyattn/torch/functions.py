"""PyTorch's functions of a tensor. Each is a method too: see methods.py."""

import inspect
import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .. import ops
from ..autograd import record
from ..extras import elementwise, linalg, products, reductions, shapes, sorting
from ..extras.creation import sizes
from ..extras.sorting import TopK
from ..nn.extras.checks import checked_ids, one_of
from ..tensor import Operand, Tensor
from .creation import FACTORIES, multinomial

# Two names for one argument. PyTorch itself takes `axis` and `keepdims` too.
SYNONYMS = {"dim": "axis", "axis": "dim", "keepdim": "keepdims", "keepdims": "keepdim"}
SYNONYMS |= {"dims": "axis", "shifts": "shift", "diagonal": "k", "other": "b"}
SYNONYMS |= {"start_dim": "start_axis", "end_dim": "end_axis"}


def spelled(f: Callable[..., Any]) -> Callable[..., Any]:
    """f, with PyTorch's keywords. A raw array, such as `x.data`, counts as a tensor."""
    own = inspect.signature(f).parameters
    rename = {theirs: ours for theirs, ours in SYNONYMS.items() if ours in own}

    def call(input: Any, *args: Any, dtype: Any = None, **kwargs: Any) -> Any:
        if not isinstance(input, Tensor | np.generic) and hasattr(input, "dtype"):
            input = Tensor(input)
        kwargs = {rename.get(key, key): value for key, value in kwargs.items()}
        if isinstance(kwargs.get("axis"), list):
            kwargs["axis"] = tuple(kwargs["axis"])
        if dtype is None:
            return f(input, *args, **kwargs)
        return f(input.astype(dtype), *args, **kwargs).astype(dtype)

    return call


# Arithmetic


def add(x: Tensor, other: Operand, *, alpha: float = 1) -> Tensor:
    return ops.add(x, other if alpha == 1 else other * alpha)


def sub(x: Tensor, other: Operand, *, alpha: float = 1) -> Tensor:
    return ops.subtract(x, other if alpha == 1 else other * alpha)


def div(x: Tensor, other: Operand, *, rounding_mode: str | None = None) -> Tensor:
    one_of("rounding_mode", rounding_mode, (None, "floor"))
    return x // other if rounding_mode else ops.divide(x, other)


def pow(x: Operand, exponent: Operand) -> Tensor:
    """Unlike `**`, it keeps integers as integers."""
    a, b = ops.operands(x, exponent)
    return a**b if a.dtype.kind == "f" else ops.compare("power", a, b)


def remainder(x: Operand, other: Operand) -> Tensor:
    """y = a - ⌊a / b⌋ b, so da = dy and db = -⌊a / b⌋ dy."""
    a, b = ops.operands(x, other)
    edges = (a, lambda dy, y: dy), (b, lambda dy, y: -dy * (a // b))
    return record(a.data % b.data, *edges)


def erf(x: Tensor) -> Tensor:
    """y = 2 Φ(z) - 1, with z = x √2 and Φ(z) = gelu(z) / z. dx = 2 exp(-x²) / √π dy."""
    z = (x.detach() * math.sqrt(2)).clip(-40, 40)
    z = ops.where(abs(z) < 1e-20, 1e-20, z)  # at 0, the quotient would be NaN
    value = (2 * elementwise.gelu(z) / z - 1).data
    return record(value, (x, lambda dy, y: dy * ops.exp(-x * x) * 2 / math.pi**0.5))


def rounded(x: Tensor, how: str) -> Tensor:
    """The function is flat between its steps, so the gradient is 0."""
    return record(getattr(x.xp, how)(x.data), (x, lambda dy, y: None))


# Reductions and sorting


def extreme(values: Any, find_indices: Any, of_two: Any) -> Callable[..., Any]:
    """`max` or `min`: of all the elements, of two tensors, or along `dim`."""

    def find(x: Tensor, dim: Any = None, keepdim: bool = False) -> Any:
        if dim is None or isinstance(dim, Tensor):
            return values(x, keepdims=keepdim) if dim is None else of_two(x, dim)
        indices = find_indices(x, dim, keepdims=True)
        found = gather(x, dim, indices), indices
        return TopK(*(y if keepdim else y.squeeze(dim) for y in found))

    return find


def spread(method: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """`var` or `std`, which divide by n - 1."""

    def measure(
        x: Tensor,
        dim: Any = None,
        unbiased: bool = True,
        keepdim: bool = False,
        *,
        correction: int = 1,
    ) -> Tensor:
        dim, unbiased = (None, dim) if isinstance(dim, bool) else (dim, unbiased)
        dim = tuple(dim) if isinstance(dim, list) else dim
        return method(x, dim, ddof=correction if unbiased else 0, keepdims=keepdim)

    return measure


def norm(x: Tensor, p: Any = 2, dim: Any = None, keepdim: bool = False) -> Tensor:
    axes = shapes.axes_of(x, dim)
    y = linalg.vector_norm(x, 2 if p == "fro" else p, axes)
    return y if keepdim else y.squeeze(axes)


def sort(x: Tensor, dim: int = -1, descending: bool = False, stable: Any = 1) -> TopK:
    return sorting.topk(x, x.shape[dim], dim, largest=descending)


# Shapes and indices


def cat(tensors: Any, dim: int = 0) -> Tensor:
    """An empty vector joins anything, so a loop can start from `torch.tensor([])`."""
    xs = ops.operands(*tensors)
    return ops.concatenate([x for x in xs if x.shape != (0,)] or xs, dim)


def split(x: Tensor, split_size: Any, dim: int = 0) -> tuple[Tensor, ...]:
    """Parts of that size, or of those sizes."""
    if np.ndim(split_size) == 0:
        return tuple(ops.split(x, range(split_size, x.shape[dim], split_size), dim))
    if sum(split_size) != x.shape[dim] or min(split_size) < 0:
        raise ValueError(f"Cannot cut {x.shape[dim]} into parts of {split_size}.")
    return tuple(ops.split(x, np.cumsum(split_size)[:-1].tolist(), dim))


def squeeze(x: Tensor, dim: Any = None) -> Tensor:
    axes = shapes.axes_of(x, dim) if x.ndim else ()
    return x.squeeze(tuple(i for i in axes if x.shape[i] == 1))


def places(x: Tensor, dim: int, index: Tensor) -> tuple[np.ndarray, ...]:
    """The index in x of each element of `index`, for `gather` and `scatter`."""
    if index.ndim != x.ndim:
        raise ValueError(f"The index has shape {index.shape}; it needs {x.ndim} axes.")
    grid = list(np.indices(index.shape, sparse=True))
    grid[dim] = checked_ids(index, x.shape[dim])
    return tuple(grid)


def gather(x: Tensor, dim: int, index: Tensor) -> Tensor:
    return x[places(x, dim, index)]


def index_select(x: Tensor, dim: int, index: Operand) -> Tensor:
    return x[(slice(None),) * range(x.ndim)[dim] + (checked_ids(index, x.shape[dim]),)]


def narrow(x: Tensor, dim: int, start: int, length: int) -> Tensor:
    return index_select(x, dim, start + np.arange(length))


def index_fill(x: Tensor, dim: int, index: Tensor, value: float) -> Tensor:
    chosen = np.isin(np.arange(x.shape[dim]), checked_ids(index, x.shape[dim]))
    return masked_fill(x.swapaxes(dim, -1), chosen, value).swapaxes(dim, -1)


def diagonal(x: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    return shapes.rearranged(x, lambda numbers: numbers.diagonal(offset, dim1, dim2))


def scatter(
    x: Tensor, dim: int, index: Tensor, src: Any = None, value: Any = None
) -> Tensor:
    """x, with src at those places. For each place, find the element that goes there."""
    if not (isinstance(src, Tensor) and src.ndim):
        src = ops.constant(value if src is None else src, x).broadcast_to(index.shape)
    src = src[tuple(map(slice, index.shape))]
    source = np.full(x.shape, -1)
    source[places(x, dim, index)] = np.arange(index.size).reshape(index.shape)
    return ops.where(source >= 0, src.reshape(-1)[source], x)


def masked_fill(x: Tensor, mask: Operand, value: Operand) -> Tensor:
    value = value if isinstance(value, Tensor) else ops.constant(value, x)
    return ops.where(mask, value.astype(x.dtype), x)


def nonzero(x: Tensor, as_tuple: bool = False) -> Any:
    indices = Tensor(np.argwhere(x.numpy())).to(x.device)
    return tuple(indices.T) if as_tuple else indices


def where(condition: Tensor, *choices: Operand) -> Any:
    return ops.where(condition, *choices) if choices else nonzero(condition, True)


# These mean the same as ours, once `spelled` has renamed their arguments.
SAME = {
    ops: """exp log sqrt sin cos tanh sigmoid softmax log_softmax matmul maximum
        minimum stack""",
    elementwise: "abs square sign clip log1p log2 logaddexp isnan allclose",
    shapes: "flip roll tile tril triu diag moveaxis",
    reductions: "sum mean cumsum logsumexp",
    products: "dot outer einsum",
    sorting: "topk",
    operator: "mul neg eq ne lt le gt ge",
    Tensor: "argmax argmin any all prod flatten reshape swapaxes broadcast_to detach",
}
OWN = """add sub div pow remainder norm sort cat split squeeze gather scatter nonzero
    masked_fill where index_select index_fill narrow diagonal erf"""
LOGIC = "isinf isfinite logical_and logical_or logical_not"

plain: dict[str, Callable[..., Any]] = {
    **{name: getattr(x, name) for x, names in SAME.items() for name in names.split()},
    **{name: globals()[name] for name in OWN.split()},
    **{name: partial(ops.compare, name) for name in LOGIC.split()},
    **{name: partial(rounded, how=name) for name in ("floor", "ceil", "round")},
    "mm": ops.matmul,
    "bmm": ops.matmul,
    "mv": ops.matmul,
    "concat": cat,
    "hstack": lambda xs: cat(xs, 0 if xs[0].ndim == 1 else 1),
    "vstack": lambda xs: cat([x if x.ndim > 1 else x.reshape(1, -1) for x in xs]),
    "multinomial": multinomial,
    "clamp": elementwise.clip,
    "relu": lambda x: ops.relu(x).astype(x.dtype),
    "clamp_min": ops.maximum,
    "reciprocal": lambda x: 1 / x,
    "lerp": lambda x, end, weight: x + (end - x) * weight,
    "rsqrt": lambda x: 1 / ops.sqrt(x),
    "log10": lambda x: ops.log(x) / math.log(10),
    "addcmul": lambda x, tensor1, tensor2, *, value=1: x + value * tensor1 * tensor2,
    "addcdiv": lambda x, tensor1, tensor2, *, value=1: x + value * tensor1 / tensor2,
    "equal": lambda x, other: x.shape == other.shape and bool((x == other).all()),
    "max": extreme(Tensor.max, Tensor.argmax, ops.maximum),
    "min": extreme(Tensor.min, Tensor.argmin, ops.minimum),
    "amax": Tensor.max,
    "amin": Tensor.min,
    "var": spread(Tensor.var),
    "std": spread(Tensor.std),
    "argsort": lambda x, *args, **kwargs: sort(x, *args, **kwargs).indices,
    "bernoulli": lambda x: (FACTORIES["rand_like"](x) < x).astype(x.dtype),
    "clone": lambda x: x.copy().updatable(),
    "numel": lambda x: x.data.size,
    "t": lambda x: x.T,
    "transpose": lambda x, dim0, dim1: x.swapaxes(dim0, dim1),
    "permute": lambda x, *axes, dims=None: ops.transpose(x, dims or sizes(axes)),
    "unsqueeze": shapes.expand_dims,
    "unbind": lambda x, dim=0: tuple(ops.unstack(x, dim)),
    "chunk": lambda x, chunks, dim=0: split(x, math.ceil(x.shape[dim] / chunks), dim),
    "repeat_interleave": shapes.repeat,
    "masked_select": lambda x, mask: x[mask.broadcast_to(x.shape)],
}
FUNCTIONS = {name: spelled(f) for name, f in plain.items()}
