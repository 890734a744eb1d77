"""What PyTorch spells in another way, so that an error can say what to write here."""

import functools
import inspect
import sys
from collections.abc import Callable, Collection
from types import ModuleType
from typing import Any, NoReturn, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

# PyTorch's name for an argument, and ours.
KEYWORDS = {
    "dim": "axis",
    "dims": "axis",
    "keepdim": "keepdims",
    "start_dim": "start_axis",
    "end_dim": "end_axis",
    "correction": "ddof",
    "unbiased": "ddof",
    "diagonal": "k",
    "p": "ord",
    "shifts": "shift",
    "value": "constant_values",
    "size": "shape",
    "end": "stop",
    "steps": "num",
}

NO_ASSIGNMENT = (
    "A tensor does not support item assignment. For x[mask] = value, write "
    "x = ta.where(mask, value, x). To fill it row by row, use ta.stack(rows)."
)

# PyTorch's functions and methods, and what does the same here.
INSTEAD = {
    "tensor as_tensor from_numpy FloatTensor LongTensor": "Tensor(data)",
    "manual_seed": "ta.seed(value)",
    "empty new_zeros new_empty": "ta.zeros(shape)",
    "new_ones": "ta.ones(shape)",
    "full_like new_full": "ta.full(shape, value)",
    "randn_like": "ta.randn(x.shape)",
    "rand_like": "ta.rand(x.shape)",
    "randint randperm multinomial": "Tensor(array), with an array from np.random",
    "view view_as reshape_as unflatten": "x.reshape(shape)",
    "permute": "x.transpose(*axes)",
    "t": "x.T",
    "movedim moveaxis": "ta.moveaxis(x, source, destination)",
    "unsqueeze": "ta.expand_dims(x, axis), or x[:, None]",
    "expand expand_as": "x.broadcast_to(shape)",
    "repeat": "ta.tile(x, reps) for PyTorch's repeat, or ta.repeat for NumPy's",
    "repeat_interleave": "ta.repeat(x, repeats, axis)",
    "contiguous": "just x, since any tensor can be reshaped",
    "cat concat": "ta.concatenate(tensors, axis)",
    "chunk": "ta.split(x, parts, axis)",
    "unbind": "ta.unstack(x, axis)",
    "gather take_along_dim": "ta.take_along_axis(x, indices, axis)",
    "index_select narrow select": "an index, such as x[:, indices]",
    "masked_select": "x[mask]",
    "masked_fill": "ta.where(mask, value, x)",
    "scatter": "ta.where(mask, value, x), with a mask from ta.one_hot",
    "diagonal": "ta.diag(x)",
    "matmul mm bmm mv": "a @ b",
    "add": "a + b",
    "sub": "a - b",
    "mul": "a * b",
    "div": "a / b",
    "neg": "-x",
    "pow": "x ** n",
    "rsqrt": "x ** -0.5",
    "eq": "a == b",
    "ne": "a != b",
    "gt ge lt le": "a comparison, such as a > b",
    "logical_and logical_or logical_not": "a & b, a | b or ~a",
    "equal": "a.shape == b.shape and (a == b).all()",
    "clamp clamp_min clamp_max": "x.clip(min, max)",
    "norm": "ta.linalg.norm(x)",
    "amax": "x.max(axis)",
    "amin": "x.min(axis)",
    "transpose": "x.transpose(i, j)",
    "where": "ta.where(condition, x, other)",
    "dim": "x.ndim",
    "numel": "x.size",
    "clone": "x.copy()",
    "float": "x.astype(np.float32)",
    "double": "x.astype(np.float64)",
    "half": "x.astype(np.float16)",
    "long int": "x.astype(int)",
    "bool": "x.astype(bool)",
    "type type_as": "x.astype(dtype)",
    "float16 float32 float64 int32 int64": "NumPy's dtype, such as np.float32",
    "cpu": 'x.to("cpu")',
    "cuda device": 'x.to("cuda")',
    "requires_grad_": "x.requires_grad = True",
    "grad_fn": "x.node",
    "zero_": "x.grad = None to clear a gradient, or ta.zeros_like(x)",
    "inference_mode": "ta.no_grad()",
    "save": "np.savez(file, **model.state_dict())",
    "load": "model.load_state_dict(np.load(file))",
    "MultiheadAttention": "nn.MultiHeadAttention, with a capital H",
    "functional": "ta.relu, ta.softmax, nn.cross_entropy and so on",
    "utils": "optim.clip_grad_norm for clipping",
}
SPELLINGS = {name: ours for names, ours in INSTEAD.items() for name in names.split()}

# These have PyTorch's names, but PyTorch has each as a function and as a method.
FUNCTIONS = """abs allclose argsort cos diag dot exp flip isnan log log1p log2
    log_softmax logaddexp logsumexp maximum minimum outer relu roll sigmoid sign sin
    softmax sort split sqrt square tanh tile topk tril triu"""
METHODS = """all any argmax argmin broadcast_to detach flatten max min prod reshape
    squeeze std swapaxes var"""
SPELLINGS |= {name: f"ta.{name}(x, ...)" for name in FUNCTIONS.split()}
SPELLINGS |= {name: f"x.{name}(...)" for name in METHODS.split()}


def refuse(owner: str, name: str) -> NoReturn:
    """Raise Python's own error, followed by our spelling if there is one."""
    message = f"{owner} has no attribute {name!r}"
    if name in SPELLINGS:
        message += f". Write {SPELLINGS[name]}."
    elif name.endswith("_") and not name.startswith("_"):
        ours = SPELLINGS.get(name[:-1])
        message += ". No method works in place, so make a new tensor"
        message += f": {ours}." if ours else "."
    raise AttributeError(message)


class TensorModule(ModuleType):
    """`ta.tensor` is the module tensor.py. Calling it says what to write instead."""

    def __call__(self, *args: Any, **kwargs: Any) -> None:
        raise TypeError("tinyattn.tensor is a module. Write Tensor(data).")


def hints(function: Callable[P, R]) -> Callable[P, R]:
    """The function, with a better error for PyTorch's `dim=` and its like."""
    own = inspect.signature(function).parameters
    foreign = {theirs: ours for theirs, ours in KEYWORDS.items() if ours in own}

    @functools.wraps(function)
    def checked(*args: Any, **kwargs: Any) -> R:
        if kwargs and (wrong := [key for key in kwargs if key in foreign]):
            fixes = " and ".join(f"{foreign[key]}= for {key}=" for key in wrong)
            raise TypeError(
                f"{function.__name__} has NumPy's arguments: write {fixes}."
            )
        if "descending" in kwargs:
            raise TypeError("Sorting goes upwards. To go down, use ta.flip or ta.topk.")
        return function(*args, **kwargs)

    return checked if foreign else function


def with_hints(owner: R) -> R:
    """Give hints to every public function of a class or a module."""
    for name, f in list(vars(owner).items()):
        if inspect.isfunction(f) and name[0] != "_" and (hinted := hints(f)) is not f:
            if isinstance(owner, ModuleType):
                hinted.__module__ = owner.__name__  # where pickle will look for it
            setattr(owner, name, hinted)
    return owner


def publish(package: str, *also: str, but: Collection[str] = ()) -> list[str]:
    """Add hints to a package, and list what it has imported, for its `__all__`.

    That is each function and class, and the modules and constants in `also`.
    """
    names = vars(with_hints(sys.modules[package]))
    found = [name for name, x in names.items() if callable(x) and name not in but]
    names["__getattr__"] = functools.partial(refuse, f"module {package!r}")
    return sorted([*also, *(name for name in found if name[0] != "_")])
