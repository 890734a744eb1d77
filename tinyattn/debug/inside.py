"""Look inside a model without editing it: record what a part gives, or replace it.

For the length of a block, the part gets an attribute that hides its class's method.
That attribute is a `Tap`. It calls the method, and then shows the result to the hooks
that the calling thread has in `mode.hooks`. Other threads notice nothing.
"""

import difflib
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..autograd import record
from ..mode import mode
from ..nest import Nest, leaves, map_nest
from ..nn.module import Module
from ..tensor import Tensor
from .raw import also_watching

# A module's output is what one of these returns. A decoder calls `read` on attention
# with cached keys, `step` on a recurrent layer, and `after` on a residual connection.
MAIN_METHODS = ("forward", "read", "step", "after")

LOCK = threading.Lock()  # several threads may open blocks on one model


@dataclass
class Call:
    """One use of a watched part."""

    inputs: tuple[Any, ...]
    keywords: dict[str, Any]
    output: Nest
    _gradients: dict[int, Tensor] = field(repr=False)  # by the id of an output

    @property
    def gradient(self) -> Nest:
        """∂loss/∂output in the latest backward pass; None where none has arrived."""
        return map_nest(lambda y: self._gradients.get(id(y)), self.output)


@dataclass(eq=False)
class Hook:
    """What one block wants done with the output of one part."""

    name: str
    module: Module
    methods: list[str]
    change: Callable[[Nest], Nest] | None = None  # for `replace`
    calls: list[Call] = field(default_factory=list)  # for `watch`
    used: bool = False
    running: str | None = None  # so `forward` and the `read` inside it count as one


@contextmanager
def watch(model: Module, *names: str) -> Iterator[dict[str, list[Call]]]:
    """Record every call of the named parts, in this block and in this thread.

    It gives a dict from each name to its calls. A name is that of a submodule, as in
    `state_dict()`, or that of a method: "encoder", "attention.score.keys".
    """
    if not names:
        raise ValueError('Name the parts to watch, as in watch(model, "encoder").')
    hooks = {name: Hook(name, *find(model, name)) for name in names}
    with installed(list(hooks.values())):
        yield {name: hook.calls for name, hook in hooks.items()}


@contextmanager
def replace(model: Module, name: str, f: Callable[[Nest], Nest]) -> Iterator[None]:
    """In this block and in this thread, the named part gives f(output) instead."""
    if not callable(f):
        raise TypeError("Give a function of the old output, such as `lambda y: 0 * y`.")
    edited, rest = Trail(), Trail()

    def change(old: Nest) -> Nest:
        new = changed(name, f, old)
        if len(leaves(new)) > 1:
            for a, b in zip(leaves(old), leaves(new), strict=True):
                if isinstance(b, Tensor):
                    (rest if a is b or (a == b).all() else edited).start(b)
                elif not np.array_equal(a, b):  # such as a mask, which leaves no trail
                    edited.is_used = True
        return new

    hook = Hook(name, *find(model, name), change=change)
    with installed([hook]), also_watching(edited.follow), also_watching(rest.follow):
        yield
    if edited.tensors and rest.is_used and not edited.is_used:
        scores = [f"{name}.{key}".lstrip(".") for key, _ in hook.module.named_modules()]
        score = ", ".join(key for key in scores if key.endswith("score"))
        advice = f" To change the attention weights, replace {score}." if score else ""
        raise ValueError(
            f"The model computes nothing from what you changed in the output of "
            f"{name!r}; it goes on with the rest of that output.{advice}"
        )


class Trail:
    """Follows some tensors from op to op, until one is combined with another tensor.

    What is only stacked or averaged, as attention weights are for a picture, is unused.
    """

    def __init__(self) -> None:
        self.tensors: set[Tensor] = set()
        self.is_used = False

    def start(self, x: Tensor) -> None:
        if not self.is_used:
            self.tensors.add(x)

    def follow(self, op: str, inputs: Sequence[Tensor], outputs: list[Tensor]) -> None:
        if not self.is_used and not self.tensors.isdisjoint(inputs):
            others = any(x.ndim and x not in self.tensors for x in inputs)
            self.is_used = others and op not in ("stack", "concatenate")
            self.tensors.update(outputs)


def find(model: Module, name: str) -> tuple[Module, list[str]]:
    """The module that a name means, and the methods whose results are its output."""
    if not (isinstance(model, Module) and isinstance(name, str)):
        raise TypeError(
            'Give a module and a name, such as run.model and "encoder"; '
            f"not {type(model).__name__} and {type(name).__name__}."
        )
    modules = dict(model.named_modules())
    if name in modules:
        return modules[name], [m for m in MAIN_METHODS if is_method(modules[name], m)]
    owner, _, method = name.rpartition(".")
    if owner in modules and is_method(modules[owner], method):
        return modules[owner], [method]
    known = [*filter(None, modules)]
    known += [m for key, module in modules.items() for m in other_methods(key, module)]
    near = difflib.get_close_matches(name, known, 5, cutoff=0)
    raise ValueError(
        f"{type(model).__name__} has no submodule or method {name!r}. The nearest "
        f"names are: {', '.join(near) or 'none'}."
    )


