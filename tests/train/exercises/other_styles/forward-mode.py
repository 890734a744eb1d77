# exercise: forward-mode
import math

import numpy as np


class Dual:
    def __init__(self, value, slope):
        self.value, self.slope = value, slope

    def matrix(self):
        return np.array([[self.value, self.slope], [0, self.value]])


def add(a, b):
    return Dual(*(a.matrix() + b.matrix())[0])


def multiply(a, b):
    return Dual(*(a.matrix() @ b.matrix())[0])


def tanh(a):
    return Dual(math.tanh(a.value), a.slope / math.cosh(a.value) ** 2)


def gradient(f, xs):
    return tuple(f(list(map(Dual, xs, seed))).slope for seed in np.eye(len(xs)))
