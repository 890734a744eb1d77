"""Language models are unsupervised multitask learners: GPT-2 (Radford et al. 2019).

Before: lm.py, and the first GPT, had to be trained again for each new task.

What changed: mostly the size, and the data, which is 40 GB of web pages. The layers are
those of lm.py with `positions=learned`, and with GELU for ReLU. The tokens are pieces
of bytes, so no text is unknown. A task can now be written as the beginning of a text.

Departures: no dropout on the attention weights, and one rate for all other dropout.
"""

import re
from typing import Any

import numpy as np

from tinyattn import Tensor, nn
from tinyattn.nest import Nest
from tinyattn.nn.gated import gelu_tanh

from ..blocks import Block, Positions
from ..lm import LanguageModel
from ..translator import Decoded, Ids
from .published import Config, Published, Weights, option


class GPT2Block(Block):
    def feed_forward(self, x: Tensor) -> Tensor:
        return self.narrow(gelu_tanh(self.widen(x)))


class GPT2(Published, LanguageModel):
    """A decoder-only Transformer with a learned vector for each position.

    Settings:
        width: size of the embeddings and of every layer
        heads: attention heads
        layers: number of blocks
        ffn: size inside the feed-forward layers
        context: the most tokens that it can read
        eps: added to the variance in LayerNorm
        dropout: share of activations dropped in training
        tied: use the embeddings as the output layer too
    """

    def __init__(
        self,
        vocab_size: int,
        width: int = 768,
        heads: int = 12,
        layers: int = 12,
        ffn: int = 3072,
        context: int = 1024,
        eps: float = 1e-5,
        dropout: float = 0.1,
        tied: bool = True,
    ) -> None:
        super().__init__(vocab_size, width, layers=0, dropout=dropout, tied=tied)
        self.decoder.positions = Positions("learned", width, rows=context)
        self.decoder.blocks = [
            GPT2Block(width, heads, ffn, "pre", dropout, cross=False)
            for _ in range(layers)
        ]
        for module in self.modules():
            if isinstance(module, nn.LayerNorm):
                module.eps = eps
        self.context = context

    def decode(self, state: Nest, ids: Ids) -> Decoded:
        if ids.shape[1] + (state[0][0].shape[2] if state else 0) > self.context:
            raise ValueError(
                f"This model has positions for only {self.context} tokens."
            )
        return super().decode(state, ids)

    # The rest is for reading and writing the published files.

    ARCHITECTURES = ("GPT2LMHeadModel", "GPT2Model")
    KEYS = {
        "width": "n_embd",
        "heads": "n_head",
        "layers": "n_layer",
        "ffn": "n_inner",
        "context": "n_positions",
        "eps": "layer_norm_epsilon",
        "dropout": "resid_pdrop",
        "tied": "tie_word_embeddings",
    }
    UNUSED = r"\.attn\.(masked_)?bias$"  # the causal mask
    NAMES = {
        "^transformer.wte": "^embedding",
        "^transformer.wpe": "^decoder.positions.table",
        "^transformer.h.": "^decoder.blocks.",
        "ln_1": "around_self.norm",
        "attn.c_attn": "self_attention.QKV",
        "attn.c_proj": "self_attention.output",
        "ln_2": "around_ffn.norm",
        "mlp.c_fc": "widen",
        "mlp.c_proj": "narrow",
        "^transformer.ln_f": "^decoder.norm",
        "^lm_head": "^output",
    }

    @classmethod
    def settings(cls, config: Config) -> dict[str, Any]:
        option(config, "activation_function", "gelu_new", "gelu_pytorch_tanh")
        option(config, "scale_attn_weights", True)
        option(config, "scale_attn_by_inverse_layer_idx", False)
        option(config, "add_cross_attention", False)
        heads = config.get("num_attention_heads", config.get("n_head", 12))
        usual = {"ffn": 4 * config.get("n_embd", 768), "tied": True}
        return usual | super().settings(config) | {"heads": heads}

    @staticmethod
    def transposed(name: str) -> bool:
        return ".c_" in name

    def converted(self, name: str, weight: np.ndarray) -> Weights:
        """One of their matrices holds Q, K and V. Old files have shorter names."""
        found = super().converted(re.sub("^(?=[hw]|ln)", "transformer.", name), weight)
        if "c_attn" not in name:
            return found
        [(name, weight)] = found.items()
        parts = zip(["query", "key", "value"], np.split(weight, 3), strict=True)
        return {name.replace("QKV", part): third for part, third in parts}

    def restored(self, name: str, weight: np.ndarray) -> tuple[str, np.ndarray]:
        return super().restored(re.sub("query|key|value", "QKV", name), weight)
