"""What a picture of attention shows, whether as a figure or as a page."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class View:
    """One kind of attention, in every layer and head. Rows attend to columns."""

    about: str  # a line that says what it is
    sides: tuple[str, str]  # what the rows are, and what the columns are
    rows: list[str]
    columns: list[str]
    weights: np.ndarray  # (layers, heads, rows, columns)
    windows: np.ndarray | None = None  # (rows, 2): the first and last column read
    centres: np.ndarray | None = None  # (rows,): local attention's p
    unit: str = "attention weight"
    verb: str = "attends most to"  # for the page
