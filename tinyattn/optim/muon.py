"""Muon (Jordan et al. 2024): a step that is equally long in every direction.

A matrix's gradient G = U S Vᵀ is mostly a few directions with large singular values S.
Muon steps along U Vᵀ instead, so that the weak directions are learned too.
"""

from ..backend import Array
from .base import Optimizer, Parameters
from .optimizers import Adam


def orthogonalized(G: Array) -> Array:
    """Nearly U Vᵀ, by five Newton-Schulz steps, which are far faster than an SVD.

    Each turns every singular value s into a s + b s³ + c s⁵, and leaves U and V alone.
    That takes all but the tiniest to between 0.7 and 1.2, which is near enough.
    """
    if len(G) > G.shape[1]:
        return orthogonalized(G.T).T  # so that X Xᵀ is the smaller square
    a, b, c = 3.4445, -4.7750, 2.0315
    X = G / ((G * G).sum() ** 0.5 + 1e-7)  # now no s is above 1
    for _ in range(5):
        A = X @ X.T
        X = a * X + (b * A + c * A @ A) @ X
    return X


class Muon(Adam):
    """Matrices step along their orthogonalised momentum. The rest take Adam's steps.

    The step is scaled to the size of Adam's, so one rate serves both (Liu et al. 2025).
    Put embeddings into a group with "muon": False, since their rows learn separately.
    """

    def __init__(
        self,
        parameters: Parameters,
        lr: float = 1e-3,
        momentum: float = 0.95,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
    ) -> None:
        adams = {"betas": betas, "eps": eps, "weight_decay": 0.0}
        Optimizer.__init__(
            self, parameters, lr, 2, momentum=momentum, muon=True, **adams
        )

    def update(self, w: Array, g: Array, memory: list[Array], step: int) -> Array:
        if w.ndim != 2 or not self.group["muon"]:
            return super().update(w, g, memory, step)
        velocity, momentum, g = memory[0], self.group["momentum"], self.decayed(w, g)
        velocity[...] = momentum * velocity + g
        direction = orthogonalized(momentum * velocity + g)  # Nesterov's look ahead
        return w - self.lr * 0.2 * max(w.shape) ** 0.5 * direction
