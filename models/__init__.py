"""One file per translation system, and the search that they share."""

from .bahdanau import Bahdanau
from .cho import Cho
from .lm import LanguageModel
from .luong import Luong
from .search import beam_search, greedy
from .sutskever import Sutskever
from .symbols import PAD
from .transformer import Transformer
from .translator import Translator, pad

__all__ = [
    "PAD",
    "Bahdanau",
    "Cho",
    "LanguageModel",
    "Luong",
    "Sutskever",
    "Transformer",
    "Translator",
    "beam_search",
    "greedy",
    "pad",
]
