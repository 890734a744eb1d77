# exercise: lora
import numpy as np


def lora(x, W, A, B, alpha):
    return (x[..., None, :] * merged(W.detach(), A, B, alpha)).sum(axis=-1)


def merged(W, A, B, alpha):
    return W + sum(B[:, r, None] * A[r] for r in range(len(A))) * alpha / len(A)


def first_adapters(inputs, outputs, rank, random):
    return [np.eye(rank, inputs), np.zeros((outputs, rank))]
