"""Adam's update, arranged to make few passes over memory."""

from ..backend import Array, module_of

BLOCK = 32_768  # numbers at a time: w, g, m, v and the result then fit in the cache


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
    """With c1 = 1 - β1ᵗ and c2 = √(1 - β2ᵗ), the corrections move into two numbers:

    lr (m / c1) / (√v / c2 + eps) = (lr c2 / c1) m / (√v + c2 eps)
    """
    xp = module_of(w)
    c1, c2 = 1 - beta1**step, (1 - beta2**step) ** 0.5
    new = xp.empty_like(w)
    arrays = [xp.atleast_1d(array) for array in (w, g, m, v, new)]
    for start in range(0, len(arrays[0]), BLOCK):
        w, g, m, v, out = (array[start : start + BLOCK] for array in arrays)
        m *= beta1
        m += (1 - beta1) * g
        v *= beta2
        v += (1 - beta2) * g * g
        xp.subtract(w, lr * c2 / c1 * m / (xp.sqrt(v) + c2 * eps), out=out)
    return new
