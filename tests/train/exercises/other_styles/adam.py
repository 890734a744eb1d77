# exercise: adam
import numpy as np


def adam_step(w, g, m, v, t, rate, beta1, beta2, eps):
    m = m + (1 - beta1) * (g - m)
    v = v + (1 - beta2) * (np.square(g) - v)
    root = np.sqrt(1 - beta2**t)
    return [w - rate * root / (1 - beta1**t) * m / (np.sqrt(v) + eps * root), m, v]
