"""Stage 1: autograd for single numbers.

Training needs to know how the loss changes when each weight changes a little. The chain
rule gives that. If y is computed from x, and the loss from y, then

    ∂loss/∂x = ∂loss/∂y · ∂y/∂x

If x is used several times, each use adds one such term. So every result remembers its
`edges`: for each input x, the pair (x, ∂y/∂x). `backward` then follows the edges from
the loss back to the weights.
"""

from __future__ import annotations

import math
from typing import Any


def backward_order(last: Any) -> list[Any]:
    """`last` and all that it was computed from, once each. Each is before its inputs.

    The inputs of a node y are `[x for x, _ in y.edges]`. One way is to count first how
    often each node is used, and to list a node when all its users have been listed. Do
    not use recursion: a long sentence makes a graph thousands of nodes deep.
    """
    uses: dict[Any, int] = {}
    stack = [last]
    while stack:
        for x, _ in stack.pop().edges:
            if x not in uses:
                stack.append(x)
            uses[x] = uses.get(x, 0) + 1
    order = [last]
    for y in order:  # the list grows while we walk along it
        for x, _ in y.edges:
            uses[x] -= 1
            if uses[x] == 0:
                order.append(x)
    return order


class Value:
    """A number in `data`, and ∂loss/∂number in `grad`.

    For example, y = 3 x would be `Value(3 * x.data, (x, 3.0))`.
    """

    def __init__(self, data: float, *edges: tuple[Value, float]) -> None:
        self.data, self.edges, self.grad = data, edges, 0.0

    def __add__(self, other: Value) -> Value:
        """y = a + b, so ∂y/∂a = 1 and ∂y/∂b = 1."""
        return Value(self.data + other.data, (self, 1.0), (other, 1.0))

    def __mul__(self, other: Value) -> Value:
        """y = a b, so ∂y/∂a = b and ∂y/∂b = a."""
        return Value(self.data * other.data, (self, other.data), (other, self.data))

    def tanh(self) -> Value:
        """y = tanh x, so ∂y/∂x = 1 - y²."""
        y = math.tanh(self.data)
        return Value(y, (self, 1 - y * y))

    def backward(self) -> None:
        """Take this value as the loss, and fill in the `grad` of all that it came from.

        Its own `grad` is 1. Each edge adds its term to the `grad` that x has already.
        """
        self.grad = 1.0
        for y in backward_order(self):
            for x, slope in y.edges:
                x.grad += y.grad * slope


def demo() -> None:
    """One neuron, tanh(w x + b), learns to answer 0.5 for x = 1 and -0.9 for x = -1."""
    w, b = Value(0.1), Value(0.0)
    for step in range(41):
        loss = Value(0.0)
        for x, target in [(1.0, 0.5), (-1.0, -0.9)]:
            error = (w * Value(x) + b).tanh() + Value(-target)
            loss = loss + error * error
        loss.backward()
        if step % 10 == 0:
            print(f"step {step}: loss {loss.data:.4f}, w {w.data:.2f}, b {b.data:.2f}")
        w, b = Value(w.data - 0.3 * w.grad), Value(b.data - 0.3 * b.grad)


if __name__ == "__main__":
    demo()
