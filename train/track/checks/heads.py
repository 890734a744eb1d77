import numpy as np

from tinyattn.train.exercises import marks
from tinyattn.train.track.comparing import Comparing, Made

MISTAKES = {
    "The scores are not divided by √d.": (" / q.shape[-1] ** 0.5", ""),
    "The scores are divided by d, and not by its root.": (
        "q.shape[-1] ** 0.5",
        "q.shape[-1]",
    ),
    "A word must see itself too.": ("length, dtype", "length, k=-1, dtype"),
    "The mask is transposed: each word sees the words after it.": (
        "dtype=bool)\n",
        "dtype=bool).T\n",
    ),
    "`reshape` alone mixes the words. The axes must be swapped too.": (
        "reshape(B, T, heads, D // heads).swapaxes(1, 2)",
        "reshape(B, heads, T, D // heads)",
    ),
    "The axes must be swapped back before the `reshape`.": (
        "x.swapaxes(1, 2).reshape",
        "x.reshape",
    ),
    "The layer `output` is left out.": (
        "self.output(join_heads(context))",
        "join_heads(context)",
    ),
    "The keys and values must come from the memory.": (
        "(memory), self.heads",
        "(x), self.heads",
    ),
}
agrees = Comparing("heads", MISTAKES)


@marks(3)
def scaled(work, random, B=2, T=2, S=4, d=3):
    """scaled_dot_product is softmax(Q Kᵀ / √d) V, with any axes in front."""
    for front in [(), (B, 1)]:
        q, k, v = (random.tensor(*front, n, d) for n in (T, S + 1, S + 1))
        agrees(work, "scaled_dot_product", q=q, k=k, v=v, mask=random.mask(T, S + 1))


def mask_of(package, length):
    mask = np.asarray(package.heads.causal_mask(length))
    return {"the result": mask, "its dtype": str(mask.dtype)}


@marks(1)
def causal(work, random, T=4):
    """causal_mask hides the words that come later."""
    agrees.trial(work, "causal_mask", mask_of, length=T)


@marks(2)
def splitting(work, random, B=2, T=3, H=2, d=4):
    """split_heads gives each head its own columns, and join_heads undoes it."""
    agrees(work, "split_heads", x=random.tensor(B, T, H * d), heads=H)
    agrees(work, "join_heads", x=random.tensor(B, H, T, d))


@marks(4)
def multi_head(work, random, B=2, S=2, H=2, d=2):
    """MultiHeadAttention gives the right result, weights and gradients."""
    layer, mask = Made("heads.MultiHeadAttention", H * d, H), random.mask(B, S + 1)
    for T in (S + 1, S):
        given = {
            "x": random.tensor(B, T, H * d),
            "memory": random.tensor(B, S + 1, H * d),
        }
        agrees(
            work,
            "MultiHeadAttention.__call__",
            self=layer,
            **given,
            mask=mask[:, None, None],
        )
