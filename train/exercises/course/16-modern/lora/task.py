"""Build: LoRA, which fine-tunes a layer by learning two thin matrices.

A trained layer's matrix W stays frozen. Only a change to it is learned, and that change
is the product of two thin matrices, with a small rank r (Hu et al. 2021):

    y = x Wᵀ + (α / r) x Aᵀ Bᵀ

    x (..., I)     W (O, I)     A (r, I)     B (O, r)     y (..., O)

`lora` computes y with tensor ops. Gradients reach x, A and B, but not W, even if W
requires one: see `detach`. `merged` gives one matrix that does the same as all three.

`first_adapters` gives arrays for A and B to start from. At first the layer must compute
just what it did before, and yet the first gradient of B must not be zero. Think what
happens if both start at zero. `nn.LoRA` is not allowed.
"""

import numpy as np

import tinyattn as ta


def lora(
    x: ta.Tensor, W: ta.Tensor, A: ta.Tensor, B: ta.Tensor, alpha: float
) -> ta.Tensor:
    raise NotImplementedError


def merged(W: np.ndarray, A: np.ndarray, B: np.ndarray, alpha: float) -> np.ndarray:
    raise NotImplementedError


def first_adapters(
    inputs: int, outputs: int, rank: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Returns (A, B)."""
    raise NotImplementedError
