"""PyTorch's initialisers, under the name that they have there. See extras/init.py."""

from .extras.init import *  # noqa: F403
from .extras.init import __all__ as __all__
