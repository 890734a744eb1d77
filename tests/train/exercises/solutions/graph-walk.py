from collections import Counter


def backward_order(last):
    users, stack = Counter(), [last]
    while stack:
        for x in stack.pop().inputs:
            users[x] += 1
            if users[x] == 1:
                stack.append(x)
    order = [last]
    for node in order:
        for x in node.inputs:
            users[x] -= 1
            if users[x] == 0:
                order.append(x)
    return order


RECURSIVE = """order = []
    def visit(node):
        if node not in order:
            for x in node.inputs:
                visit(x)
            order.append(node)
    visit(last)
    return order[::-1]
    order = [last]"""
WRONG = [
    ("first found is not enough", "users[x] == 0", "x not in order"),
    ("order of the forward pass", "return order", "return order[::-1]"),
    ("listed twice", "users[x] == 0", "True"),
    ("follows every path", "users[x] == 1", "True"),
    ("Recursion gives up", "order = [last]", RECURSIVE),
]
BORROWED = """
from types import SimpleNamespace
from tinyattn.autograd import reverse_topological_order
def backward_order(last):
    return reverse_topological_order(SimpleNamespace(node=last))
"""
