import math

import tinyattn as ta
from tinyattn import Tensor
from tinyattn.train.exercises import expect, expect_gradients, marks

FORBIDDEN = [ta]
ONE_USE = "A value that is used twice gets the gradient of only one of its uses."


@marks(1)
def used_once(work, random):
    """It is still right for tanh(a b)."""
    a, b = random.array(2).tolist()
    program = [("h", "mul", ["a", "b"]), ("y", "tanh", ["h"])]
    y, grads = work.gradients(program, {"a": a, "b": b})
    expect(y, math.tanh(a * b), "y")
    expect((grads["a"], grads["b"]), (b * (1 - y * y), a * (1 - y * y)), "(da, db)")


@marks(3)
def two_steps(work, random):
    """It is right for a x + b x."""
    a, b, x = (random.choice(range(3, 20), 3, replace=False) / 10).tolist()
    program = [
        ("p", "mul", ["a", "x"]),
        ("q", "mul", ["b", "x"]),
        ("y", "add", ["p", "q"]),
    ]
    _, grads = work.gradients(program, {"a": a, "b": b, "x": x})
    mistakes = {
        ONE_USE: a,
        "Only the use that the backward pass meets first is counted.": b,
        "The uses are averaged, but each of them moves y in full.": (a + b) / 2,
    }
    expect(grads["x"], a + b, "dx", mistakes)


@marks(2)
def one_step(work, random):
    """It is right for x x, and for x + x."""
    x = random.array().item()
    _, grads = work.gradients([("y", "mul", ["x", "x"])], {"x": x})
    mistakes = {"One step uses x twice, and only one of the two counts.": x}
    expect(grads["x"], 2 * x, "dx", mistakes)
    y, grads = work.gradients([("y", "add", ["x", "x"])], {"x": x, "unused": 1.0})
    expect((y, grads["x"], grads["unused"]), (2 * x, 2, 0), "(y, dx, dunused) of x + x")


@marks(2)
def inner_value(work, random):
    """It is right for h h + h, where h = a x."""
    program = [
        ("h", "mul", ["a", "x"]),
        ("s", "mul", ["h", "h"]),
        ("y", "add", ["s", "h"]),
    ]
    _, grads = work.gradients(program, {"a": 3.0, "x": 2.0})
    expect(grads["x"], 39, "dx", {ONE_USE: 18})


@marks(2)
def recurrence(work, random, T=4):
    """For the recurrence h = tanh(w h + x), it agrees with finite differences."""
    program = []
    for t in range(T):
        program += [
            (f"p{t}", "mul", ["w", f"h{t}"]),
            (f"s{t}", "add", [f"p{t}", "x"]),
            (f"h{t + 1}", "tanh", [f"s{t}"]),
        ]

    def run(w, x, h0):
        inputs = {"w": w.item(), "x": x.item(), "h0": h0.item()}
        y, grads = work.gradients(program, inputs)
        return ta.record_many(
            [Tensor(y, dtype=float).data],
            [w, x, h0],
            lambda dys, ys: [dys[0] * grads[name] for name in inputs],
        )[0]

    expect_gradients(run, *(random.tensor() / 2 for _ in range(3)))
