"""PyTorch's layers."""

from ... import nn as ours
from ...extras.names import lacking
from ...nn import Parameter
from . import functional, init, utils
from .layers import (
    Dropout,
    Embedding,
    LayerNorm,
    Linear,
    LogSoftmax,
    MultiheadAttention,
)
from .module import Module, ModuleDict, ParameterList
from .recurrent import GRU, LSTM, RNN, GRUCell, LSTMCell, RNNCell

# Ours are PyTorch's already. Each needs only `class ReLU(Module, ours.ReLU): pass`.
SAME = """Sequential ModuleList Identity Flatten ReLU LeakyReLU Tanh Sigmoid GELU SiLU
    Softmax RMSNorm BatchNorm1d CrossEntropyLoss NLLLoss MSELoss L1Loss KLDivLoss
    BCELoss BCEWithLogitsLoss"""
for name in SAME.split():
    globals()[name] = type(name, (Module, getattr(ours, name)), {})

__getattr__ = lacking(__name__)
