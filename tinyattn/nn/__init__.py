"""Layers, written in plain tensor ops, line for line with their papers.

Shapes use one set of letters: B batch, S source length, T target length, D width,
H heads, V vocabulary. Batches come first and are padded on the right. In a mask, True
means "a real token" or "may attend".

`@fused.twin(...)` names a faster version of the same function. Readers can skip it.
"""

from .attention import (
    AdditiveAttention,
    Attention,
    MultiHeadAttention,
    attend,
    scaled_dot_product_attention,
)
from .cells import GRUCell, LSTMCell, RNNCell
from .layers import Dropout, Embedding, LayerNorm, Linear
from .local import LuongAttention
from .loss import cross_entropy
from .module import Module, Parameter
from .recurrent import GRU, LSTM, RNN, Bidirectional
from .scores import Score

__all__ = [
    "GRU",
    "LSTM",
    "RNN",
    "AdditiveAttention",
    "Attention",
    "Bidirectional",
    "Dropout",
    "Embedding",
    "GRUCell",
    "LSTMCell",
    "LayerNorm",
    "Linear",
    "LuongAttention",
    "Module",
    "MultiHeadAttention",
    "Parameter",
    "RNNCell",
    "Score",
    "attend",
    "cross_entropy",
    "scaled_dot_product_attention",
]
