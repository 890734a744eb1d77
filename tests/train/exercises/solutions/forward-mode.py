import math


class Dual:
    def __init__(self, value, slope):
        self.value = value
        self.slope = slope


def add(a, b):
    return Dual(a.value + b.value, a.slope + b.slope)


def multiply(a, b):
    return Dual(a.value * b.value, a.slope * b.value + a.value * b.slope)


def tanh(a):
    y = math.tanh(a.value)
    return Dual(y, (1 - y * y) * a.slope)


def gradient(f, xs):
    places = range(len(xs))
    return [f([Dual(xs[j], float(i == j)) for j in places]).slope for i in places]


WRONG = [
    ("product rule", "a.slope * b.value + a.value * b.slope", "a.slope * b.slope"),
    ("own slope is left out", "y) * a.slope", "y)"),
    ("at once", "float(i == j)", "1.0"),
]
