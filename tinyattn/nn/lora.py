"""Fine-tuning with few new numbers: low-rank adaptation (Hu et al. 2021)."""

import numpy as np

from ..tensor import Tensor
from .layers import Linear, linear
from .parameter import Parameter, uniform


class LoRA(Linear):
    """y = W x + b + (α / r) B A x (equation 3), for a trained layer's frozen W and b.

    A is (r, in) and B is (out, r), so with a small rank r there is little to learn and
    to save. B starts at zero, so at first the layer computes what it did before.
    """

    def __init__(self, layer: Linear, rank: int, alpha: float = 16.0) -> None:
        if getattr(layer.forward, "__func__", None) is not Linear.forward:
            raise TypeError(
                f"LoRA keeps only W and b, but this {type(layer).__name__} computes "
                "something other than W x + b. Give it a plain nn.Linear."
            )
        if rank < 1:
            raise ValueError(f"The rank is {rank}; it must be 1 or more.")
        layer.requires_grad_(False)
        self.weight, self.bias = layer.weight, layer.bias
        out_features, in_features = self.weight.shape
        self.lora_A = uniform(rank, in_features, fan_in=in_features)
        self.lora_B = Parameter(np.zeros((out_features, rank), np.float32))
        self.scale = alpha / rank
        self.to(self.weight.device)

    def forward(self, x: Tensor) -> Tensor:
        change = linear(linear(x, self.lora_A) * self.scale, self.lora_B)
        return super().forward(x) + change
