"""Build: an order in which the backward pass can visit a graph.

A node's rule may run only when its own gradient is complete, that is, after the rules
of all the nodes that used it. Given the last node of a computation, list every node
that it came from, once each, so that a node stands before all of its inputs.

For h = f(x) and y = f(x, h), the only such order is [y, h, x]. Often there are several,
and any of them will do.

A node has `.inputs`, a list of nodes, and can go into a set or key a dict. Its name
says nothing about its place. A long sentence makes a graph thousands of nodes deep, in
which the paths are far too many to follow one by one.
"""


class Node:
    """For your own trials. The grader brings nodes like it."""

    def __init__(self, name: str, inputs: list["Node"]) -> None:
        self.name, self.inputs = name, inputs

    def __repr__(self) -> str:
        return self.name


def backward_order(last: Node) -> list[Node]:
    """`last` and all that it came from, with each node before its inputs."""
    raise NotImplementedError
