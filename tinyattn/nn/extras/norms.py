"""Two relatives of `LayerNorm`."""

from collections.abc import Sequence

import numpy as np

from ... import fused, ops
from ...autograd import no_grad
from ...extras.float16 import in_float32
from ...mode import mode
from ...tensor import Tensor
from ..module import Module
from ..parameter import Buffer, Parameter


@in_float32
@fused.twin(fused.rms_norm)
def rms_norm(x: Tensor, weight: Tensor, eps: float) -> Tensor:
    axes = tuple(range(-weight.ndim, 0))
    return x / ops.sqrt((x * x).mean(axes, keepdims=True) + eps) * weight


class RMSNorm(Module):
    """y = γ x / √(mean(x²) + ε): LayerNorm with no centring (Zhang and Sennrich 2019).

    The mean is over the last axes, those of `normalized_shape`. Without `eps`, ε is the
    precision of the dtype.
    """

    def __init__(
        self,
        normalized_shape: int | Sequence[int],
        eps: float | None = None,
        elementwise_affine: bool = True,
    ) -> None:
        self.normalized_shape = tuple(np.ravel(normalized_shape).tolist())
        self.eps = None if eps is None else float(eps)
        ones = np.ones(self.normalized_shape, np.float32)
        self.weight = Parameter(ones) if elementwise_affine else None

    def forward(self, x: Tensor) -> Tensor:
        shape, [x] = self.normalized_shape, ops.floats(x)
        if x.shape[-len(shape) :] != shape:
            raise ValueError(f"RMSNorm({shape}) was given {x.shape}.")
        weight = ops.constant(np.ones(shape), x) if self.weight is None else self.weight
        if (eps := self.eps) is None:
            eps = float(np.finfo(np.result_type(x.dtype, np.float32)).eps)
        return rms_norm(x, weight, eps)


class BatchNorm1d(Module):
    """y = γ (x - μ) / σ + β, with μ and σ over the batch (Ioffe and Szegedy 2015).

    As in PyTorch, x is (B, D) or (B, D, S): the features are the second axis. Training
    keeps running means of μ and σ², which take their place after `eval()`.
    """

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
    ) -> None:
        self.num_features, self.eps = int(num_features), float(eps)
        self.momentum = None if momentum is None else float(momentum)
        self.track_running_stats = track_running_stats
        ones = np.ones(num_features, np.float32)
        self.weight = Parameter(ones) if affine else None
        self.bias = Parameter(0 * ones) if affine else None
        if track_running_stats:
            self.running_mean: Tensor = Buffer(0 * ones)
            self.running_var: Tensor = Buffer(ones)
            self.num_batches_tracked: Tensor = Buffer(0)

    def forward(self, x: Tensor) -> Tensor:
        if x.ndim not in (2, 3) or x.shape[1] != self.num_features:
            raise ValueError(
                f"BatchNorm1d needs its {self.num_features} features on the second of "
                f"two or three axes, but was given {x.shape}. For (B, S, D), pass x.mT."
            )
        y = self.normalized(x.swapaxes(1, -1))  # the features last, to broadcast
        y = y if self.weight is None else y * self.weight + self.bias
        return y.swapaxes(1, -1)

    @in_float32
    def normalized(self, x: Tensor) -> Tensor:
        if self.track_running_stats and not self.training:
            mean, variance = self.running_mean, self.running_var
        else:
            rows = x.reshape(-1, self.num_features)
            if len(rows) < 2:
                raise ValueError(
                    "BatchNorm1d cannot measure a variance in one example. Give it a "
                    "larger batch, or call eval() to use its running means."
                )
            mean = rows.mean(0)
            variance = ((rows - mean) ** 2).mean(0)
            if self.track_running_stats and mode.statistics:
                self.track(mean, variance * len(rows) / (len(rows) - 1))
        return (x - mean) / ops.sqrt(variance + self.eps)

    def track(self, mean: Tensor, variance: Tensor) -> None:
        """With no momentum, all the batches so far count alike."""
        with no_grad():
            self.num_batches_tracked += 1
            alike = self.momentum is None
            share = 1 / self.num_batches_tracked.item() if alike else self.momentum
            self.running_mean += (mean - self.running_mean) * share
            self.running_var += (variance - self.running_var) * share
