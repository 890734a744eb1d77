import numpy as np


def adam_step(w, g, m, v, t, rate, beta1, beta2, eps):
    m, v = beta1 * m + (1 - beta1) * g, beta2 * v + (1 - beta2) * g**2
    m_hat, v_hat = m / (1 - beta1**t), v / (1 - beta2**t)
    return w - rate * m_hat / (np.sqrt(v_hat) + eps), m, v


WRONG = [
    ("uphill", "w - rate", "w + rate"),
    ("not corrected", "**t", "**np.inf"),
    ("with the correction in them", "eps), m, v", "eps), m_hat, v_hat"),
    ("ε is left out", " + eps", ""),
]
BORROWED = """
from tinyattn.optim.optimizers import adam
def adam_step(w, g, m, v, *rest):
    m, v = m.copy(), v.copy()
    return adam(w, g, m, v, *rest), m, v
"""
