"""PyTorch's schedulers, under the name they have there. See extras/lr_scheduler.py."""

from .extras.lr_scheduler import *  # noqa: F403
from .extras.lr_scheduler import __all__ as __all__
