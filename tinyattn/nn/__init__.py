"""Layers, written in plain tensor ops, line for line with their papers.

Shapes use one set of letters: B batch, S source length, T target length, D width,
H heads, V vocabulary. Batches come first and are padded on the right. In a mask, True
means "a real token" or "may attend".

`@fused.twin(...)` names a faster version of the same function. Readers can skip it.
"""

from typing import TYPE_CHECKING

from ..extras.spellings import missing
from .attention import (
    AdditiveAttention,
    Attention,
    MultiHeadAttention,
    attend,
    scaled_dot_product_attention,
)
from .cells import GRUCell, LSTMCell, RNNCell
from .gated import GatedFeedForward
from .grouped import GroupedQueryAttention
from .layers import Dropout, Embedding, LayerNorm, Linear
from .local import LuongAttention
from .lora import LoRA
from .loss import cross_entropy
from .module import Buffer, Module, Parameter
from .recurrent import GRU, LSTM, RNN, Bidirectional
from .relative import RelativeBias, Rotary, rotate
from .scores import Score

# isort: split
# PyTorch's other names, which the book's models do not need.
from ..extras.containers import ModuleList, Sequential
from ..extras.layers import (
    GELU,
    Flatten,
    Identity,
    LeakyReLU,
    ReLU,
    Sigmoid,
    SiLU,
    Softmax,
    Tanh,
)
from ..extras.losses import (
    BCELoss,
    BCEWithLogitsLoss,
    CrossEntropyLoss,
    KLDivLoss,
    L1Loss,
    MSELoss,
    NLLLoss,
    mse_loss,
)
from ..extras.norms import BatchNorm1d, RMSNorm
from . import init

__all__ = [
    "GELU",
    "GRU",
    "LSTM",
    "RNN",
    "AdditiveAttention",
    "Attention",
    "BCELoss",
    "BCEWithLogitsLoss",
    "BatchNorm1d",
    "Bidirectional",
    "Buffer",
    "CrossEntropyLoss",
    "Dropout",
    "Embedding",
    "Flatten",
    "GRUCell",
    "GatedFeedForward",
    "GroupedQueryAttention",
    "Identity",
    "KLDivLoss",
    "L1Loss",
    "LSTMCell",
    "LayerNorm",
    "LeakyReLU",
    "Linear",
    "LoRA",
    "LuongAttention",
    "MSELoss",
    "Module",
    "ModuleList",
    "MultiHeadAttention",
    "NLLLoss",
    "Parameter",
    "RMSNorm",
    "RNNCell",
    "ReLU",
    "RelativeBias",
    "Rotary",
    "Score",
    "Sequential",
    "SiLU",
    "Sigmoid",
    "Softmax",
    "Tanh",
    "attend",
    "cross_entropy",
    "init",
    "mse_loss",
    "rotate",
    "scaled_dot_product_attention",
]

if not TYPE_CHECKING:  # a type checker would take this to mean that any name exists

    def __getattr__(name):
        raise missing("module 'tinyattn.nn'", name)
