"""One file per translation system, and the search that they share."""

from tinyattn.extras import names

from .bahdanau import Bahdanau
from .cho import Cho
from .fused import block  # which makes itself the twin of `Block.forward`
from .fused.beam import beam_search
from .lm import LanguageModel
from .luong import Luong
from .search import greedy
from .sutskever import Sutskever
from .symbols import PAD
from .transformer import Transformer
from .translator import Translator, pad

__all__ = names.publish(__name__, "PAD")
