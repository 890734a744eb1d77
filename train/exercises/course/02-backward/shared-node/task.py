"""Find the bug: an autograd that is right on all its own examples.

Here is a whole engine for single numbers. A program is a list of steps, in the order in
which they run. Each gives a new name to an op on earlier names, so this is tanh(a b):

    [("h", "mul", ["a", "b"]), ("y", "tanh", ["h"])]

`gradients` must return the last step's value y, and ∂y/∂x for each input x. It is right
for tanh(a b), and for a b + c. A recurrent network trained with it learns almost
nothing. There is one bug. Fix it, without tinyattn.
"""

import math

Step = tuple[str, str, list[str]]  # a new name, an op, and the names of its arguments

FORWARD = {"add": lambda a, b: a + b, "mul": lambda a, b: a * b, "tanh": math.tanh}
SLOPES = {  # the derivative of the result by each argument
    "add": lambda a, b: [1.0, 1.0],
    "mul": lambda a, b: [b, a],
    "tanh": lambda a: [1 - math.tanh(a) ** 2],
}


def gradients(
    program: list[Step], inputs: dict[str, float]
) -> tuple[float, dict[str, float]]:
    values = dict(inputs)
    for name, op, arguments in program:
        values[name] = FORWARD[op](*(values[x] for x in arguments))

    last = program[-1][0]
    grads = dict.fromkeys(values, 0.0)
    grads[last] = 1.0
    for name, op, arguments in reversed(program):
        slopes = SLOPES[op](*(values[x] for x in arguments))
        for x, slope in zip(arguments, slopes, strict=True):
            grads[x] = slope * grads[name]
    return values[last], {x: grads[x] for x in inputs}
