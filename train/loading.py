"""Opening a saved run."""

from pathlib import Path
from typing import Any

from tinyattn import backend
from tinyattn.models.translator import Translator

from .errors import InputError
from .store import storage
from .store.plan import Plan
from .systems import classic, neural
from .systems.catalog import recorded_model
from .systems.run import Location, Run


def load(
    path: Location, device: str = "cpu", model: str | type[Any] | None = None
) -> Run:
    """Open a run's folder or its model.safetensors.

    For a model of your own, name it again as `model`: the class, or "FILE.py:CLASS".
    """
    file = model_file(Path(path))
    arrays, record = storage.read(file)
    plan = Plan.from_record(record, file)
    cls = recorded_model(plan.model, model)
    if device != "cpu" and not issubclass(cls, Translator):
        raise InputError(f"{plan.model} has no tensors, so it runs on the CPU only.")
    backend.module_for(device)
    try:
        if issubclass(cls, Translator):
            return neural.restore(cls, plan, file.parent, arrays, device)
        return classic.restore(cls, plan, file.parent, arrays)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{file} does not fit {cls.__name__}: {error}") from error


def model_file(path: Path) -> Path:
    file = path / storage.MODEL if path.is_dir() else path
    if not file.exists():
        started = (path / storage.PLAN).exists()
        raise InputError(
            f"{path} has no model yet. Go on: tinyattn train --out {path} --resume"
            if started
            else f"There is no run at {path}. Name a folder that `tinyattn train` made."
        )
    return file
