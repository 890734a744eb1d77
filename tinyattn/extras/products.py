"""Products of tensors. Each is arranged as a matrix product, which is the fast op."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import ops
from ..tensor import Operand, Tensor
from .shapes import moveaxis


def dot(a: Operand, b: Operand) -> Tensor:
    """Like a @ b, but every matrix of a is multiplied by every matrix of b."""
    a, b = ops.operands(a, b)
    if 0 in (a.ndim, b.ndim):
        return ops.multiply(a, b)
    if b.ndim <= 2:
        return ops.matmul(a, b)
    b = moveaxis(b, -2, 0)
    columns = b.reshape(len(b), math.prod(b.shape[1:]))
    return ops.matmul(a, columns).reshape(a.shape[:-1] + b.shape[1:])


def outer(a: Operand, b: Operand) -> Tensor:
    """y_ij = a_i b_j, once both are flattened."""
    a, b = ops.operands(a, b)
    return ops.multiply(a.reshape(a.size, 1), b.reshape(-1))


class Term(NamedTuple):
    """A tensor with a label for each axis."""

    x: Tensor
    labels: str


def einsum(subscripts: str, *operands: Operand, optimize: object = True) -> Tensor:
    """Multiply the operands, and sum over each letter that the output lacks.

    "btd,bsd->bts" means y[b, t, s] = Σ_d first[b, t, d] second[b, s, d]. The operands
    are multiplied two at a time, the pair with the smallest result first. That is so
    whatever `optimize` says; the argument is there because NumPy has it.
    """
    xs = ops.operands(*operands)
    inputs, output = parse(subscripts, xs)
    sizes = sizes_of(inputs, xs)
    terms = [simplified(x, labels, sizes) for x, labels in zip(xs, inputs, strict=True)]

    def needed_after(pair: tuple[int, int]) -> set[str]:
        others = [term.labels for n, term in enumerate(terms) if n not in pair]
        own = {*terms[pair[0]].labels, *terms[pair[1]].labels}
        return own & set(output).union(*others)

    while len(terms) > 1:
        pairs = itertools.combinations(range(len(terms)), 2)
        i, j = min(pairs, key=lambda p: math.prod(sizes[c] for c in needed_after(p)))
        terms[i] = multiplied(terms[i], terms[j], needed_after((i, j)))
        del terms[j]
    return grouped(summed(terms[0], set(output)), output).astype(xs[0].dtype)


def parse(subscripts: str, xs: list[Tensor]) -> tuple[list[str], str]:
    """The labels of each input and of the output, with each "..." written out."""
    if not isinstance(subscripts, str):
        raise ValueError('einsum needs an equation first, such as "ij,jk->ik".')
    try:  # NumPy checks the equation, on arrays of one element
        np.einsum(subscripts, *(np.ones((1,) * x.ndim) for x in xs))
    except ValueError as error:
        shapes = ", ".join(str(x.shape) for x in xs)
        raise ValueError(f"{subscripts!r} does not fit {shapes}: {error}") from None
    left, arrow, output = subscripts.replace(" ", "").partition("->")
    inputs = left.split(",")
    batch = ""  # labels for the axes of the longest "..."; they line up at the right
    for n, (labels, x) in enumerate(zip(inputs, xs, strict=True)):
        spare = x.ndim - len(labels.replace("...", ""))
        dots = "".join(chr(ord("①") + i) for i in reversed(range(spare)))
        inputs[n], batch = labels.replace("...", dots), max(batch, dots, key=len)
    if not arrow:  # the letters that are used once, in alphabetical order
        once = [c for c in left if c.isalpha() and left.count(c) == 1]
        output = "..." + "".join(sorted(once))
    return inputs, output.replace("...", batch)


def sizes_of(inputs: list[str], xs: list[Tensor]) -> dict[str, int]:
    """Each label's length. A length of 1 broadcasts, but not inside one tensor."""
    sizes: dict[str, int] = {}
    for labels, x in zip(inputs, xs, strict=True):
        own = dict(zip(labels, x.shape, strict=True))
        for c, n in zip(labels, x.shape, strict=True):
            known = sizes.get(c, 1)
            if n != own[c] or (n != known and 1 not in (n, known)):
                name, shapes = c if c.isalpha() else "...", [x.shape for x in xs]
                raise ValueError(f"einsum's lengths of {name!r} differ in {shapes}.")
            sizes[c] = known if n == 1 else n
    return sizes


def simplified(x: Tensor, labels: str, sizes: dict[str, int]) -> Term:
    """Take the diagonal where a label is repeated, and drop the axes that broadcast."""
    own = dict(zip(labels, x.shape, strict=True))
    if len(own) < len(labels):
        grids = dict(zip(own, np.indices([*own.values()], sparse=True), strict=True))
        x = x[tuple(grids[c] for c in labels)]
    kept = "".join(c for c in own if own[c] == sizes[c])
    return Term(x.reshape([own[c] for c in kept]), kept)


def multiplied(a: Term, b: Term, needed: set[str]) -> Term:
    """The product, summed over every label that is not needed later."""
    a, b = summed(a, needed | set(b.labels)), summed(b, needed | set(a.labels))
    batch = "".join(c for c in a.labels if c in b.labels and c in needed)
    inner = "".join(c for c in a.labels if c in b.labels and c not in needed)
    rows = "".join(c for c in a.labels if c not in b.labels)
    columns = "".join(c for c in b.labels if c not in a.labels)
    left = grouped(a, [*batch, rows, inner])
    right = grouped(b, [*batch, inner, columns])
    y = left @ right if inner else left * right
    sizes = dict(zip(a.labels + b.labels, a.x.shape + b.x.shape, strict=True))
    labels = batch + rows + columns
    return Term(y.reshape([sizes[c] for c in labels]), labels)


def summed(term: Term, needed: set[str]) -> Term:
    axes = tuple(i for i, c in enumerate(term.labels) if c not in needed)
    kept = "".join(c for c in term.labels if c in needed)
    return Term(term.x.sum(axes), kept) if axes else term


def grouped(term: Term, groups: Sequence[str]) -> Tensor:
    """The tensor with one axis for each group of labels."""
    sizes = dict(zip(term.labels, term.x.shape, strict=True))
    x = ops.transpose(term.x, [term.labels.index(c) for c in "".join(groups)])
    return x.reshape([math.prod(sizes[c] for c in group) for group in groups])
