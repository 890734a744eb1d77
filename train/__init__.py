"""Everything around a model: data, the training loop, runs and scores.

`fit` and `load` do all that the commands do.
"""

from tinyattn.extras import names

from .data import load_corpus, train_tokenizer
from .errors import InputError
from .exporting import export
from .fitting import fit
from .loading import load
from .pictures.attention import draw_attention
from .pictures.curve import draw_curve
from .pictures.graph import draw_graph
from .recording import Progress
from .systems.run import Run

__all__ = names.publish(__name__)
