"""Optimisers, gradient clipping and learning-rate schedules.

The names and formulas are PyTorch's. An optimiser works on raw arrays, because nothing
here is differentiated.
"""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from . import backend, fused
from .backend import Array, widened
from .tensor import Tensor

__all__ = [
    "SGD",
    "Adadelta",
    "Adam",
    "Optimizer",
    "clip_grad_norm",
    "halving",
    "inverse_sqrt",
    "trapezoid",
]


class Optimizer:
    """Moves parameters against their `.grad`. To follow a schedule, set `.lr`.

    A subclass writes `update`. It gets `memories` arrays for each parameter, which
    start at zero and are saved by `state_dict`.
    """

    def __init__(
        self, parameters: Iterable[Tensor], lr: float, memories: int = 0
    ) -> None:
        if isinstance(parameters, Tensor):  # a loop over it would give its rows
            raise ValueError("Pass a list, such as [weight] or model.parameters().")
        self.parameters = list(dict.fromkeys(parameters))  # a tied weight steps once
        is_leaf = [isinstance(p, Tensor) and not p.node for p in self.parameters]
        if not is_leaf or not all(is_leaf):  # only a leaf is given a `.grad`
            raise ValueError(
                "Pass model.parameters(), or a list of tensors that no op has made."
            )
        if not lr >= 0:
            raise ValueError(f"The learning rate is {lr}; it must be 0 or more.")
        self.lr = float(lr)
        self.steps = [0] * len(self.parameters)
        self.memory = [
            [widened(p.xp.zeros_like(p.data)) for _ in range(memories)]
            for p in self.parameters
        ]

    def update(self, w: Array, g: Array, memory: list[Array], step: int) -> Array:
        """The new weights. `memory` is this parameter's own, to change in place."""
        raise NotImplementedError

    def step(self) -> None:
        for i, p in enumerate(self.parameters):
            if p.grad is not None:
                self.steps[i] += 1
                memory = [backend.move(m, p.device) for m in self.memory[i]]
                w, g = widened(p.data), widened(p.grad.data)
                new = self.update(w, g, memory, self.steps[i])
                # A new array, so that a graph can tell that its weights are gone.
                p.data, self.memory[i] = p.xp.asarray(new, p.dtype), memory

    def zero_grad(self) -> None:
        for p in self.parameters:
            p.grad = None

    def state_dict(self) -> dict[str, np.ndarray]:
        state = {"steps": np.array(self.steps)}
        for i, memory in enumerate(self.memory):
            for j, array in enumerate(memory):
                state[self.key(i, j)] = Tensor.wrap(array).numpy()
        return state

    def load_state_dict(self, state: Mapping[str, np.ndarray]) -> None:
        shapes = {name: array.shape for name, array in self.state_dict().items()}
        if shapes != {name: array.shape for name, array in state.items()}:
            raise ValueError("This state is from another optimiser or another model.")
        self.steps = state["steps"].tolist()
        for i, memory in enumerate(self.memory):
            memory[:] = [
                widened(np.array(state[self.key(i, j)])) for j in range(len(memory))
            ]

    def key(self, i: int, j: int) -> str:
        """It names the class, so that Adadelta cannot load Adam's state by mistake."""
        return f"{type(self).__name__}.{i}.{j}"


class SGD(Optimizer):
    """v ← μ v + g;  w ← w - lr v."""

    def __init__(
        self, parameters: Iterable[Tensor], lr: float = 0.1, momentum: float = 0.0
    ) -> None:
        super().__init__(parameters, lr, memories=1)
        self.momentum = float(momentum)

    def update(self, w: Array, g: Array, memory: list[Array], step: int) -> Array:
        (velocity,) = memory
        velocity[...] = self.momentum * velocity + g
        return w - self.lr * velocity


class Adam(Optimizer):
    """Steps of about `lr`, whatever a gradient's scale (Kingma and Ba 2014)."""

    def __init__(
        self,
        parameters: Iterable[Tensor],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
    ) -> None:
        super().__init__(parameters, lr, memories=2)
        if not all(0 <= beta < 1 for beta in betas):
            raise ValueError(f"betas are {betas}; each must be at least 0 and below 1.")
        self.betas, self.eps = (float(betas[0]), float(betas[1])), float(eps)

    def update(self, w: Array, g: Array, memory: list[Array], step: int) -> Array:
        m, v = memory
        return adam(w, g, m, v, step, self.lr, *self.betas, self.eps)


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
    m[...] = beta1 * m + (1 - beta1) * g
    v[...] = beta2 * v + (1 - beta2) * g * g
    m_corrected = m / (1 - beta1**step)
    v_corrected = v / (1 - beta2**step)
    return w - lr * m_corrected / (v_corrected**0.5 + eps)


class Adadelta(Optimizer):
    """Steps scaled by RMS(past steps) / RMS(past gradients) (Zeiler 2012)."""

    def __init__(
        self,
        parameters: Iterable[Tensor],
        lr: float = 1.0,
        rho: float = 0.9,
        eps: float = 1e-6,
    ) -> None:
        super().__init__(parameters, lr, memories=2)
        self.rho, self.eps = float(rho), float(eps)

    def update(self, w: Array, g: Array, memory: list[Array], step: int) -> Array:
        gradients, steps = memory  # running means of their squares
        gradients[...] = self.rho * gradients + (1 - self.rho) * g * g
        delta = g * ((steps + self.eps) / (gradients + self.eps)) ** 0.5
        steps[...] = self.rho * steps + (1 - self.rho) * delta * delta
        return w - self.lr * delta


def clip_grad_norm(parameters: Iterable[Tensor] | Tensor, limit: float) -> float:
    """Scale the gradients, as one long vector, down to `limit`. Returns its norm."""
    limit = float(limit)
    if not limit > 0:
        raise ValueError(f"The limit is {limit}; it must be above 0 (inf for none).")
    parameters = [parameters] if isinstance(parameters, Tensor) else parameters
    gradients = {p: p.grad for p in parameters if p.grad is not None}
    parts = [g.data.reshape(-1) for g in gradients.values()] or [np.zeros(1)]
    vector = widened(backend.module_of(parts[0]).concatenate(parts))
    norm = math.sqrt(float(vector @ vector))
    if limit < norm < math.inf:
        for p, g in gradients.items():
            scaled = widened(g.data) * (limit / norm)
            p.grad = Tensor.wrap(scaled).astype(g.dtype)
    return norm


# A schedule gives the share of the peak rate. Steps count from 1, and `progress` is
# the share of the training budget that is spent.


def inverse_sqrt(step: int, warmup: int) -> float:
    """Rise to 1 over `warmup` steps, then fall as 1 / √step (Vaswani et al. 2017)."""
    warmup = max(warmup, 1)
    return min(step / warmup, math.sqrt(warmup / max(step, 1)))


def trapezoid(step: int, warmup: int, progress: float, decay: float = 0.8) -> float:
    """Rise over `warmup` steps, hold, and fall to 0 over the last `decay` of it all."""
    left = max(1 - progress, 0)  # a budget in minutes can be overrun
    return min(step / max(warmup, 1), 1.0, left / decay if decay else 1.0)


def halving(progress: float, start: float = 0.5, times: int = 5) -> float:
    """Hold until `start`, then halve at even intervals (Luong et al. 2015)."""
    return 0.5 ** max(0, math.floor((progress - start) / (1 - start) * times) + 1)
