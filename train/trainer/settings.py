"""What `--set` can change: a class's keyword arguments, explained in its docstring."""

import ast
import contextlib
import inspect
import json
import math
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias, get_args, get_origin

from ..errors import InputError

BOOLEANS = {"true": True, "on": True, "yes": True, "1": True}
BOOLEANS |= {"false": False, "off": False, "no": False, "0": False}
# Any other whole number is a size, and must be 1 or more, unless its default is less.
MAY_BE_ZERO = {"max_jump", "tune_on", "model2_rounds"}
Build: TypeAlias = Callable[..., Any]  # a model's class, or a function of vocab_size

PLAIN = (bool, int, float, str)
REQUIRED = inspect.Parameter.empty
NAMED = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY


class Setting(NamedTuple):
    default: Any
    choices: tuple[Any, ...] = ()
    meaning: str = ""
    own: bool = False  # a user's class judges the values of its own settings

    @property
    def is_free(self) -> bool:
        return (self.own or self.default is REQUIRED) and not self.choices


class Typed(str):
    """A value from the command line, where a number or a list is text too."""


def settings_of(build: Build) -> dict[str, Setting]:
    """A class's settings, and its parent's too if it passes `**settings` on."""
    owners = build.__mro__[:-1] if isinstance(build, type) else [build]
    meanings: dict[str, str] = {}
    for owner in reversed(owners):
        block = inspect.cleandoc(owner.__doc__ or "").partition("Settings:")[2]
        meanings |= dict(re.findall(r"^ *(\w+): (.+)$", block, re.MULTILINE))
    found: dict[str, Setting] = {}
    for owner in owners:
        if isinstance(owner, type) and "__init__" not in vars(owner):
            continue
        own = not getattr(owner, "__module__", "").startswith("tinyattn.")
        f = partial(vars(owner)["__init__"], None) if isinstance(owner, type) else owner
        parameters = [*inspect.signature(f, eval_str=True).parameters.values()]
        for i, p in enumerate(parameters):
            is_vocab_size = p.name == "vocab_size" or (own and i == 0)
            if p.kind in NAMED and not is_vocab_size:
                choices = get_args(p.annotation) * (get_origin(p.annotation) is Literal)
                whole = p.annotation is float and isinstance(p.default, int)
                default = float(p.default) if whole else p.default
                meaning = meanings.get(p.name, "")
                found.setdefault(p.name, Setting(default, choices, meaning, own))
        if all(p.kind != p.VAR_KEYWORD for p in parameters):
            break
    return found


def construct(build: Build, /, *vocab_size: int, **settings: Any) -> Any:
    """A model. Settings that cannot work together are the user's to fix."""
    for name, setting in settings_of(build).items():
        if isinstance(setting.default, tuple) and isinstance(settings.get(name), list):
            settings[name] = tuple(settings[name])  # JSON has no tuples
    try:
        return build(*vocab_size, **settings)
    except ValueError as error:
        raise InputError(str(error)) from None
    except TypeError as error:
        if "required" in str(error) and "argument" in str(error):
            fix = "Give each as a setting: --set KEY=VALUE."
        elif "multiple values" in str(error):
            fix = (
                "**settings holds every setting of the parent class; to change a "
                "default, make it an argument of your own __init__ and pass that on."
            )
        else:
            raise
        raise InputError(f"{error}. {fix}") from None


def pairs_of(assignments: list[str]) -> dict[str, str]:
    """`--set a=1 b=2` as a dict."""
    pairs: dict[str, str] = {}
    for text in assignments:
        key, equals, value = text.partition("=")
        if not (key and equals):
            raise InputError(f"--set takes KEY=VALUE, as in dropout=0.2; not {text!r}.")
        pairs[key.replace("-", "_")] = Typed(value)
    return pairs


def given(**values: Any) -> dict[str, Any]:
    """The arguments that were not left at None."""
    return {name: value for name, value in values.items() if value is not None}


def defaults(known: dict[str, Setting]) -> dict[str, Any]:
    """Those that a run records. Any other setting is passed only if it is given."""
    return {k: s.default for k, s in known.items() if isinstance(s.default, PLAIN)}


def parse(chosen: Mapping[str, Any], known: dict[str, Setting]) -> dict[str, Any]:
    """The given settings, each as its proper type."""
    values = {}
    for name, value in chosen.items():
        if name not in known:
            choices = f"Choose from {', '.join(known)}." if known else "It has none."
            raise InputError(f"This model has no setting {name!r}. {choices}")
        if known[name].is_free:
            values[name] = own_value(name, value, type(known[name].default))
        else:
            values[name] = parse_value(name, value, known[name])
    return values


def own_value(name: str, value: Any, kind: type) -> Any:
    """The value in its default's type if it can be, and else as JSON would keep it."""
    if kind in PLAIN and isinstance(value, PLAIN):
        with contextlib.suppress(KeyError, ValueError):
            return BOOLEANS[str(value).lower()] if kind is bool else kind(str(value))
    if isinstance(value, Typed):
        for read in json.loads, ast.literal_eval:  # null or None; [1, 2] or (1, 2)
            with contextlib.suppress(ValueError, SyntaxError):
                value = read(value)
                break
    try:
        return json.loads(json.dumps(value, default=lambda array: array.tolist()))
    except (TypeError, AttributeError):
        raise InputError(
            f"{name}={value!r:.60} cannot be a setting, because a run saves its "
            "settings as JSON. Give a name for it, and let your class look that up."
        ) from None


def parse_value(name: str, value: Any, setting: Setting) -> Any:
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    kind = type(setting.default)
    choices = {str(choice): choice for choice in setting.choices}
    try:
        if choices:
            expected = f"one of {', '.join(choices)}"
            return choices[text]
        if kind is bool:
            expected = "true or false"
            return BOOLEANS[text.lower()]
        if kind is str:
            return text
        least = min(setting.default, int(kind is int and name not in MAY_BE_ZERO))
        expected = f"a {'whole ' * (kind is int)}number, {least:g} or more"
        if least <= kind(text) < (2**63 if kind is int else math.inf):
            return kind(text)
        if kind is int and int(text) > 0:
            expected = "far smaller"
    except (KeyError, ValueError):
        pass
    raise InputError(f"{name}={text:.30} cannot work: it must be {expected}.")


def describe(settings: dict[str, Setting]) -> str:
    lines = []
    for name, (default, choices, meaning, _) in settings.items():
        shown = str(default).lower() if isinstance(default, bool) else default
        shown = "(required)" if default is REQUIRED else shown
        lines.append(f"  {f'{name}={shown}':24}{meaning}")
        if choices:
            lines.append(f"  {'':24}({', '.join(map(str, choices))})")
    return "\n".join(lines)
