"""Layers, written in plain tensor ops, line for line with their papers.

Shapes use one set of letters: B batch, S source length, T target length, D width,
H heads, V vocabulary. Batches come first and are padded on the right. In a mask, True
means "a real token" or "may attend".

`@fused.twin(...)` names a faster version of the same function. Readers can skip it, and
all that comes from extras/, such as the checks of shapes and the mark for float16.
"""

from ..extras import names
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
from .module import Module
from .parameter import Buffer, Parameter
from .recurrent import GRU, LSTM, RNN, Bidirectional
from .relative import RelativeBias, Rotary, rotate
from .scores import Score

# isort: split
# PyTorch's other names, which the book's models do not need.
from . import init
from .extras.containers import ModuleList, Sequential
from .extras.layers import (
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
from .extras.losses import (
    BCELoss,
    BCEWithLogitsLoss,
    CrossEntropyLoss,
    KLDivLoss,
    L1Loss,
    MSELoss,
    NLLLoss,
    mse_loss,
)
from .extras.norms import BatchNorm1d, RMSNorm

__all__ = names.publish(__name__, "init")
