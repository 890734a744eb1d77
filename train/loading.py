"""Opening a saved run."""

from pathlib import Path
from typing import Any

from .data import Langs
from .data.memory import Memory
from .errors import InputError
from .published.checkpoint import Checkpoint
from .published.hub import is_published
from .store import storage
from .store.plan import Plan
from .store.storage import Location
from .systems.catalog import find_model, kind_of, recorded_model, with_parsed_settings
from .systems.run import Run
from .trainer.settings import Build


def load(
    path: Location,
    device: str = "cpu",
    model: str | Build | None = None,
    *,
    langs: Langs = None,
) -> Run:
    """Open a run's folder or its model.safetensors; or a published model.

    That is "hf:OWNER/MODEL" or a folder, and `langs` says what it is to translate. For
    a model of your own, give it again as `model`: the class, the function, or
    "FILE.py:CLASS".
    """
    if langs is not None and (isinstance(langs, str) or len(langs) != 2):
        raise InputError('langs must be two languages, such as ("en", "fr").')
    if Path(path).is_file() and is_published(Path(path).parent):
        raise InputError(f"{path} is part of a published model. Name its folder.")
    if is_published(path):
        if model is not None:
            raise InputError("A published model has its own class. Leave out --model.")
        checkpoint = Checkpoint(path)
        pretrained: Any = kind_of(checkpoint.build, {})
        run: Run = pretrained.as_published(checkpoint, langs, device)
        return run
    file = model_file(Path(path))
    arrays, record = storage.read(file)
    plan = Plan.from_record(record)
    if langs and list(langs) not in (plan.langs, plan.languages):
        raise InputError(
            "A run translates only as it was trained to, so leave out --langs."
        )
    build = recorded_model(plan, None if model is None else find_model(model)[1])
    plan = with_parsed_settings(plan, build, path)
    try:
        kind = kind_of(build, plan.settings)
        run = kind.restore(build, plan, file.parent, arrays, device)
        run.memory = Memory.from_arrays(storage.section("text", arrays))
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"Cannot open {file} as {plan.model}: {error}") from error
    run.file = file
    return run


def model_file(path: Path) -> Path:
    file = path / storage.MODEL if path.is_dir() else path
    if file.name == storage.RESUME:
        raise InputError(f"{file} is only for resuming. Name its folder instead.")
    if not file.exists():
        started = (path / storage.PLAN).exists()
        raise InputError(
            f"{path} has no model yet. Go on: tinyattn train --out {path} --resume"
            if started
            else f"There is no run at {path}. Name a folder that `tinyattn train` "
            "made, or a published model as hf:OWNER/MODEL."
        )
    return file