def other_methods(name: str, module: Module) -> list[str]:
    """The full names of the methods that give something other than its output."""
    own = sorted(set(dir(type(module))) - {*dir(Module), *MAIN_METHODS})
    return [f"{name}.{m}".lstrip(".") for m in own if is_method(module, m)]


def is_method(module: Module, name: str) -> bool:
    found = getattr(module, name, None)
    return callable(found) and not isinstance(found, Module)


@contextmanager
def installed(hooks: list[Hook], must_run: bool = True) -> Iterator[None]:
    with ExitStack() as stack, mode.set(hooks=(*mode.hooks, *hooks)):
        for hook in hooks:
            for method in hook.methods:
                stack.enter_context(tapped(hook.module, method))
        yield
    for hook in hooks:
        if must_run and not hook.used:
            is_module = set(hook.methods) <= set(MAIN_METHODS)
            names = ", ".join(other_methods(hook.name, hook.module) * is_module)
            advice = f" If it is used through a method, name that: {names}."
            raise RuntimeError(
                f"{hook.name!r} was never called in this block, by this thread. Run "
                f"the model inside the block.{advice if names else ''}"
            )


@contextmanager
def tapped(module: Module, method: str) -> Iterator[None]:
    """The method has a tap for as long as any block needs one."""
    attributes = vars(module)
    with LOCK:
        tap = attributes.get(method)
        if not isinstance(tap, Tap):
            tap = attributes[method] = Tap(module, method)
        tap.blocks += 1
    try:
        yield
    finally:
        with LOCK:
            tap.blocks -= 1
            if not tap.blocks and tap.hides_attribute:
                attributes[method] = tap.original
            elif not tap.blocks:
                del attributes[method]


class Tap:
    """Stands in for one method of one module."""

    def __init__(self, module: Module, method: str) -> None:
        self.module, self.method = module, method
        self.original = getattr(module, method)
        self.hides_attribute = method in vars(module)
        self.blocks = 0

    def __call__(self, *inputs: Any, **keywords: Any) -> Nest:
        hooks = [hook for hook in mode.hooks if self.serves(hook)]
        outermost = [hook for hook in hooks if hook.running is None]
        for hook in outermost:
            hook.used, hook.running = True, self.method
        try:
            output = self.original(*inputs, **keywords)
        finally:
            for hook in outermost:
                hook.running = None
        for hook in hooks:
            if hook.change is not None:
                output = hook.change(output)
        for hook in hooks:  # afterwards, to record what the model really goes on with
            if hook.change is None:
                output, gradients = keeping_gradients(output)
                hook.calls.append(Call(inputs, keywords, output, gradients))
        return output

    def serves(self, hook: Hook) -> bool:
        mine = hook.module is self.module and self.method in hook.methods
        return mine and hook.running in (None, self.method)


def keeping_gradients(output: Nest) -> tuple[Nest, dict[int, Tensor]]:
    """The same output, and a dict that each backward pass fills with its gradients."""
    gradients: dict[int, Tensor] = {}

    def keep(dy: Tensor, y: Tensor) -> Tensor:
        gradients[id(y)] = dy.detach()
        return dy

    def watched(y: Any) -> Any:
        learns = isinstance(y, Tensor) and y.requires_grad and mode.grad
        return record(y.data, (y, keep)) if learns else y

    return map_nest(watched, output), gradients


def changed(name: str, f: Callable[[Nest], Nest], output: Nest) -> Nest:
    """f(output), with the dtypes and devices of the output that it replaces."""
    new = f(output)
    if form(new) != form(output):
        raise ValueError(
            f"{name!r} gave {form(output)}, but your function returned {form(new)}. "
            "Return the same shapes, in the same arrangement."
        )

    def like(old: Any, y: Any) -> Any:
        if not isinstance(old, Tensor):
            return y
        y = y if isinstance(y, Tensor) else Tensor(y)
        return y.astype(old.dtype).to(old.device)

    return map_nest(like, output, new)


def form(nest: Nest) -> Any:
    """The nest with shapes in place of arrays. Lists and tuples count as alike."""
    if isinstance(nest, dict):
        return {key: form(part) for key, part in nest.items()}
    if isinstance(nest, list | tuple):
        return [form(part) for part in nest]
    return getattr(nest, "shape", type(nest).__name__)
