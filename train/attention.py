"""Attention weights with the words that they join, and their picture."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from . import plots
from .run import Location


@dataclass(frozen=True)
class AttentionMap:
    source: list[str]
    target: list[str]
    weights: np.ndarray  # a row for each target token, a column for each source token

    def save(self, path: Location) -> None:
        """Draw a heat map into a .png or .svg file."""
        plots.save(plots.heat_map(self.weights, self.target, self.source), Path(path))
