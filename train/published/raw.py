"""A published model as plain arrays, for an engine other than ours."""

import numpy as np

from ..console import Location
from ..data.tokenizers import Tokenizer
from .checkpoint import Checkpoint


def weights_and_tokenizer(name: Location) -> tuple[dict[str, np.ndarray], Tokenizer]:
    """The weights under their published names. `hf:OWNER/MODEL` is downloaded once."""
    checkpoint = Checkpoint(name)
    weights = {key: checkpoint.read(key) for key in checkpoint.files}
    return weights, checkpoint.tokenizer()
