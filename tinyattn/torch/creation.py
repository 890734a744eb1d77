"""Dtypes and new tensors. NumPy makes the numbers, on the host."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import noise
from ..extras.creation import leaf, sizes
from ..extras.methods import Device
from ..mode import mode
from ..tensor import Tensor

NUMPYS = "float16 float32 float64 int8 int16 int32 int64 uint8 bool half double"
DTYPES = {name: np.dtype(name) for name in NUMPYS.split()}
DTYPES.update(float=DTYPES["float32"], int=DTYPES["int32"], long=DTYPES["int64"])


class Generator:
    """A stream of random numbers of its own, for the argument `generator=`."""

    def __init__(self, device: Any = None) -> None:
        self.manual_seed(0)

    def manual_seed(self, seed: int) -> "Generator":
        self.stream = np.random.default_rng(seed)
        return self


class TensorType:
    """`torch.Tensor`, `torch.LongTensor` and their like, which make ordinary tensors.

    `torch.Tensor` cannot be our class itself, because `torch.Tensor(2, 3)` is a matrix
    and `torch.Tensor([1])` holds a float. It still works in `isinstance` and in `|`.
    """

    def __init__(self, dtype: str | None) -> None:
        self.only, self.dtype = dtype, np.dtype(dtype or "float32")

    def __call__(self, *args: Any) -> Tensor:
        if args and isinstance(args[0], tuple):  # PyTorch knows if it is an x.size()
            raise TypeError("Write a shape as Tensor(*shape), and values as a list.")
        is_shape = all(isinstance(n, int | np.integer) for n in args)
        data = [np.zeros(args or 0)] if is_shape else args
        return tensor(*data, dtype=self.dtype)

    def __instancecheck__(self, x: Any) -> bool:
        return isinstance(x, Tensor) and self.only in (None, x.dtype.name)

    def __or__(self, other: Any) -> Any:
        return Tensor | (Tensor if isinstance(other, TensorType) else other)

    __ror__ = __or__


def tensor(data: Any, *, dtype: Any = None, **options: Any) -> Tensor:
    x = Tensor(data, dtype=dtype)
    return factory(lambda: x.data)(dtype=x.dtype, **{"device": x.device} | options)


def as_tensor(data: Any, dtype: Any = None, device: Any = None) -> Tensor:
    x = data if isinstance(data, Tensor) else tensor(data, dtype=dtype)
    return x.to(device, dtype)


def factory(make: Callable[..., Any]) -> Callable[..., Tensor]:
    """From a function that makes an array, one that takes PyTorch's options too."""

    def create(
        *args: Any,
        dtype: Any = None,
        device: Any = None,
        requires_grad: bool = False,
        generator: Generator | None = None,
        **kwargs: Any,
    ) -> Tensor:
        given = [x.numpy() if isinstance(x, Tensor) else x for x in args]
        device = Device(device or "cpu")
        with mode.set(noise=generator.stream if generator else mode.noise):
            array = make(*given, **kwargs)
        x = leaf(array, dtype, requires_grad=requires_grad, device=device)
        return x.updatable()  # it may become an optimiser's state

    return create


def sized(make: Callable[[Any], Any]) -> Callable[..., Tensor]:
    """All of zeros(2, 3), zeros((2, 3)) and zeros(size=(2, 3)) are allowed."""
    return factory(lambda *shape, size=(): make(sizes(shape) if shape else size))


def like(create: Any, same_shape: bool = True) -> Callable[..., Tensor]:
    """`zeros_like` from `zeros`; or without the shape, `x.new_zeros`."""

    def create_like(x: Any, *args: Any, **options: Any) -> Tensor:
        x = x if isinstance(x, Tensor) else Tensor(x)
        args = (x.shape, *args) if same_shape else args
        given = {key: value for key, value in options.items() if value is not None}
        return create(*args, **{"dtype": x.dtype, "device": x.device} | given)

    return create_like


def randint(*args: Any, low: int = 0, high: Any = None, size: Any = None) -> Any:
    """The arguments are (high, size) or (low, high, size)."""
    *bounds, size = args if size is None else (*args, size)
    low, high = [low, *bounds, *([] if high is None else [high])][-2:]
    return noise.generator().integers(low, high, size)


def normal(mean: Any, std: Any, size: Any = None) -> np.ndarray:
    return np.asarray(noise.generator().normal(mean, std, size))


def multinomial(
    input: Tensor, num_samples: int, replacement: bool = False, **options: Any
) -> Tensor:
    def draw(weights: np.ndarray) -> np.ndarray:
        p = weights / weights.sum(dtype=np.float64)
        return noise.generator().choice(len(p), num_samples, replacement, p)

    create = factory(lambda rows: np.apply_along_axis(draw, -1, rows))
    return create(input, device=input.device, **options)


FACTORIES: dict[str, Any] = {
    "tensor": tensor,
    "as_tensor": as_tensor,
    "from_numpy": tensor,
    "empty": sized(np.zeros),
    "zeros": sized(np.zeros),
    "ones": sized(np.ones),
    "rand": sized(lambda size: noise.generator().random(size, np.float32)),
    "randn": sized(lambda size: noise.generator().standard_normal(size)),
    "full": factory(lambda size, fill_value: np.full(size, fill_value)),
    "eye": factory(lambda n, m=None: np.eye(n, m)),
    "linspace": factory(lambda start, end, steps: np.linspace(start, end, steps)),
    "randperm": factory(lambda n: noise.generator().permutation(n)),
    "arange": factory(lambda start=0, end=None, step=1: np.arange(start, end, step)),
    "randint": factory(randint),
    "normal": factory(normal),
}
for name in "empty", "zeros", "ones", "full", "rand", "randn":
    FACTORIES[f"{name}_like"] = like(FACTORIES[name])
