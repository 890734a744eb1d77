"""Tell one backward pass in words, op by op."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..autograd import Node, grad, no_grad, reverse_topological_order, unbroadcast
from ..tensor import Tensor


class Text(str):
    """A string that a prompt or a notebook shows as `print` would."""

    def __repr__(self) -> str:
        return str(self)


def trace_backward(y: Tensor, /, **names: Tensor) -> str:
    """The ops that made y, then what each one's rule hands back, in the engine's order.

    Name the tensors that you care about: `trace_backward(loss, loss=loss, w=w)`. Like
    `grad`, it changes nothing: no `.grad` is set and the graph is kept.
    """
    graph = NamedGraph(y, names)
    name, d = graph.names, graph.gradients
    leaves = [x for x in name if not x.node]
    lines = ["Forward"]
    lines += [f"  {name[x]} = {brief(x)}" for x in leaves]
    lines += [f"  {graph.equation(x)} = {brief(x)}" for x in name if x.node]
    lines += [f"Backward, from d{name[y]} = {brief(d[y])}"]
    sums: dict[Tensor, Tensor] = {}
    with no_grad():
        for number, node in enumerate(reversed(graph.nodes), 1):
            ys = node.outputs()
            made = ", ".join(name[out] for out in ys)
            given = ", ".join(f"d{name[out]} = {brief(d[out])}" for out in ys)
            lines.append(f"  {number}. {made} = {graph.call(node)}, with {given}")
            lines += [f"       {term}" for term in terms(graph, node, sums)]
    lines += ["Gradients"]
    lines += [f"  d{name[x]} = {brief(d[x])}" for x in leaves if x.requires_grad]
    return Text("\n".join(lines))


def terms(graph: "NamedGraph", node: Node, sums: dict[Tensor, Tensor]) -> Iterator[str]:
    """Run one op's rule, and tell what it adds to the gradient of each input."""
    ys = node.outputs()
    dxs = node.backward([graph.gradients[y] for y in ys], ys)
    for x, dx in zip(node.inputs, dxs, strict=True):
        if dx is None or not x.requires_grad:
            continue
        term, first = unbroadcast(dx, x), x not in sums
        sums[x] = term if first else sums[x] + term
        line = f"d{graph.names[x]} += {brief(term)}"
        if dx.shape != x.shape:
            line += f", unbroadcast from {dx.shape}"
        yield line if first else f"{line}, which makes {brief(sums[x])}"


class NamedGraph:
    """All that led to y, the earliest first, with names and with gradients.

    A tensor that was given no name is x1, x2, ... if it is a leaf, c1, c2, ... if it is
    a constant, and otherwise t1, t2, ... A plain number stands for itself.
    """

    def __init__(self, y: Tensor, names: dict[str, Tensor]) -> None:
        for name, x in [("The result", y), *names.items()]:
            if not isinstance(x, Tensor):
                raise TypeError(f"{name} must be a Tensor, not {type(x).__name__}.")
        if y.size != 1:
            raise ValueError(f"The result has shape {y.shape}: sum it to one number.")
        self.nodes = reverse_topological_order(y)[::-1]
        used = [x for node in self.nodes for x in [*node.inputs, *node.outputs()]]
        tensors = list(dict.fromkeys([*used, y]))
        wanted = [x for x in tensors if x.requires_grad]
        self.gradients = dict(zip(wanted, grad(y, wanted), strict=True))

        given = {} if "y" in names else {y: "y"}
        given |= {x: name for name, x in names.items()}
        counters = {letter: itertools.count(1) for letter in "xct"}
        self.names: dict[Tensor, str] = {}
        for x in tensors:
            if x in given:
                self.names[x] = given[x]
            elif x.requires_grad or x.ndim:
                letter = "t" if x.node else "x" if x.requires_grad else "c"
                numbered = (f"{letter}{n}" for n in counters[letter])
                self.names[x] = next(name for name in numbered if name not in names)

    def call(self, node: Node) -> str:
        arguments = [self.names.get(x) or brief(x) for x in node.inputs]
        return f"{node.op}({', '.join(arguments)})"

    def equation(self, x: Tensor) -> str:
        """Such as `h = tanh(t1)`, or `a = split(h)[0]`; for a leaf, its name alone."""
        if not x.node:
            return self.names[x]
        outputs = {y: f"[{i}]" for i, y in enumerate(x.node.outputs())}
        which = outputs[x] if len(outputs) > 1 else ""
        return f"{self.names[x]} = {self.call(x.node)}{which}"


def brief(x: Tensor, most: int = 12) -> str:
    """The values on one line. Of a large tensor, only the first few."""
    values = x.numpy()
    if values.size > most:
        return f"[{', '.join(map(number, values.flat[:3]))}, ...] of shape {x.shape}"
    text = np.array2string(values, separator=", ", formatter={"all": number})
    return " ".join(text.split())


def number(value: Any) -> str:
    return f"{value + 0:.4g}"  # adding 0 turns -0 into 0
