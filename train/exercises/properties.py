"""What a check.py is made of: properties, their random inputs and their verdicts."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

import tinyattn as ta
from tinyattn import Tensor
from tinyattn.nest import Nest, leaves

TOLERANCE = 1e-4  # wide enough for a right answer with a float32 constant in it
CUT = "A step outside tensor ops, through .data, NumPy or int, cuts the graph."


@dataclass(frozen=True)
class Property:
    test: Callable[..., str | None]
    marks: int
    last: bool

    @property
    def title(self) -> str:
        return " ".join((self.test.__doc__ or self.test.__name__).split())

    @property
    def largest(self) -> dict[str, int]:
        """The sizes that it takes after `work` and `random`, with their defaults."""
        sizes = list(inspect.signature(self.test).parameters.values())[2:]
        return {size.name: size.default for size in sizes}


def marks(n: int, last: bool = False) -> Callable[[Callable[..., Any]], Property]:
    """Makes `test(work, random, B=3, S=4)` a property that is worth n marks.

    Its docstring says what must hold. It is tried at sizes from 1 up to the defaults,
    and fails by `expect`, `expect_gradients` or `assert condition, hint`. A `last` one
    runs only if all the others hold.
    """
    if not (isinstance(n, int) and n > 0):
        raise ValueError("marks takes a whole number above 0, as in @marks(2).")
    return lambda test: Property(test, n, last)


class Random(np.random.Generator):
    """NumPy's generator, and inputs that are short enough to work through by hand."""

    def array(self, *shape: int) -> np.ndarray:
        """Tenths from -2 to 2, without the 0 that would hide a mistake."""
        tenths = self.choice([-1, 1], shape) * self.integers(1, 21, shape)
        return np.asarray(tenths / 10)

    def tensor(self, *shape: int) -> Tensor:
        return Tensor(self.array(*shape))

    def mask(self, batch: int, length: int) -> np.ndarray:
        """True at real tokens. No row is empty; the first is padded if it can be."""
        lengths = self.integers(1, length + 1, batch)
        lengths[0] = self.integers(1, max(length, 2))
        return np.arange(length) < lengths[:, None]


class Failure(Exception):
    """What was seen and, if it is known, the mistake behind it."""

    def __init__(self, problem: str, hint: str = "", result: Any = None) -> None:
        self.problem, self.hint, self.result = problem, hint, result


class Borrowed(Failure):
    """The answer uses a forbidden library. The report then shows no input."""


def expect(
    got: Nest,
    want: Nest,
    what: str = "the result",
    mistakes: Mapping[str, Nest] | None = None,
    hint: str = "",
) -> None:
    """Fail unless `got` is `want`: a number, an array, a tensor, or a tuple of them.

    `mistakes` maps the name of each common mistake to what it would give. `hint` is
    for a failure that is none of them, so it should not claim to know the cause.
    """
    if same(got, want):
        return
    named = [
        name for name, wrong in (mistakes or {}).items() if same(got, wrong, nan=True)
    ]
    if got is None:
        hint = "Is a `return` missing?"
    elif isinstance(want, tuple):
        if not has_parts(got, len(want)):
            hint = f"It should have {len(want)} parts."
    elif numbers(got) is not None and np.shape(got) != np.shape(want):
        hint = f"The shape is {np.shape(got)}, and should be {np.shape(want)}."
    problem = labelled(f"{what}: ", got) + "\n" + labelled("should be: ", want)
    raise Failure(problem, named[0] if named else hint, got)


def expect_gradients(f: Callable[..., Any], *inputs: Any, hint: str = "") -> None:
    """Fail unless f's gradients, for all floating inputs, match finite differences."""
    result = f(*inputs)
    parts = result if isinstance(result, tuple | list) else [result]
    if not all(isinstance(part, Tensor) for part in parts):
        raise Failure(labelled("The result is no Tensor: ", result), CUT)
    parameters = inspect.signature(f).parameters
    names = {f"input {i}": name for i, name in enumerate(parameters)}
    report = ta.gradcheck(f, *inputs, step=1e-5, tolerance=TOLERANCE, directions=2)
    for row in report.rows:
        name = names.get(row.name, row.name)
        if row.verdict == "CUT OFF":
            is_used = has_effect(f, inputs, row.name)
            hint = CUT if is_used else f"The result does not depend on {name} at all."
            raise Failure(f"No gradient reaches {name}.", hint)
        if not row:
            gap = f"{100 * row.error:.3g}% off" if np.isfinite(row.error) else "not"
            problem = f"The gradient for {name} is {gap} what finite differences give."
            raise Failure(problem, hint)


def has_effect(f: Callable[..., Any], inputs: tuple[Any, ...], name: str) -> bool:
    """Whether f's result changes with the input that `gradcheck` calls by that name."""
    perturbed = [
        1.3 * x + 0.1 if name == f"input {i}" else x for i, x in enumerate(inputs)
    ]
    is_input = any(x is not y for x, y in zip(perturbed, inputs, strict=True))
    return not (
        is_input and same(tuple(leaves(f(*perturbed))), tuple(leaves(f(*inputs))))
    )


def same(got: Nest, want: Nest, nan: bool = False) -> bool:
    """With `nan`, a NaN equals a NaN: that is how some mistakes are recognised."""
    if want is None or isinstance(want, str):
        return isinstance(got, type(want)) and got == want
    if isinstance(want, tuple):
        fits = has_parts(got, len(want))
        return fits and all(same(a, b, nan) for a, b in zip(got, want, strict=True))
    a, b = numbers(got), numbers(want)
    if a is None or b is None or a.shape != b.shape:
        return False
    return np.allclose(a, b, TOLERANCE, TOLERANCE / 10, equal_nan=nan)


def has_parts(value: Any, count: int) -> bool:
    is_row = isinstance(value, np.ndarray) and value.ndim == 1
    return (is_row or isinstance(value, tuple | list)) and len(value) == count


def numbers(value: Any) -> np.ndarray | None:
    """The value as an array, if it is one in any form."""
    try:
        array = value.numpy() if isinstance(value, Tensor) else np.asarray(value)
    except (TypeError, ValueError):
        return None
    return array if array.dtype.kind in "biuf" else None


def labelled(label: str, value: Any) -> str:
    """The value after its label, with all its lines in one column."""
    return label + shown(value).replace("\n", "\n" + " " * len(label))


def shown(value: Any) -> str:
    if type(value) in (list, tuple):
        value = type(value)(x.item() if isinstance(x, np.generic) else x for x in value)
    if isinstance(value, Tensor | np.ndarray | np.generic):
        array = value.numpy() if isinstance(value, Tensor) else np.asarray(value)
        if array.size > 100:
            return f"an array of shape {array.shape}"
        if array.dtype.kind == "f":
            array = np.asarray(array + 0)  # -0.0 becomes 0.0
        is_tiny = array.size and 0 < np.abs(array.astype(float)).max() < 1e-3
        text = np.array2string(array, 70, 5, suppress_small=not is_tiny, separator=", ")
        return text.replace("\n\n", "\n")
    if type(value) is tuple and any(getattr(part, "ndim", 0) for part in value):
        return "(" + ",\n".join(map(shown, value)).replace("\n", "\n ") + ")"
    if inspect.isfunction(value):
        return value.__doc__ or "a function"
    try:
        text = str(value)
    except Exception:  # the learner's own class may fail even at this
        text = f"a {type(value).__name__}"
    return text if len(text) < 400 else text[:400] + " ..."
