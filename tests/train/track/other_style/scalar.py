from __future__ import annotations

import math
from typing import Any


def backward_order(last: Any) -> list[Any]:
    seen, done, todo = {id(last)}, [], [(last, iter(last.edges))]
    while todo:
        node, edges = todo[-1]
        for x, _ in edges:
            if id(x) not in seen:
                seen.add(id(x))
                todo.append((x, iter(x.edges)))
                break
        else:
            done.append(node)
            todo.pop()
    return done[::-1]


class Value:
    def __init__(self, data: float, *edges: tuple[Value, float]) -> None:
        self.data, self.edges, self.grad = data, edges, 0.0

    def __add__(self, other: Value) -> Value:
        return Value(self.data + other.data, (other, 1), (self, 1))

    def __mul__(self, other: Value) -> Value:
        return Value(self.data * other.data, (other, self.data), (self, other.data))

    def tanh(self) -> Value:
        y = math.tanh(self.data)
        return Value(y, (self, (1 - y) * (1 + y)))

    def backward(self) -> None:
        self.grad = 1
        for node in backward_order(self):
            for x, slope in node.edges:
                x.grad += slope * node.grad
