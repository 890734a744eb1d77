"""The Transformer's parts (Vaswani et al. 2017, section 3), which `lm` shares."""

from typing import Literal, TypeAlias

import numpy as np

import tinyattn as ta
from tinyattn import Tensor, nn
from tinyattn.extras.twins import has_twin
from tinyattn.nest import Nest

from .translator import Maps

Norm: TypeAlias = Literal["post", "pre"]
PositionKind: TypeAlias = Literal["sinusoidal", "learned", "none", "rotary", "relative"]
KeysValues: TypeAlias = tuple[Tensor, Tensor]  # each (B, H, length, D / H)

ROWS = 1024  # of learned positions: enough for the longest line and its translation


class Positions(nn.Module):
    """Attention ignores word order, so add a vector for each position (section 3.5)."""

    def __init__(self, kind: PositionKind, width: int, rows: int = ROWS) -> None:
        self.kind = kind
        if kind == "learned":
            self.table = nn.Embedding(rows, width)

    def forward(self, x: Tensor, start: int = 0) -> Tensor:
        _, length, width = x.shape
        places = np.arange(start, start + length)
        if self.kind == "learned":  # places past the table share its last row
            x = x + self.table(np.minimum(places, len(self.table.weight) - 1))
        elif self.kind == "sinusoidal":
            x = x + sinusoids(places, width).astype(x.dtype)
        return x


def sinusoids(places: np.ndarray, width: int) -> np.ndarray:
    """PE[p, 2i] = sin(p / 10000^(2i/D)), and PE[p, 2i+1] is the cosine."""
    columns = np.arange(width)
    angles = places[:, None] / 10_000 ** (columns // 2 * 2 / width)
    return np.where(columns % 2 == 0, np.sin(angles), np.cos(angles))


class Residual(nn.Module):
    """The wiring around a sublayer f: `after(x, f(before(x)))`.

    Post-norm, the paper's, is LayerNorm(x + f(x)). Pre-norm is x + f(LayerNorm(x)): the
    gradient passes straight through the sums, which allows a higher learning rate.
    """

    def __init__(self, width: int, norm: Norm, dropout: float) -> None:
        self.norm: nn.Module = nn.LayerNorm(width)
        self.dropout = nn.Dropout(dropout)
        self.pre = norm == "pre"

    def before(self, x: Tensor) -> Tensor:
        return self.norm(x) if self.pre else x

    def after(self, x: Tensor, change: Tensor) -> Tensor:
        total = x + self.dropout(change)
        return total if self.pre else self.norm(total)


class Block(nn.Module):
    """Self-attention; in a translator's decoder, cross-attention; then feed-forward."""

    def __init__(
        self, width: int, heads: int, ffn: int, norm: Norm, dropout: float, cross: bool
    ) -> None:
        self.self_attention = nn.MultiHeadAttention(width, heads)
        self.around_self = Residual(width, norm, dropout)
        if cross:
            self.cross_attention = nn.MultiHeadAttention(width, heads)
            self.around_cross = Residual(width, norm, dropout)
        self.widen, self.narrow = nn.Linear(width, ffn), nn.Linear(ffn, width)
        self.around_ffn = Residual(width, norm, dropout)

    @has_twin
    def forward(
        self, x: Tensor, mask: np.ndarray | None, past: KeysValues | None, source: Nest
    ) -> tuple[Tensor, KeysValues, Maps]:
        """`past` caches earlier words' keys and values; `source` is (K, V, mask)."""
        maps = {}
        h = self.around_self.before(x)
        keys, values = self.self_attention.keys_values(h, h)
        if past:
            keys = ta.concatenate([past[0], keys], axis=2)
            values = ta.concatenate([past[1], values], axis=2)
        h, maps["self"] = self.self_attention.read(h, keys, values, mask)
        x = self.around_self.after(x, h)

        if source:
            h = self.around_cross.before(x)
            h, maps["cross"] = self.cross_attention.read(h, *source)
            x = self.around_cross.after(x, h)

        h = self.feed_forward(self.around_ffn.before(x))
        x = self.around_ffn.after(x, h)
        return self.residual_stream(x), (keys, values), maps

    def feed_forward(self, x: Tensor) -> Tensor:
        return self.narrow(ta.relu(self.widen(x)))  # equation 2

    def residual_stream(self, x: Tensor) -> Tensor:
        """It changes nothing. It gives `ta.watch` and `ta.replace` a name to use."""
        return x  # (B, T, D)


class Stack(nn.Module):
    """An encoder or a decoder: it adds the positions, then runs the blocks in order."""

    def __init__(
        self,
        blocks: list[Block],
        width: int,
        positions: PositionKind,
        norm: Norm,
        dropout: float,
        causal: bool,
    ) -> None:
        self.causal = causal
        self.positions = Positions(positions, width)
        self.dropout = nn.Dropout(dropout)
        self.blocks = blocks
        self.norm: nn.Module | None = nn.LayerNorm(width) if norm == "pre" else None

    def forward(
        self,
        x: Tensor,
        mask: np.ndarray | None = None,
        cache: list[KeysValues] | None = None,
        sources: list[Nest] | None = None,
    ) -> tuple[Tensor, list[KeysValues], Maps]:
        """An encoder passes its padding mask. A causal stack makes its own."""
        start = cache[0][0].shape[2] if cache else 0  # words already in the cache
        if self.causal:  # (1, T, start + T): a word sees itself and those before it
            mask = np.tri(x.shape[1], start + x.shape[1], start, dtype=bool)[None]
        x = self.dropout(self.positions(x, start))
        new_cache = []
        maps: Maps = {}
        for i, block in enumerate(self.blocks):
            past = cache[i] if cache else None
            source = sources[i] if sources else None
            x, keys_values, weights = block(x, mask, past, source)
            new_cache.append(keys_values)
            maps |= {f"{kind} {i + 1}": w for kind, w in weights.items()}
        return self.norm(x) if self.norm else x, new_cache, maps
