"""Toolbox: fast twins of the layers' hot spots, with backwards derived by hand.

A twin computes the same function as the plain code that names it in `@fused.twin`.
It is one op on raw arrays, so it skips temporaries and graph nodes. Twins are off
unless you ask for them:

    with tinyattn.fused.enabled():
        loss = model.loss(source, target)
"""

from .adam import adam
from .attention import additive, attend, dot, scaled_dot
from .dropout import dropout, random_like
from .indexing import getitem, where
from .layer_norm import layer_norm
from .linear import linear
from .local import attend_near
from .modern import gelu, power, rms_norm, rotate, swish
from .output import output_loss
from .process import enabled
from .recurrent import gru_step, lstm_step
from .scan import scan
from .softmax import softmax, surprisal
from .switch import twin

# The other names are for the plain code's `@fused.twin` lines, or use `@twin_of`.
__all__ = ["enabled"]
