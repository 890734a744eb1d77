"""Running the learner's code, and seeing what it is given, prints and calls."""

import functools
import inspect
import io
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from types import FrameType
from typing import Any

import numpy as np

from tinyattn.nest import leaves, map_nest

from .code import MINE, Code, Package
from .properties import Borrowed, Failure, labelled


class Undefined(Failure):
    """A name is missing. In a notebook, the cause may be an error in its cell."""


@dataclass
class Call:
    name: str
    arguments: dict[str, Any]  # as they were before the call
    result: Any = None

    def __str__(self) -> str:
        lines = [labelled(f"  {name} = ", x) for name, x in self.arguments.items()]
        return "\n".join([f"{self.name} was given", *lines])


class Work:
    """The learner's file as a property sees it: each call is noted."""

    def __init__(self, package: Package, main: str) -> None:
        self._package, self._module = package, getattr(package, main)
        self._calls: list[Call] = []
        self._used = False

    def __getattr__(self, name: str) -> Any:
        self._used = True
        if not hasattr(self._module, name):
            raise Undefined(
                f"The file does not define `{name}`. Keep the task's names."
            )
        f = getattr(self._module, name)
        if inspect.isclass(f) or not callable(f):
            return f

        @functools.wraps(f)
        def noted(*args: Any, **kwargs: Any) -> Any:
            try:
                given = inspect.signature(f).bind(*args, **kwargs).arguments
            except TypeError as error:
                problem = f"`{name}` must take the task's arguments: {error}."
                raise Failure(problem) from None
            call = Call(name, map_nest(copy_array, given))
            self._calls.append(call)
            call.result = enter(f, args, kwargs)
            for argument, before in call.arguments.items():
                if changed(before, given[argument]):
                    raise Failure(
                        f"`{name}` changed its argument `{argument}`.",
                        "The caller still needs that array. `+=`, `*=` and `x[i] = ` "
                        "write in place, also through a view.",
                    )
            return call.result

        return noted


def note(work: Work, call: Call) -> Package:
    """For a check that makes its own calls. Returns all of the learner's modules."""
    work._calls[:], work._used = [call], True
    return work._package


def enter(f: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """`forbidding` looks for this frame, to catch an answer such as `f = ta.tanh`."""
    return f(*args, **kwargs)


def copy_array(x: Any) -> Any:
    return x.copy() if isinstance(x, np.ndarray) else x


def changed(before: Any, after: Any) -> bool:
    """Rounding, as after `x += h` and `x -= h`, does not count as a change."""
    return any(
        isinstance(a, np.ndarray)
        and a.tobytes() != np.asarray(b).tobytes()
        and not (a.shape == np.shape(b) and np.allclose(a, b, 1e-12, 1e-12))
        for a, b in zip(leaves(before), leaves(after), strict=False)
    )


@contextmanager
def forbidding(forbidden: Sequence[Any], check_file: str, code: Code) -> Iterator[None]:
    """Fail if, in this block, the learner's code calls these functions or modules.

    Python's profiling hook is told of every call, under whatever name it is made.
    """
    modules = tuple(f"{m.__name__}." for m in forbidden if inspect.ismodule(m))
    functions = {inspect.unwrap(f).__code__ for f in forbidden if inspect.isfunction(f)}
    found: list[str] = []

    def hook(frame: FrameType, event: str, _: Any) -> None:
        if event != "call" or found or frame.f_globals.get("Package") is Package:
            return  # NumPy imports its own parts through the learner's `Package`
        module = frame.f_globals.get("__name__")
        if frame.f_code in functions or f"{module}.".startswith(modules):
            caller = frame.f_back
            # The search stops at the check, which may call the library itself.
            while caller and caller.f_code.co_filename != check_file:
                file = caller.f_code.co_filename
                if file.startswith(MINE) or caller.f_code is enter.__code__:
                    line = code.quote(file, caller.f_lineno)
                    found.append(f"{line}This calls {module}.{frame.f_code.co_name}.")
                    return
                caller = caller.f_back

    before = sys.getprofile()
    sys.setprofile(hook if forbidden else before)
    try:
        yield
    finally:
        sys.setprofile(before)
        if found:
            raise Borrowed(found[0], "The library may not do this piece for you.")


class Printed(io.BytesIO):
    """The beginning of what was printed. An endless loop cannot fill it."""

    def write(self, data: Any) -> int:
        super().write(data[: max(600 - self.tell(), 0)])
        return len(data)

    def close(self) -> None:
        """It stays open, to be read after its stream has gone."""


@contextmanager
def quietly(printed: Printed) -> Iterator[None]:
    stream = io.TextIOWrapper(printed, "utf-8", "replace", "\n", write_through=True)
    with (
        redirect_stdout(stream),
        redirect_stderr(stream),
        warnings.catch_warnings(),
        np.errstate(all="ignore"),  # which also undoes the learner's `np.seterr`
    ):
        warnings.simplefilter("ignore")  # an overflow shows in the result
        yield
