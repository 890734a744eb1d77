"""`Module`: an object that can list the parameters inside it."""

import reprlib
import textwrap
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .. import backend, noise
from ..autograd import no_grad
from ..tensor import Operand, Tensor

M = TypeVar("M", bound="Module")


class Buffer(Tensor):
    """A tensor that a module saves, and that `-=` and its like update."""

    is_parameter = True

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "data" and isinstance(value, Tensor):  # p.data = p.data - p.grad
            value = value.data
        super().__setattr__(name, value)


class Parameter(Buffer):
    """A tensor that a module saves and, if it requires a gradient, learns."""

    def __init__(self, data: Operand, requires_grad: bool = True) -> None:
        super().__init__(data, requires_grad)


def uniform(*shape: int, fan_in: int) -> Parameter:
    """Weights from U(-1/√n, 1/√n), so that outputs are about as large as inputs."""
    values = noise.generator().uniform(-1, 1, shape) / fan_in**0.5
    return Parameter(values.astype(np.float32))


def contents(
    root: Any, repeats: bool = False, deep: bool = True
) -> Iterator[tuple[str, Any]]:
    """Everything inside, by dotted name. A shared object comes once, unless `repeats`.

    Unless `deep`, it looks into lists, tuples and dicts, but not into modules.
    """
    seen: set[int] = set()
    stack: list[tuple[str, Any, set[int]]] = [("", root, set())]
    while stack:
        name, value, owners = stack.pop()
        if id(value) in (owners if repeats else seen):  # it may point to its owner
            continue
        seen.add(id(value))
        yield name.lstrip("."), value
        inside = vars(value) if deep and isinstance(value, Module) else value
        if isinstance(inside, list | tuple):
            inside = dict(enumerate(inside))
        if isinstance(inside, dict):
            owners = owners | {id(value)}
            stack += [(f"{name}.{k}", inside[k], owners) for k in reversed(inside)]


class Unmatched(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]


class Module:
    """Give it parameters and modules as attributes, and write `forward`.

    They are found in lists, tuples and dicts too. Nothing needs registering.
    """

    training: bool = True
    forward: Any

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.forward(*args, **kwargs)

    def __setattr__(self, name: str, value: Any) -> None:
        """A plain tensor in a parameter's place would be neither learned nor saved."""
        if isinstance(vars(self).get(name), Buffer | list | tuple | dict):
            new = dict(contents({name: value}, repeats=True))
            for key, old in contents({name: vars(self)[name]}):
                if isinstance(old, Buffer) and not isinstance(
                    new.get(key), Buffer | Module | None
                ):
                    kind = "Parameter" if isinstance(old, Parameter) else "Buffer"
                    raise TypeError(
                        f"`{key}` is a {kind.lower()}, so assign an nn.{kind} or None. "
                        "Or write `p -= step` inside `with ta.no_grad():`."
                    )
        super().__setattr__(name, value)

    def named_modules(self) -> list[tuple[str, "Module"]]:
        return [(name, m) for name, m in contents(self) if isinstance(m, Module)]

    def modules(self) -> list["Module"]:
        return [module for _, module in self.named_modules()]

    def named_children(self) -> list[tuple[str, "Module"]]:
        inside = contents(vars(self), repeats=True, deep=False)
        return [(name, m) for name, m in inside if isinstance(m, Module)]

    def named_parameters(
        self, *, remove_duplicate: bool = True
    ) -> list[tuple[str, Parameter]]:
        """A tied weight comes once, by its first name, unless you ask for all."""
        found = contents(self, repeats=not remove_duplicate)
        return [(name, p) for name, p in found if isinstance(p, Parameter)]

    def parameters(self) -> list[Parameter]:
        return [p for _, p in self.named_parameters()]

    def _saved(self) -> dict[str, Buffer]:
        """The parameters and buffers, each under all of its names."""
        found = contents(self, repeats=True)
        return {name: x for name, x in found if isinstance(x, Buffer)}

    def requires_grad_(self: M, requires_grad: bool = True) -> M:
        for p in self.parameters():
            p.requires_grad = bool(requires_grad) and p.dtype.kind == "f"
        return self

    def apply(self: M, fn: Callable[["Module"], object]) -> M:
        """Call fn on each module inside, and on a module after its children."""
        seen = set()

        def visit(module: Module) -> None:
            seen.add(id(module))
            for _, child in module.named_children():
                if id(child) not in seen:
                    visit(child)
            fn(module)

        visit(self)
        return self

    def extra_repr(self) -> str:
        """Its own settings, and the shapes of its own parameters."""
        own = contents(vars(self), repeats=True, deep=False)
        shapes = [f"{name}={p.shape}" for name, p in own if isinstance(p, Parameter)]
        settings = [
            f"{name}={value!r}"
            for name, value in vars(self).items()
            if isinstance(value, int | float | str) and name != "training"
        ]
        return ", ".join(shapes + settings)

    @reprlib.recursive_repr()  # a module may point to its owner
    def __repr__(self) -> str:
        inside = self.extra_repr()
        if lines := [f"({name}): {child!r}" for name, child in self.named_children()]:
            body = "\n".join([inside, *lines]).strip()
            inside = f"\n{textwrap.indent(body, '  ')}\n"
        return f"{type(self).__name__}({inside})"

    def zero_grad(self) -> None:
        for p in self.parameters():
            p.grad = None

    def train(self: M, training: bool = True) -> M:
        for module in self.modules():
            module.training = training
        return self

    def eval(self: M) -> M:
        return self.train(False)

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """No dropout and no graph in this block; then each mode is put back."""
        training = [module for module in self.modules() if module.training]
        try:
            if training:
                self.eval()
            with no_grad():
                yield
        finally:
            for module in training:
                module.training = True

    def to(self: M, device: str) -> M:
        for p in self._saved().values():
            p.data = backend.move(p.data, device)
            p.grad = None if p.grad is None else p.grad.to(device)
        return self

    def state_dict(self) -> dict[str, np.ndarray]:
        """Host copies of parameters and buffers. A tied weight's names share one."""
        saved = self._saved()
        copies = {p: p.numpy() for p in set(saved.values())}
        return {name: copies[p] for name, p in saved.items()}

    def load_state_dict(
        self, state: Mapping[str, Operand], strict: bool = True
    ) -> Unmatched:
        """Load all the weights, or none if any of them does not fit.

        One name of a tied weight is enough. Without `strict`, names may be missing or
        unknown, and they are returned.
        """
        mine = self._saved()
        new: dict[Buffer, Tensor] = {}
        for name, p in mine.items():
            if name in state:
                value = Tensor(state[name], dtype=p.dtype).to(p.device)
                if value.shape != p.shape:
                    raise misfit(name, p.shape, value.shape)
                first = new.setdefault(p, value)
                if first is not value and not np.array_equal(
                    first.numpy(), value.numpy(), equal_nan=True
                ):
                    raise ValueError(
                        f"{name} is tied to an earlier weight, but was given other "
                        "values. Untie the model, or remove one name from the state."
                    )
        missing = [name for name, p in mine.items() if p not in new]
        unexpected = [name for name in state if name not in mine]
        if strict and missing:
            raise misfit(missing[0], mine[missing[0]].shape, "nothing")
        if strict and unexpected:
            raise misfit(unexpected[0], "nothing", np.shape(state[unexpected[0]]))
        for p, value in new.items():
            p.data = value.data
        return Unmatched(missing, unexpected)


def misfit(name: str, needed: object, given: object) -> ValueError:
    return ValueError(
        f"For {name}, the model needs {needed} but was given {given}. "
        "Build the model with the settings that it was saved with."
    )
