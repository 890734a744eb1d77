"""Gradients that are computed later, many terms at once.

A recurrent network uses one weight at every step, so its gradient is a sum of many
small terms. Computing them together is much faster than one by one. The engine needs
to know nothing of this: it adds the terms with `+`, as it adds any tensors.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from ..backend import Array
from ..mode import mode
from ..tensor import Operand, Shape, Tensor

Compute: TypeAlias = Callable[[list[Any]], Array]  # from several terms to their sum


class DeferredGradient(Tensor):
    """A tensor whose values are computed when they are first read.

    Until then, adding to it only collects the terms, by the function that sums them.
    """

    shape: Shape = ()
    dtype: Any = None

    def __init__(self, shape: Shape, dtype: Any, terms: dict[Compute, list[Any]]):
        self.shape, self.dtype, self.terms = shape, dtype, terms

    @property  # not cached_property, whose lock would make threads wait for each other
    def data(self) -> Array:
        if self.terms:
            self.value = add_up([f(parts) for f, parts in self.terms.items()])
            self.terms = {}
        return self.value

    def __add__(self, other: Operand) -> Tensor:
        alike = isinstance(other, Tensor) and other.shape == self.shape
        if mode.grad or not (self.terms and alike and other.dtype == self.dtype):
            return super().__add__(other)
        terms = dict(self.terms)  # a copy: one dy may be handed to several inputs
        more = getattr(other, "terms", None) or {add_up: [other.data]}
        for compute, parts in more.items():
            parts = terms.get(compute, []) + parts
            terms[compute] = [add_up(parts)] if compute is add_up else parts
        return DeferredGradient(self.shape, self.dtype, terms)

    __radd__ = __add__


def add_up(arrays: Sequence[Array]) -> Array:
    return sum(arrays[1:], arrays[0])


def deferred(like: Tensor | Array, compute: Compute, term: Any) -> Tensor:
    """One term of a gradient that has the shape and dtype of `like`."""
    return DeferredGradient(like.shape, like.dtype, {compute: [term]})
