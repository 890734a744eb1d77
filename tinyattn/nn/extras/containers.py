"""Modules that hold a list of other modules, under PyTorch's names "0", "1", ..."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

from ..module import Module


class ModuleList(Module):
    """A list of modules. Unlike a plain list, it has a module's methods too."""

    def __init__(self, modules: Iterable[Module] | None = None) -> None:
        self.extend(modules or [])

    def _entries(self) -> dict[str, Module]:
        """They are attributes, because that is where a module's contents are found."""
        return {name: m for name, m in vars(self).items() if isinstance(m, Module)}

    def _put(self, name: str, module: Module) -> None:
        if not isinstance(module, Module):
            raise TypeError(
                f"{type(self).__name__} holds modules, such as nn.ReLU(), and not "
                f"{module!r:.40}. To give Sequential a list, write Sequential(*layers)."
            )
        setattr(self, name, module)

    def _renumber(self, modules: list[Module]) -> None:
        numbered = ModuleList(modules)  # first, so that a refusal changes nothing
        for name in self._entries():
            delattr(self, name)
        vars(self).update(numbered._entries())

    def __len__(self) -> int:
        return len(self._entries())

    def __iter__(self) -> Iterator[Module]:
        return iter(self._entries().values())

    def __getitem__(self, index: int | slice) -> Any:
        found = list(self)[index]
        return ModuleList(found) if isinstance(found, list) else found

    def __setitem__(self, index: int, module: Module) -> None:
        self._put(list(self._entries())[index], module)

    def __delitem__(self, index: int | slice) -> None:
        modules = list(self)
        del modules[index]
        self._renumber(modules)

    def insert(self, index: int, module: Module) -> None:
        modules = list(self)
        modules.insert(index, module)
        self._renumber(modules)

    def append(self, module: Module) -> Self:
        number = len(self)
        while str(number) in vars(self):  # a slice of a Sequential keeps its old names
            number += 1
        self._put(str(number), module)
        return self

    def extend(self, modules: Iterable[Module]) -> Self:
        for module in list(modules):
            self.append(module)
        return self

    __iadd__ = extend


class Sequential(ModuleList):
    """Each layer's output is the next one's input. One dict of layers names them."""

    def __init__(self, *layers: Any) -> None:
        if len(layers) == 1 and isinstance(layers[0], Mapping):
            for name, layer in layers[0].items():
                self._put(name, layer)
        else:
            self.extend(layers)

    def __getitem__(self, index: int | slice) -> Any:
        found = list(self._entries().items())[index]
        return Sequential(dict(found)) if isinstance(found, list) else found[1]

    def forward(self, x: Any) -> Any:
        for layer in self:
            x = layer(x)
        return x
