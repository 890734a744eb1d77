import math

FORWARD = {"add": lambda a, b: a + b, "mul": lambda a, b: a * b, "tanh": math.tanh}
SLOPES = {
    "add": lambda a, b: [1.0, 1.0],
    "mul": lambda a, b: [b, a],
    "tanh": lambda a: [1 - math.tanh(a) ** 2],
}


def gradients(program, inputs):
    values = dict(inputs)
    for name, op, arguments in program:
        values[name] = FORWARD[op](*(values[x] for x in arguments))
    last = program[-1][0]
    grads = dict.fromkeys(values, 0.0)
    grads[last] = 1.0
    for name, op, arguments in reversed(program):
        slopes = SLOPES[op](*(values[x] for x in arguments))
        for x, slope in zip(arguments, slopes, strict=True):
            grads[x] += slope * grads[name]
    return values[last], {x: grads[x] for x in inputs}


PAIRS = "zip(arguments, slopes, strict=True)"
WRONG = [
    ("meets first", "grads[x] += ", "grads[x] = grads[x] or "),
    ("One step uses x twice", PAIRS, f"dict({PAIRS}).items()"),
    ("averaged", "x: grads[x]", "x: grads[x] / sum(x in s[2] for s in program)"),
]
BORROWED = """
import tinyattn as ta
OPS = {"add": ta.ops.add, "mul": ta.ops.multiply, "tanh": ta.tanh}
def gradients(program, inputs):
    values = {x: ta.Tensor(v, True, float) for x, v in inputs.items()}
    for name, op, arguments in program:
        y = values[name] = OPS[op](*(values[x] for x in arguments))
    y.backward()
    return y.item(), {x: values[x].grad.item() for x in inputs}
"""
