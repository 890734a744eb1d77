"""`load`: opening a saved run, or a published model."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from .console import Location
from .data import Langs
from .data.memory import Memory
from .errors import InputError
from .published.checkpoint import Checkpoint
from .published.hub import is_published
from .store.folder import read_model
from .store.storage import section
from .systems.catalog import find_model, judged, kind_of, recorded_model
from .systems.opening import open_system
from .systems.run import Run
from .trainer.plan import Plan
from .trainer.settings import Build
from .trainer.weights import ready_for_search


def load(
    path: Location,
    device: str = "cpu",
    model: str | Build | None = None,
    *,
    langs: Langs = None,
) -> Run:
    """Open a run's folder or its model.safetensors; or a published model.

    That is "hf:OWNER/MODEL" or a folder, which may also hold an adapter from peft, and
    `langs` says what it is to translate. For a model of your own, give it again as
    `model`: the class, the function, or "FILE.py:CLASS".
    """
    if langs is not None and (isinstance(langs, str) or len(langs) != 2):
        raise InputError('langs must be two languages, such as ("en", "fr").')
    if Path(path).is_file() and is_published(Path(path).parent):
        raise InputError(f"{path} is part of a published model. Name its folder.")
    if is_published(path):
        if model is not None:
            raise InputError("A published model has its own class. Leave out --model.")
        return load_published(Checkpoint(path), device, langs)
    file, plan, arrays, record, folder = read_model(path)
    if langs and list(langs) not in (plan.langs, plan.languages):
        raise InputError("A run translates only as it was trained; leave out --langs.")
    build = recorded_model(plan, None if model is None else find_model(model))
    plan = replace(judged(plan, build), device=device)
    try:
        system = open_system(build, plan, arrays)
        if text := section("text", arrays):  # the hashes are in a file of their own
            system.memory = Memory.from_arrays({"hashes": np.zeros(0, int)} | text)
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"Cannot open {file} as {plan.model}: {error}") from error
    if plan.recipe:
        ready_for_search(system.model)
    return Run(system, file.parent, folder)


def load_published(checkpoint: Checkpoint, device: str, langs: Langs) -> Run:
    name, build = checkpoint.name, checkpoint.build
    if langs and not hasattr(kind_of(build, {}), "search"):
        raise InputError(f"{name} is a language model, so leave out --langs.")
    plan = Plan(checkpoint.kind, checkpoint.settings, device=device)
    plan = replace(plan, languages=list(langs) if langs else None)
    system = open_system(build, plan, {}, checkpoint=checkpoint)
    if langs and system.tokenizer.prefix_for(langs) is None:
        raise InputError(
            f"{name} does not translate {' to '.join(langs)}. The --langs that it "
            f"knows are: {system.tokenizer.describe_pairs()}."
        )
    system.model.eval()
    return Run(system, checkpoint.home, None)
