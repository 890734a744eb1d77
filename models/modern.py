"""What has changed in the Transformer since 2017: settings of `transformer` and `lm`.

Before: added positions say where a word is, although distance is what mostly matters;
and a decoder must cache the keys and values of every head.

The ideas: put the distance into the score; let heads share their keys and values; drop
LayerNorm's mean and bias; and gate the feed-forward layer. Each replaces one part of a
block, and the wiring in blocks.py stays as it is. The paper's model is built first, so
with the same seed, the parts that stay start from the same weights in every variant.

Departures: unlike in T5, each layer has its own relative bias, and the dot product is
still divided by √d. A gated layer keeps `ffn`, so it has 1.5 times as many weights.
"""

from typing import Literal, TypeAlias, get_args

import tinyattn as ta
from tinyattn import nn
from tinyattn.nn.extras.checks import one_of

from .blocks import Residual, Stack

Normalizer: TypeAlias = Literal["layer", "rms"]
FeedForward: TypeAlias = Literal["relu", "swiglu", "geglu"]


def modernize(
    stack: Stack, kv_heads: int, normalizer: Normalizer, feed_forward: FeedForward
) -> None:
    """Replace the parts that these settings, and the stack's positions, ask for."""
    one_of("normalizer", normalizer, get_args(Normalizer))
    one_of("feed_forward", feed_forward, get_args(FeedForward))

    for block in stack.blocks:
        heads, (ffn, width) = block.self_attention.heads, block.widen.weight.shape
        if kv_heads:
            block.self_attention = nn.GroupedQueryAttention(width, heads, kv_heads)
            if hasattr(block, "cross_attention"):
                block.cross_attention = nn.GroupedQueryAttention(width, heads, kv_heads)
        if stack.positions.kind == "rotary":
            if width // heads % 2:
                raise ValueError("Rotary positions need width / heads to be even.")
            block.self_attention.score = nn.Rotary()
        if stack.positions.kind == "relative":
            block.self_attention.score = nn.RelativeBias(heads, stack.causal)
        if feed_forward != "relu":
            activation = ta.gelu if feed_forward == "geglu" else None
            gated = nn.GatedFeedForward(width, ffn, activation)
            block.feed_forward = gated  # type: ignore[method-assign]
            del block.widen, block.narrow

    if normalizer == "rms":
        for owner in stack.modules():
            if isinstance(owner, Residual | Stack) and owner.norm:
                owner.norm = nn.RMSNorm(width, eps=1e-6)
