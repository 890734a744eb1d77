import numpy as np


def lora(x, W, A, B, alpha):
    return x @ W.detach().T + alpha / len(A) * (x @ A.T @ B.T)


def merged(W, A, B, alpha):
    return W + alpha / len(A) * (B @ A)


def first_adapters(inputs, outputs, rank, random):
    return random.normal(size=(rank, inputs)), np.zeros((outputs, rank))


WRONG = [
    ("not divided by r", "alpha / len(A)", "alpha"),
    ("not frozen", ".detach()", ""),
    ("A is zero", "random.normal(size=", "np.zeros("),
    ("something else", "np.zeros", "np.ones"),
]
BORROWED = """
from tinyattn import nn
def lora(x, W, A, B, alpha):
    return nn.LoRA(nn.Linear(1, 1), 1)
merged = first_adapters = lambda *given: nn.LoRA(nn.Linear(1, 1), 1)
"""
