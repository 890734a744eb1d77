"""Your own optimiser and schedule: Lion (Chen et al. 2023), with a cosine.

python -m tinyattn.train.examples.own_optimizer [STEPS]
"""

import math
import sys

import numpy as np

from tinyattn import nn, optim
from tinyattn.train import fit


class Lion(optim.Optimizer):
    """Every weight moves by the same amount; only the direction is computed."""

    def update(
        self, w: np.ndarray, g: np.ndarray, memory: list[np.ndarray], step: int
    ) -> np.ndarray:
        (momentum,) = memory  # it starts at zero, and is saved with the run
        new: np.ndarray = w - self.lr * np.sign(0.9 * momentum + 0.1 * g)
        momentum[...] = 0.99 * momentum + 0.01 * g
        return new


def lion(model: nn.Module) -> Lion:
    return Lion(model.parameters(), lr=0.004, memories=1)


def cosine(step: int, progress: float) -> float:
    """The share of the optimiser's rate: it rises for 30 steps, and ends at zero."""
    return min(step / 30, 1) * (1 + math.cos(math.pi * progress)) / 2


def main(steps: int = 400) -> None:
    small = {"width": 64, "hidden": 96, "dropout": 0}
    run = fit(
        "bahdanau", "toy", steps=steps, settings=small, optimizer=lion, schedule=cosine
    )
    print(f"BLEU on the synthetic toy corpus: {run.summary['bleu']:.1f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
