# exercise: shared-node
import math

import numpy as np


def gradients(program, inputs):
    seeds = zip(inputs.items(), np.eye(len(inputs)), strict=True)
    known = {name: (value, seed) for (name, value), seed in seeds}
    for name, op, arguments in program:
        (a, da), (b, db) = known[arguments[0]], known[arguments[-1]]
        known[name] = {
            "add": (a + b, da + db),
            "mul": (a * b, a * db + b * da),
            "tanh": (math.tanh(a), (1 - math.tanh(a) ** 2) * da),
        }[op]
    y, dy = known[program[-1][0]]
    return [y, dict(zip(inputs, dy, strict=True))]
