"""Three ways to compute new weights w from a gradient g.

They work on raw arrays, because nothing here is differentiated. `Optimizer` calls
`update` for each parameter in turn.
"""

from .. import fused
from ..backend import Array
from .base import Optimizer, Parameters
from .extras.groups import setting


class SGD(Optimizer):
    """v ← μ v + g;  w ← w - lr v. Nesterov's looks a step ahead, along μ v + g."""

    momentum = setting("momentum")

    def __init__(
        self,
        parameters: Parameters,
        lr: float = 0.1,
        momentum: float = 0.0,
        *,
        weight_decay: float = 0.0,
        nesterov: bool = False,
    ) -> None:
        super().__init__(
            parameters,
            lr,
            memories=1,
            momentum=momentum,
            weight_decay=weight_decay,
            nesterov=nesterov,
        )

    def update(self, w: Array, g: Array, memory: list[Array], step: int) -> Array:
        (velocity,) = memory
        g = self.decayed(w, g)
        if not self.momentum:
            return w - self.lr * g
        velocity[...] = self.momentum * velocity + g
        if self.group["nesterov"]:
            return w - self.lr * (self.momentum * velocity + g)
        return w - self.lr * velocity


class Adam(Optimizer):
    """Steps of about `lr`, whatever a gradient's scale (Kingma and Ba 2014)."""

    betas, eps = setting("betas"), setting("eps")

    def __init__(
        self,
        parameters: Parameters,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        *,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(
            parameters, lr, memories=2, betas=betas, eps=eps, weight_decay=weight_decay
        )

    def update(self, w: Array, g: Array, memory: list[Array], step: int) -> Array:
        m, v = memory
        beta1, beta2 = self.betas
        return adam(w, self.decayed(w, g), m, v, step, self.lr, beta1, beta2, self.eps)


@fused.twin(fused.adam)
def adam(
    w: Array,
    g: Array,
    m: Array,
    v: Array,
    step: int,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
) -> Array:
    """m and v are running means of g and g². They start at 0, hence the corrections."""
    m *= beta1
    m += (1 - beta1) * g
    v *= beta2
    v += (1 - beta2) * g * g
    m_corrected = m / (1 - beta1**step)
    v_corrected = v / (1 - beta2**step)
    return w - lr * m_corrected / (v_corrected**0.5 + eps)


class Adadelta(Optimizer):
    """Steps scaled by RMS(past steps) / RMS(past gradients) (Zeiler 2012)."""

    rho, eps = setting("rho"), setting("eps")

    def __init__(
        self,
        parameters: Parameters,
        lr: float = 1.0,
        rho: float = 0.9,
        eps: float = 1e-6,
        *,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(
            parameters, lr, memories=2, rho=rho, eps=eps, weight_decay=weight_decay
        )

    def update(self, w: Array, g: Array, memory: list[Array], step: int) -> Array:
        gradients, steps = memory  # running means of their squares
        g = self.decayed(w, g)
        gradients[...] = self.rho * gradients + (1 - self.rho) * g * g
        delta = g * ((steps + self.eps) / (gradients + self.eps)) ** 0.5
        steps[...] = self.rho * steps + (1 - self.rho) * delta * delta
        return w - self.lr * delta
