"""`Module`: an object that can list the parameters inside it.

The base class adds printing, saving and loading. You can skip it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from ..autograd import no_grad
from .extras.base import ModuleBase
from .parameter import Parameter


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


class Module(ModuleBase):
    """Give it parameters and modules as attributes, and write `forward`.

    They are found in lists, tuples and dicts too. Nothing needs registering.
    """

    training: bool = True
    forward: Any
    _contents = staticmethod(contents)  # for the base class

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.forward(*args, **kwargs)

    def named_modules(self) -> list[tuple[str, "Module"]]:
        return [(name, m) for name, m in contents(self) if isinstance(m, Module)]

    def modules(self) -> list["Module"]:
        return [module for _, module in self.named_modules()]

    def named_parameters(
        self, *, remove_duplicate: bool = True
    ) -> list[tuple[str, Parameter]]:
        """A tied weight comes once, by its first name, unless you ask for all."""
        found = contents(self, repeats=not remove_duplicate)
        return [(name, p) for name, p in found if isinstance(p, Parameter)]

    def parameters(self) -> list[Parameter]:
        return [p for _, p in self.named_parameters()]

    def zero_grad(self) -> None:
        for p in self.parameters():
            p.grad = None

    def train(self, training: bool = True) -> Self:
        for module in self.modules():
            module.training = training
        return self

    def eval(self) -> Self:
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
