"""A published model as plain arrays, for an engine other than ours."""

import numpy as np

from ..console import Location
from ..data.tokenizers import Tokenizer
from .checkpoint import Checkpoint, opened


def weights_and_tokenizer(name: Location) -> tuple[dict[str, np.ndarray], Tokenizer]:
    """The weights under their published names. `hf:OWNER/MODEL` is downloaded once."""
    checkpoint, weights = Checkpoint(name), {}
    for key, file in checkpoint.files.items():
        with opened(file) as tensors:
            weights[key] = tensors.get_tensor(key)
    return weights, checkpoint.tokenizer()
