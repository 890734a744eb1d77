"""PyTorch's layers."""

from ... import nn as ours
from ...extras.names import lacking
from ...nn import Parameter
from ...tensor import Tensor
from . import functional, init, utils
from .layers import Dropout, Embedding, LayerNorm, Linear, MultiheadAttention
from .module import Module, ModuleDict, ModuleList, ParameterList
from .recurrent import GRU, LSTM, RNN, GRUCell, LSTMCell, RNNCell
from .transformer import Transformer, TransformerEncoder, TransformerEncoderLayer

# Ours are PyTorch's already. Each needs only `class ReLU(Module, ours.ReLU): pass`.
SAME = """Sequential Identity Flatten ReLU LeakyReLU Tanh Sigmoid GELU SiLU
    Softmax RMSNorm BatchNorm1d CrossEntropyLoss NLLLoss MSELoss L1Loss KLDivLoss
    BCELoss BCEWithLogitsLoss"""
for name in SAME.split():
    globals()[name] = type(name, (Module, getattr(ours, name)), {})


class LogSoftmax(Module, ours.Softmax):
    def forward(self, x: Tensor) -> Tensor:
        return functional.log_softmax(x, self.dim)


__getattr__ = lacking(__name__)
