"""Optimisers, gradient clipping and learning-rate schedules.

The names and formulas are PyTorch's. Read optimizers.py first.
"""

from ..extras import names
from .base import Optimizer
from .clipping import clip_grad_norm
from .muon import Muon
from .optimizers import SGD, Adadelta, Adam
from .schedules import halving, inverse_sqrt, trapezoid

# isort: split
# PyTorch's other names, which the book's models do not need.
from . import lr_scheduler
from .extras.optimizers import Adagrad, AdamW, RMSprop

__all__ = names.publish(__name__, "lr_scheduler")
