"""`save` and `load`, for tensors, numbers and strings in lists, tuples and dicts.

The file is a pickle that names no class or function, so loading it cannot run code.
"""

import io
import pickle
from collections import OrderedDict
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from ..extras.methods import Device
from ..tensor import Tensor


class Writer(pickle.Pickler):
    def persistent_id(self, x: Any) -> Any:
        """What is stored in the place of an object that is not one of Python's own."""
        if isinstance(x, Tensor | np.ndarray | np.generic):
            array, values = io.BytesIO(), x.numpy() if isinstance(x, Tensor) else x
            np.save(array, values, allow_pickle=False)
            return isinstance(x, Tensor), array.getvalue()
        if isinstance(x, Device):
            return str(x)
        return dict(x) if isinstance(x, OrderedDict) else None

    def reducer_override(self, x: Any) -> NoReturn:
        raise TypeError(f"Cannot save a {type(x).__name__}. Save its state_dict().")


class Reader(pickle.Unpickler):
    device: Any

    def persistent_load(self, stored: Any) -> Any:
        if isinstance(stored, dict | str):
            return stored
        is_tensor, array = stored[0], np.load(io.BytesIO(stored[1]))
        return Tensor(array).to(self.device) if is_tensor else array[()]

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it would run {module}.{name}")


def save(obj: Any, f: str | Path) -> None:
    whole = io.BytesIO()  # first, so that a refusal leaves an earlier file as it is
    Writer(whole).dump(obj)
    Path(f).write_bytes(whole.getvalue())


def load(f: str | Path, map_location: Any = None, *, weights_only: bool = True) -> Any:
    reader = Reader(io.BytesIO(Path(f).read_bytes()))
    reader.device = map_location
    try:
        return reader.load()
    except (pickle.UnpicklingError, EOFError, TypeError) as error:
        raise ValueError(
            f"{f} is not a file that tinyattn.torch.save wrote. To bring weights from "
            "PyTorch, save them as NumPy arrays: see docs/pytorch.md."
        ) from error
