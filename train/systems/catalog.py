"""The one place where a model's name becomes a class, and its kind is chosen."""

import contextlib
import importlib.util
import inspect
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from tinyattn import models
from tinyattn.models.classic.phrase_smt import PhraseSMT
from tinyattn.models.classic.rules import Rules
from tinyattn.models.classic.word_smt import WordSMT
from tinyattn.models.pretrained import GPT2, T5, Llama

from ..console import say
from ..data.corpus import digest
from ..errors import InputError
from ..published import checkpoint
from ..trainer.checks import VOCABULARY
from ..trainer.plan import Plan
from ..trainer.settings import Build, construct, defaults, parse, settings_of
from .classic import RuleBased, Statistical
from .language import Language
from .pretrained import PublishedLanguage, TextToText
from .system import System
from .translator import Translation

MODELS: dict[str, type[Any]] = {
    "rules": Rules,
    "word-smt": WordSMT,
    "phrase-smt": PhraseSMT,
    "sutskever": models.Sutskever,
    "cho": models.Cho,
    "bahdanau": models.Bahdanau,
    "luong": models.Luong,
    "transformer": models.Transformer,
    "lm": models.LanguageModel,
    **checkpoint.MODELS,
}
# The first that fits counts, because a language model is a Translator too.
KINDS: dict[Any, type[System]] = {
    Rules: RuleBased,
    WordSMT | PhraseSMT: Statistical,
    T5: TextToText,
    GPT2 | Llama: PublishedLanguage,
    models.LanguageModel: Language,
    models.Translator: Translation,
}


def kind_of(build: Build, settings: dict[str, Any]) -> type[System]:
    """A function shows its kind only by the model that it builds."""
    is_class = isinstance(build, type)
    cls: Any = build if is_class else type(construct(build, VOCABULARY, **settings))
    for base, kind in KINDS.items():
        if issubclass(cls, base):
            return kind
    raise InputError(f"{cls.__name__} is not a subclass of tinyattn.models.Translator.")


def find_model(model: str | Build) -> Build:
    """The code for a name, FILE.py:NAME, a class or a function."""
    build: Any = model
    if isinstance(model, str):
        build = MODELS.get(model) or import_class(model)
    if not (inspect.isroutine(build) or isinstance(build, type | partial)):
        raise InputError(
            f"The model is an instance of {type(build).__name__}. Pass its class, or a "
            "function of vocab_size that builds it."
        )
    if isinstance(build, type):
        kind_of(build, {})
    return build


def name_of(build: Build) -> str:
    built_in = (name for name, cls in MODELS.items() if cls is build)
    own = getattr(build, "func", build).__name__.strip("<>")  # "<lambda>"
    return next(built_in, f"own:{own}")


def import_class(spec: str) -> Any:
    """Run the user's file. An error in it shows as their own traceback."""
    if ".py:" not in spec:
        raise InputError(
            f"There is no model {spec!r}. Choose from {', '.join(MODELS)}, or name "
            "your own as FILE.py:CLASS."
        )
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


def code_of(build: Build) -> dict[str, str]:
    """Where an own model is written, to tell it from others with the same name."""
    if build not in MODELS.values():
        with contextlib.suppress(OSError, TypeError):  # a notebook's has no file
            path = Path(inspect.getfile(getattr(build, "func", build))).resolve()
            return {"file": str(path), "hash": digest(path.read_bytes().hex())}
    return {}


def is_recorded(plan: Plan, build: Build) -> bool:
    """Whether it is in the run's file, or in a copy of that."""
    return bool(code_of(build).items() & plan.code.items())


def recorded_model(plan: Plan, given: Build | None) -> Build:
    """The code of a saved run. Only its user may say which file to execute."""
    name = plan.model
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
    if plan.code and code_of(given) and not is_recorded(plan, given):
        say(
            f"Warning: this run's model was in {plan.code.get('file')}, and the one "
            "given is from another file. If they differ, the results will be wrong."
        )
    return given


def judged(plan: Plan, build: Build) -> Plan:
    """Settings from a file are checked again. One that it lacks has its default."""
    known = settings_of(build)
    try:
        return replace(plan, settings=defaults(known) | parse(plan.settings, known))
    except InputError as error:
        problem = "That run is damaged, or does not fit this model."
        raise InputError(f"{problem} {error}") from None
