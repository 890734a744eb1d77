"""Lets Python in WebAssembly free a deep graph. Import it before anything else.

Python frees a node's inputs by recursion. It normally stops before its stack is full,
but WebAssembly's stack is full much earlier, at about 500 nodes, and that ends Python.
So there, a node that is no longer needed waits in a list, which a loop empties.
Learners define such classes too, so we change each class as it is made.
"""

import builtins
from typing import Any

NODE_CLASSES = ("Value", "Tensor", "Node")
make_class = builtins.__build_class__
waiting: list[object] = []
is_freeing = False


def postpone(node: object) -> None:
    """Python calls this only once for each node. The second time, it frees the node."""
    global is_freeing
    if not is_freeing:
        is_freeing = True
        while waiting:
            # A node in a cycle is freed later, and must not lead to its inputs then.
            getattr(waiting.pop(), "__dict__", {}).clear()
        is_freeing = False
    waiting.append(node)


def make_class_that_waits(body: Any, name: str, /, *bases: Any, **options: Any) -> Any:
    made = make_class(body, name, *bases, **options)
    if name in NODE_CLASSES:
        made.__del__ = postpone
    return made


vars(builtins)["__build_class__"] = make_class_that_waits
