"""The one place where a model's name becomes a class, and its kind is chosen."""

import importlib.util
import inspect
import sys
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from ..errors import InputError
from ..trainer.checks import VOCABULARY
from ..trainer.settings import Build, construct
from .run import Run

# To add a kind of system, write a subclass of Run in a new file here, and list it.
# A more specific kind comes later: a language model is a Translator too.
KINDS: list[type[Run]] = [
    resolve_name(f"{__package__}.{kind}")
    for kind in [
        "rules:RulesRun",
        "statistical:StatisticalRun",
        "translator:TranslatorRun",
        "language:LanguageRun",
    ]
]
MODELS = {name: cls for kind in KINDS for name, cls in kind.models.items()}


def kind_of(build: Build, settings: dict[str, Any]) -> type[Run]:
    """A function shows its kind only by the model that it builds."""
    is_class = isinstance(build, type)
    cls: Any = build if is_class else type(construct(build, VOCABULARY, **settings))
    for kind in reversed(KINDS):
        if cls in kind.models.values() or (kind.base and issubclass(cls, kind.base)):
            return kind
    raise InputError(f"{cls.__name__} is not a subclass of tinyattn.models.Translator.")


def find_model(model: str | Build) -> tuple[str, Build]:
    """For a name, FILE.py:NAME, class or function: the name to record, and the code."""
    if isinstance(model, str) and model not in MODELS and ".py:" not in model:
        raise InputError(
            f"There is no model {model!r}. Choose from {', '.join(MODELS)}, or name "
            "your own as FILE.py:CLASS."
        )
    build = (
        MODELS.get(model) or import_class(model) if isinstance(model, str) else model
    )
    if not (inspect.isroutine(build) or isinstance(build, type | partial)):
        raise InputError(
            f"The model is an instance of {type(build).__name__}. Pass its class, or a "
            "function of vocab_size that builds it."
        )
    if isinstance(build, type):
        kind_of(build, {})
    return name_of(build), build


def name_of(build: Build) -> str:
    built_in = (name for name, cls in MODELS.items() if cls is build)
    own = getattr(build, "func", build).__name__.strip("<>")  # "<lambda>"
    return next(built_in, f"own:{own}")


def import_class(spec: str) -> Any:
    """Run the user's file. An error in it shows as their own traceback."""
    file, _, name = spec.rpartition(":")
    path = Path(file).expanduser()
    found = importlib.util.spec_from_file_location(f"own_{path.stem}", path)
    if not (path.is_file() and found and found.loader):
        raise InputError(f"There is no file {file}. Give its path, then :{name}.")
    module = sys.modules[found.name] = importlib.util.module_from_spec(found)
    if str(path.resolve().parent) not in sys.path:  # so that it can import neighbours
        sys.path.append(str(path.resolve().parent))
    found.loader.exec_module(module)
    if not hasattr(module, name):
        raise InputError(f"{file} has no class {name}. Check the name after the colon.")
    return getattr(module, name)


def recorded_model(name: str, given: Build | None) -> Build:
    """The code of a saved run. Only its user may say which file to execute."""
    if given is None and name in MODELS:
        return MODELS[name]
    if given is None:
        own = name.removeprefix("own:").replace("lambda", "FUNCTION")
        raise InputError(
            f"This run is of {name}, which is not built in, and opening a run executes "
            f"no code by itself. Name it again: --model FILE.py:{own}, or model={own}."
        )
    if name_of(given) != name and (isinstance(given, type) or name != "own:lambda"):
        raise InputError(f"This run is of the model {name}, not of {name_of(given)}.")
    return given
