"""PyTorch's `Module` and its containers."""

from collections.abc import Iterator
from functools import partialmethod
from typing import Any, Self

from ... import nn
from ...nn.module import contents
from ...tensor import Tensor
from ..creation import DTYPES
from ..methods import FILLS, to


class Module(nn.Module):
    """It lists what it holds as PyTorch does: by iterators, and in PyTorch's order."""

    _buffers: dict[str, bool] = {}  # their names, and whether `state_dict` has them

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._buffers:  # any tensor may take a buffer's place
            vars(self)[name] = value
        else:
            super().__setattr__(name, value)

    add_module = register_parameter = __setattr__

    def register_buffer(self, name: str, tensor: Any, persistent: bool = True) -> None:
        self._buffers = self._buffers | {name: persistent}
        setattr(self, name, None if tensor is None else nn.Buffer(tensor))

    def _walk(self, prefix: str = "") -> Iterator[tuple[str, Any, bool]]:
        """(name, thing, is it saved?) for itself, its tensors and then its children.

        As in PyTorch, a plain list or dict is not searched.
        """
        yield prefix.rstrip("."), self, False
        own = vars(self).items()
        for name, x in sorted(own, key=lambda x: not isinstance(x[1], nn.Parameter)):
            if isinstance(x, Tensor) and (x.is_parameter or name in self._buffers):
                yield prefix + name, x, self._buffers.get(name, True)
        for name, child in self.named_children():
            if isinstance(child, Module):
                yield from child._walk(f"{prefix}{name}.")
            else:  # one of tinyattn's own layers
                for key, x in contents({prefix + name: child}, repeats=True):
                    if isinstance(x, nn.Module | nn.Buffer):
                        yield key, x, isinstance(x, nn.Buffer)

    def _named(self, kind: Any, repeats: bool = False) -> Iterator[tuple[str, Any]]:
        seen = set()
        for name, x, _ in self._walk():
            if isinstance(x, kind) and (repeats or id(x) not in seen):
                seen.add(id(x))
                yield name, x

    def _saved(self) -> dict[str, Any]:
        return {name: x for name, x, is_saved in self._walk() if is_saved}

    def named_modules(self) -> Any:
        return self._named(nn.Module)

    def named_parameters(
        self, *, recurse: bool = True, remove_duplicate: bool = True
    ) -> Any:
        found = self._named(nn.Parameter, repeats=not remove_duplicate)
        return ((name, p) for name, p in found if recurse or "." not in name)

    def named_buffers(self) -> Iterator[tuple[str, Tensor]]:
        found = self._named(Tensor)
        return ((name, x) for name, x in found if not isinstance(x, nn.Parameter))

    def parameters(self, recurse: bool = True) -> Any:
        return (p for _, p in self.named_parameters(recurse=recurse))

    def buffers(self) -> Iterator[Tensor]:
        return (x for _, x in self.named_buffers())

    def named_children(self) -> list[tuple[str, Any]]:
        return [(name, m) for name, m in vars(self).items() if isinstance(m, nn.Module)]

    def children(self) -> Iterator[nn.Module]:
        return iter(dict.fromkeys(child for _, child in self.named_children()))

    def state_dict(self) -> dict[str, Any]:
        return {name: x.detach() for name, x in self._saved().items()}

    def zero_grad(self, set_to_none: bool = True) -> None:
        clear_gradients(self.parameters(), set_to_none)

    def to(self, *args: Any, **kwargs: Any) -> Self:
        """A dtype applies only to the tensors that hold floats."""
        for _, x in self._named(Tensor):
            new = to(x.detach(), *args, **kwargs)
            x.data = (new if x.dtype.kind == "f" else x.to(new.device)).data
            x.grad = None if x.grad is None else x.grad.to(x)
        return self

    cpu, cuda = partialmethod(to, "cpu"), partialmethod(to, "cuda")
    float, double = (
        partialmethod(to, DTYPES["float"]),
        partialmethod(to, DTYPES["double"]),
    )


def clear_gradients(parameters: Any, set_to_none: bool) -> None:
    for p in parameters:
        p.grad = None if set_to_none or p.grad is None else FILLS["zero"](p.grad)


class ModuleList(Module, nn.ModuleList):
    """Ours, with the methods above."""


class ParameterList(Module):
    """Its entries are its attributes "0", "1", ..."""

    def __init__(self, values: Any = ()) -> None:
        for i, p in enumerate(values):
            setattr(self, str(i), p if p.is_parameter else nn.Parameter(p))

    def __getitem__(self, index: Any) -> Any:
        return list(self._saved().values())[index]

    def __len__(self) -> int:
        return len(self._saved())


class ModuleDict(Module):
    """Its entries are its attributes."""

    def __init__(self, modules: Any = (), **more: nn.Module) -> None:
        vars(self).update(modules, **more)

    __setitem__, items = Module.__setattr__, Module.named_children

    def __getitem__(self, name: str) -> nn.Module:
        return dict(self.items())[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __len__(self) -> int:
        return len(self.keys())

    def keys(self) -> list[str]:
        return [name for name, _ in self.items()]

    def values(self) -> list[nn.Module]:
        return [module for _, module in self.items()]
