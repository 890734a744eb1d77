"""The base of `Module`: printing, freezing, moving, saving and loading."""

import reprlib
import textwrap
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from ... import backend
from ...tensor import Operand, Tensor
from ..parameter import Buffer, Parameter


class Unmatched(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]


class ModuleBase:
    _contents: Callable[..., Iterator[tuple[str, Any]]]

    def __setattr__(self, name: str, value: Any) -> None:
        """A plain tensor in a parameter's place would be neither learned nor saved."""
        if isinstance(vars(self).get(name), Buffer | list | tuple | dict):
            new = dict(self._contents({name: value}, repeats=True))
            for key, old in self._contents({name: vars(self)[name]}):
                allowed = isinstance(new.get(key), Buffer | ModuleBase | None)
                if isinstance(old, Buffer) and not allowed:
                    kind = "Parameter" if isinstance(old, Parameter) else "Buffer"
                    raise TypeError(
                        f"`{key}` is a {kind.lower()}, so assign an nn.{kind} or None. "
                        "Or write `p -= step` inside `with ta.no_grad():`."
                    )
        super().__setattr__(name, value)

    def named_children(self) -> list[tuple[str, Any]]:
        inside = self._contents(vars(self), repeats=True, deep=False)
        return [(name, m) for name, m in inside if isinstance(m, ModuleBase)]

    def _saved(self) -> dict[str, Buffer]:
        """The parameters and buffers, each under all of its names."""
        found = self._contents(self, repeats=True)
        return {name: x for name, x in found if isinstance(x, Buffer)}

    def requires_grad_(self: Any, requires_grad: bool = True) -> Any:
        for p in self.parameters():
            p.requires_grad = bool(requires_grad) and p.dtype.kind == "f"
        return self

    def apply(self, fn: Callable[[Any], object]) -> Self:
        """Call fn on each module inside, and on a module after its children."""
        seen = set()

        def visit(module: ModuleBase) -> None:
            seen.add(id(module))
            for _, child in module.named_children():
                if id(child) not in seen:
                    visit(child)
            fn(module)

        visit(self)
        return self

    def extra_repr(self) -> str:
        """Its own settings, and the shapes of its own parameters."""
        own = self._contents(vars(self), repeats=True, deep=False)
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

    def to(self, device: str) -> Self:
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
        new: dict[Buffer, np.ndarray] = {}
        for name in filter(state.__contains__, mine):
            p = mine[name]
            value = backend.move(Tensor(state[name], dtype=p.dtype).data, "cpu")
            if value.shape != p.shape:
                raise misfit(name, p.shape, value.shape)
            if p in new and not np.array_equal(new[p], value, equal_nan=True):
                raise ValueError(
                    f"{name} is tied to an earlier weight, but was given other values. "
                    "Untie the model, or remove one name from the state."
                )
            new[p] = value
        missing = [name for name, p in mine.items() if p not in new]
        unexpected = [name for name in state if name not in mine]
        if strict and missing:
            raise misfit(missing[0], mine[missing[0]].shape, "nothing")
        if strict and unexpected:
            raise misfit(unexpected[0], "nothing", np.shape(state[unexpected[0]]))
        for p, value in new.items():
            p.data = backend.move(value, p.device)
        return Unmatched(missing, unexpected)


def misfit(name: str, needed: object, given: object) -> ValueError:
    return ValueError(
        f"For {name}, the model needs {needed} but was given {given}. "
        "Build the model with the settings that it was saved with."
    )
