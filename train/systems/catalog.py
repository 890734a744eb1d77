"""Which class a model's name stands for."""

import importlib.util
import sys
from pathlib import Path
from typing import Any

from tinyattn.models.bahdanau import Bahdanau
from tinyattn.models.cho import Cho
from tinyattn.models.classic.phrase_smt import PhraseSMT
from tinyattn.models.classic.rules import Rules
from tinyattn.models.classic.word_smt import WordSMT
from tinyattn.models.lm import LanguageModel
from tinyattn.models.luong import Luong
from tinyattn.models.sutskever import Sutskever
from tinyattn.models.transformer import Transformer
from tinyattn.models.translator import Translator

from ..errors import InputError

MODELS: dict[str, type[Any]] = {
    "rules": Rules,
    "word-smt": WordSMT,
    "phrase-smt": PhraseSMT,
    "sutskever": Sutskever,
    "cho": Cho,
    "bahdanau": Bahdanau,
    "luong": Luong,
    "transformer": Transformer,
    "lm": LanguageModel,
}


def find_model(model: str | type[Any]) -> tuple[str, type[Any]]:
    """For a name, FILE.py:CLASS or class: the name to record, and the class."""
    for name, cls in MODELS.items():
        if model in (name, cls):
            return name, cls
    if isinstance(model, str) and ".py:" not in model:
        raise InputError(
            f"There is no model {model!r}. Choose from {', '.join(MODELS)}, or name "
            "your own as FILE.py:CLASS."
        )
    cls = import_class(model) if isinstance(model, str) else model
    if not (isinstance(cls, type) and issubclass(cls, Translator)):
        raise InputError(
            f"{model} is not a subclass of tinyattn.models.Translator. Pass the class "
            "itself, not an instance."
        )
    return f"own:{cls.__name__}", cls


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


def recorded_model(name: str, given: str | type[Any] | None) -> type[Any]:
    """The class of a saved run. Only its user may say which file to execute."""
    if given is None and name in MODELS:
        return MODELS[name]
    if given is None:
        own = name.removeprefix("own:")
        raise InputError(
            f"This run is of {own}, which is not built in, and opening a run executes "
            f"no code by itself. Name the class again: --model FILE.py:{own}."
        )
    found, cls = find_model(given)
    if found != name:
        raise InputError(f"This run is of the model {name}, not of {found}.")
    return cls
