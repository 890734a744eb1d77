"""Checks on what a layer is given. Without them, NumPy would broadcast a mistake."""

from collections.abc import Collection

import numpy as np

from ...tensor import Operand, Tensor


def expect(what: str, x: Operand, *shape: int | str, advice: str = "") -> None:
    """Refuse any other shape. An axis that is given by a name may have any length."""
    sizes = zip(shape, x.shape, strict=True)
    if x.ndim != len(shape) or any(type(n) is int and n != m for n, m in sizes):
        wanted = str(shape).replace("'", "")
        raise ValueError(f"Expected {what} of shape {wanted}, not {x.shape}.{advice}")


def one_of(what: str, value: object, choices: Collection[object]) -> None:
    if value not in choices:
        raise ValueError(f"{what} is {value!r}; choose {', '.join(map(str, choices))}.")


def check_heads(heads: int, width: int) -> None:
    if heads < 1 or width % heads:
        fitting = ", ".join(str(n) for n in range(1, width + 1) if width % n == 0)
        raise ValueError(
            f"{heads} heads do not divide the width {width}; choose from {fitting}."
        )


def head_mask(mask: Operand) -> Operand:
    """A mask (B, T, S) as (B, 1, T, S): the same for every head."""
    if mask is None:
        return None
    advice = " Use padding[:, None, :] or causal[None]."
    expect("a mask", mask, "batch", "queries", "keys", advice=advice)
    return mask[:, None]


def checked_ids(ids: Operand, count: int) -> np.ndarray:
    """Ids as a host array. Unchecked, -1 would wrap round to the last row."""
    ids = np.array(ids)
    if ids.size and ids.dtype.kind not in "iu":
        raise TypeError(f"Ids are integers, but these are {ids.dtype}.")
    wrong = ids[(ids < 0) | (ids >= count)]
    if wrong.size:
        raise IndexError(f"Id {wrong[0]} is out of range, which is 0 to {count - 1}.")
    return ids.astype(np.int64, copy=False)


def token_mask(mask: Operand, x: Tensor) -> np.ndarray:
    """Check that the mask of real tokens fits x, and return it as a host array."""
    if x.ndim != 3 or x.shape[1] == 0:
        raise ValueError(f"Expected (batch, length >= 1, width), not {x.shape}.")
    mask = np.ones(x.shape[:2], bool) if mask is None else np.asarray(mask)
    expect("a mask", mask, *x.shape[:2])
    if mask.dtype != bool:
        raise ValueError(f"The mask must be boolean, True at tokens; not {mask.dtype}.")
    return mask
