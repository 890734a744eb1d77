"""Layer normalisation as one op."""

from typing import Any

from ..backend import Array
from ..tensor import Tensor
from .kernels import pointwise
from .linear import as_rows, column_sums, mean_squares, row_means
from .switch import record_twin, usual


def layer_norm(x: Tensor, weight: Tensor, bias: Tensor, eps: float) -> Any:
    """y = γ n + β, where n = (x - μ) / σ.

    Plainly dβ = Σ dy, dγ = Σ dy n and dn = γ dy. An x_j reaches n_i directly, through
    μ, and through σ, so ∂n_i/∂x_j = (δ_ij - 1/D - n_i n_j / D) / σ. Summed over i:

        dx = (dn - mean(dn) - n mean(dn n)) / σ

    That is, moving x along 1 or along n changes nothing, and those parts drop out.
    """
    if not (usual(x, weight, bias) and x.ndim > 0 and isinstance(eps, float)):
        return NotImplemented
    if not x.shape[-1:] == weight.shape == bias.shape:
        return NotImplemented
    rows, gain, width = as_rows(x.data), weight.data, x.shape[-1]
    n = rows - row_means(rows)
    inverse_sigma = (mean_squares(n) + float(eps)) ** -0.5
    y = scale_and_shift(n, inverse_sigma, gain, bias.data)

    def backward(dy: Array) -> list[Array]:
        dy = as_rows(dy)
        dy_n = dy * n
        mean_with_gain = gain[:, None] / width  # mean(γ a) = a @ this
        means = dy @ mean_with_gain, dy_n @ mean_with_gain
        dx = without_means(dy, gain, n, *means, inverse_sigma)
        return [dx.reshape(x.shape), column_sums(dy_n), column_sums(dy)]

    y = y.reshape(x.shape)
    return record_twin("layer_norm", [y], [x, weight, bias], backward)[0]


@pointwise
def scale_and_shift(n: Array, inverse_sigma: Array, gain: Array, bias: Array) -> Array:
    n *= inverse_sigma  # in place: until now it was only centred
    y = n * gain
    y += bias
    return y


@pointwise
def without_means(
    dy: Array, gain: Array, n: Array, mean: Array, mean_n: Array, inverse_sigma: Array
) -> Array:
    dx = dy * gain
    dx -= mean
    dx -= n * mean_n
    dx *= inverse_sigma
    return dx
