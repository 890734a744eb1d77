"""Stage 4: layers, a loss and an optimiser. With these, a network learns.

A layer is a function that has weights. The loss says how wrong the network is, and the
optimiser moves every weight a little, so that the loss falls. From here on you write no
more rules: use the ops of `Tensor`, and the gradients follow.

To choose among classes, a network gives a score to each. These scores are its *logits*.
*Softmax* turns them into probabilities p, which are positive and sum to 1.

In shapes, B is the number of examples in a batch, D is the width of a vector, and V is
the number of classes. For a translator, the classes are the words of its vocabulary.
"""

from typing import Any

import numpy as np

from .tensor import Tensor

random = np.random.default_rng(0)  # for the first weights


def seed(number: int) -> None:
    # After this, new layers get the same first weights every time.
    random.bit_generator.state = np.random.default_rng(number).bit_generator.state


def parameters(thing: Any) -> list[Tensor]:
    """Every tensor inside a layer or a model, in any order.

    `thing` is a tensor, a list, or an object, which holds `vars(thing).values()`. Lists
    and objects may hold more of all three. Other things, such as numbers, have no
    tensors; for them, `hasattr(thing, "__dict__")` is False. No tensor is stored in
    two places, so you need not look for repeats.
    """
    if isinstance(thing, Tensor):
        return [thing]
    parts = (
        thing if isinstance(thing, list) else getattr(thing, "__dict__", {}).values()
    )
    return [tensor for part in parts for tensor in parameters(part)]


class Linear:
    def __init__(self, inputs: int, outputs: int) -> None:
        # A sum of n random terms has a size of about √n, so we divide by that.
        self.weight = Tensor(random.normal(size=(inputs, outputs)) / inputs**0.5)
        self.bias = Tensor(np.zeros(outputs))

    def __call__(self, x: Tensor) -> Tensor:
        """y = x W + b, from (..., inputs) to (..., outputs)."""
        return x @ self.weight + self.bias


class Embedding:
    def __init__(self, words: int, width: int) -> None:
        self.table = Tensor(random.normal(size=(words, width)))

    def __call__(self, ids: np.ndarray) -> Tensor:
        """Each id's row of the table: from ids (B, S) to vectors (B, S, D)."""
        return self.table[ids]


def log_softmax(x: Tensor) -> Tensor:
    """log p_i = x_i - log Σ_j exp(x_j), along the last axis.

    exp(1000) overflows. Subtracting one number from a whole row does not change the
    result, so first subtract each row's largest number, which you take from `x.data`.
    """
    x = x - x.data.max(axis=-1, keepdims=True)
    return x - x.exp().sum(axis=-1).log()


def softmax(x: Tensor) -> Tensor:
    """p_i = exp(x_i) / Σ_j exp(x_j), along the last axis. It must not overflow."""
    return log_softmax(x).exp()


def cross_entropy(logits: Tensor, targets: np.ndarray) -> Tensor:
    """The mean of -log p(target) over a batch, as a tensor of shape (1,).

    `logits` (B, V) are scores, and p is their softmax. `targets` (B,) are classes.
    """
    picked = log_softmax(logits)[np.arange(len(targets)), targets]
    return -picked.mean(axis=0)


class Adam:
    """An optimiser whose steps have a size of about `rate`, whatever the gradient's."""

    def __init__(self, weights: list[Tensor]) -> None:
        self.weights, self.t = weights, 0
        self.m = [np.zeros(w.shape) for w in weights]
        self.v = [np.zeros(w.shape) for w in weights]

    def step(self, rate: float) -> None:
        """Add 1 to t. Then, for each weight w with its gradient g (Kingma and Ba 2014):

            m = 0.9 m + 0.1 g        m̂ = m / (1 - 0.9ᵗ)
            v = 0.98 v + 0.02 g²     v̂ = v / (1 - 0.98ᵗ)
            w = w - rate m̂ / (√v̂ + 1e-8)

        Work on the arrays `w.data` and `w.grad`. Afterwards set `w.grad` back to 0.0,
        or the next `backward` would add to it.
        """
        self.t += 1
        for i, w in enumerate(self.weights):
            self.m[i] = 0.9 * self.m[i] + 0.1 * w.grad
            self.v[i] = 0.98 * self.v[i] + 0.02 * w.grad**2
            m, v = self.m[i] / (1 - 0.9**self.t), self.v[i] / (1 - 0.98**self.t)
            w.data = w.data - rate * m / (np.sqrt(v) + 1e-8)
            w.grad = 0.0


def demo() -> None:
    """Two layers learn which of two spirals a point is on. No line can part them."""
    angles, classes = random.uniform(1, 8, 200), np.arange(200) % 2
    turned = angles + np.pi * classes
    points = np.stack([np.cos(turned), np.sin(turned)], axis=1) * angles[:, None] / 4
    first, second = Linear(2, 32), Linear(32, 2)
    adam = Adam(parameters([first, second]))
    for step in range(501):
        logits = second(first(Tensor(points)).tanh())
        loss = cross_entropy(logits, classes)
        loss.backward()
        adam.step(rate=0.03)
        if step % 100 == 0:
            right = (logits.data.argmax(axis=1) == classes).mean()
            print(f"step {step}: loss {loss.data[0]:.3f}, {right:.0%} right")


if __name__ == "__main__":
    demo()
