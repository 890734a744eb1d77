"""A table of a model's layers: their parameters, and the shapes that they give."""

from collections.abc import Iterable
from typing import Any

from ..mode import mode
from ..nest import leaves
from ..nn.module import Module, contents
from ..nn.parameter import Parameter
from .inside import Hook, find, installed
from .tracing import Text


def summary(model: Module, *inputs: Any, **keywords: Any) -> str:
    """A row for each module. With inputs, the model runs once, as in `evaluating()`.

    A count includes the modules inside. A tied weight is counted once in each row that
    holds it, so the total may be less than the sum of its parts.
    """
    if not isinstance(model, Module):
        raise TypeError(
            f"Give a module, such as run.model; not {type(model).__name__}."
        )
    outputs = output_shapes(model, inputs, keywords) if inputs or keywords else {}
    first_names = {p: name for name, p in model.named_parameters()}
    rows = [["Layer", "Class", "Parameters", "Output" if outputs else "", "Weights"]]
    for name, module in model.named_modules():
        count = f"{size(module.parameters()):,}"
        weights = own_weights(module, name, first_names)
        kind = type(module).__name__
        rows.append([name or "(all)", kind, count, outputs.get(name, ""), weights])
    learned = size(p for p in first_names if p.requires_grad)
    total = f"{size(first_names):,} parameters, of which {learned:,} learn."
    return Text("\n".join([*aligned(rows), total]))


def size(parameters: Iterable[Parameter]) -> int:
    return sum(p.size for p in parameters)


def own_weights(module: Module, path: str, first_names: dict[Parameter, str]) -> str:
    texts = []
    for name, p in contents(vars(module), repeats=True, deep=False):
        if isinstance(p, Parameter):
            is_first = first_names[p] == f"{path}.{name}".lstrip(".")
            text = f"{name} {p.shape}" if is_first else f"{name} = {first_names[p]}"
            texts.append(text if p.requires_grad else f"{text} frozen")
    return ", ".join(texts)


def output_shapes(
    model: Module, inputs: tuple[Any, ...], keywords: dict[str, Any]
) -> dict[str, str]:
    """What each module gave first, and how often it ran. Some may never run."""
    hooks = [Hook(name, *find(model, name)) for name, _ in model.named_modules()]
    with installed(hooks, must_run=False), model.evaluating(), mode.set(fused=False):
        model(*inputs, **keywords)
    texts = {}
    for hook in hooks:
        if hook.calls:
            arrays = leaves(hook.calls[0].output)
            shapes = [y.shape for y in arrays if hasattr(y, "shape")]
            text = " ".join(map(str, shapes[:2])) + (" ..." if shapes[2:] else "")
            count = len(hook.calls)
            texts[hook.name] = text if count == 1 else f"{text}, {count} calls"
    return texts


def aligned(rows: list[list[str]]) -> list[str]:
    """The counts stand on the right, and a column that is empty is left out."""
    columns = []
    for cells in zip(*rows, strict=True):
        if width := max(map(len, cells)):
            pad = str.rjust if cells[0] == "Parameters" else str.ljust
            columns.append([pad(cell, width) for cell in cells])
    return ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]
