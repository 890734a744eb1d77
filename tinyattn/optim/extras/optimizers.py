"""Three more of PyTorch's optimisers. Compare optim/optimizers.py."""

from ...backend import Array
from ..base import Optimizer, Parameters
from ..optimizers import Adam, adam


class AdamW(Adam):
    """Adam, with a decay that shrinks the weights directly (Loshchilov, Hutter 2019).

    Added to the gradient, as in `Adam`, the decay would be divided by √v with it.
    """

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
    ) -> None:
        super().__init__(params, lr, betas, eps, weight_decay=weight_decay)

    def update(self, w: Array, g: Array, memory: list[Array], step: int) -> Array:
        m, v = memory
        beta1, beta2 = self.betas
        w = w * (1 - self.lr * self.group["weight_decay"])
        return adam(w, g, m, v, step, self.lr, beta1, beta2, self.eps)


class RMSprop(Optimizer):
    """Steps along g / √(running mean of g²). `centered` takes g's variance instead."""

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0.0,
        momentum: float = 0.0,
        centered: bool = False,
    ) -> None:
        super().__init__(
            params,
            lr,
            memories=3,
            alpha=alpha,
            eps=eps,
            weight_decay=weight_decay,
            momentum=momentum,
            centered=centered,
        )

    def update(self, w: Array, g: Array, memory: list[Array], step: int) -> Array:
        mean, square, velocity = memory
        group, alpha, g = self.group, self.group["alpha"], self.decayed(w, g)
        square[...] = alpha * square + (1 - alpha) * g * g
        if group["centered"]:
            mean[...] = alpha * mean + (1 - alpha) * g
        spread = (square - mean * mean if group["centered"] else square) ** 0.5
        velocity[...] = group["momentum"] * velocity + g / (spread + group["eps"])
        return w - self.lr * velocity


class Adagrad(Optimizer):
    """Steps along g / √(Σ g²), so rare features learn faster (Duchi et al. 2011)."""

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-2,
        lr_decay: float = 0.0,
        weight_decay: float = 0.0,
        initial_accumulator_value: float = 0.0,
        eps: float = 1e-10,
    ) -> None:
        super().__init__(
            params,
            lr,
            memories=1,
            lr_decay=lr_decay,
            weight_decay=weight_decay,
            initial_accumulator_value=initial_accumulator_value,
            eps=eps,
        )

    def update(self, w: Array, g: Array, memory: list[Array], step: int) -> Array:
        (total,) = memory
        group, g = self.group, self.decayed(w, g)
        total += g * g
        spread = (group["initial_accumulator_value"] + total) ** 0.5
        rate = self.lr / (1 + (step - 1) * group["lr_decay"])
        return w - rate * g / (spread + group["eps"])
