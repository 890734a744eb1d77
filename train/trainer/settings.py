"""What `--set` can change: a class's keyword arguments, explained in its docstring."""

import inspect
import math
import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, get_args, get_origin

from ..errors import InputError

BOOLEANS = {"true": True, "on": True, "yes": True, "1": True}
BOOLEANS |= {"false": False, "off": False, "no": False, "0": False}
MAY_BE_ZERO = {"warmup", "max_jump", "tune_on", "model2_rounds"}  # the rest are sizes


class Setting(NamedTuple):
    default: Any
    choices: tuple[Any, ...]
    meaning: str


def settings_of(cls: type[Any]) -> dict[str, Setting]:
    """A class's settings, and its parent's too if it passes `**settings` on."""
    meanings: dict[str, str] = {}
    for ancestor in reversed(cls.__mro__):
        block = inspect.cleandoc(ancestor.__doc__ or "").partition("Settings:")[2]
        meanings |= dict(re.findall(r"^\s+(\w+): (.+)$", block, re.MULTILINE))
    found: dict[str, Setting] = {}
    for ancestor in cls.__mro__[:-1]:
        if not (init := vars(ancestor).get("__init__")):
            continue
        parameters = inspect.signature(init, eval_str=True).parameters
        for name, p in parameters.items():
            if isinstance(p.default, bool | int | float | str) and name != "vocab_size":
                literal = get_origin(p.annotation) is Literal
                default = float(p.default) if p.annotation is float else p.default
                choices = get_args(p.annotation) if literal else ()
                found.setdefault(
                    name, Setting(default, choices, meanings.get(name, ""))
                )
        if all(p.kind != p.VAR_KEYWORD for p in parameters.values()):
            break
    return found


def pairs_of(assignments: list[str]) -> dict[str, str]:
    """`--set a=1 b=2` as a dict."""
    pairs = {}
    for text in assignments:
        key, equals, value = text.partition("=")
        if not (key and equals):
            raise InputError(f"--set takes KEY=VALUE, as in dropout=0.2; not {text!r}.")
        pairs[key.replace("-", "_")] = value
    return pairs


def parse(given: Mapping[str, Any], known: dict[str, Setting]) -> dict[str, Any]:
    """The given settings, each as its proper type."""
    values = {}
    for key, value in given.items():
        name = key.replace("-", "_")
        if name not in known:
            choices = f"Choose from {', '.join(known)}." if known else "It has none."
            raise InputError(f"This model has no setting {key!r}. {choices}")
        values[name] = parse_value(name, str(value), known[name])
    return values


def parse_value(name: str, text: str, setting: Setting) -> Any:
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
        if least <= kind(text) < math.inf:
            return kind(text)
    except (KeyError, ValueError):
        pass
    raise InputError(f"{name}={text} cannot work: it must be {expected}.")


def describe(settings: dict[str, Setting]) -> str:
    lines = []
    for name, (default, choices, meaning) in settings.items():
        shown = str(default).lower() if isinstance(default, bool) else default
        lines.append(f"  {f'{name}={shown}':24}{meaning}")
        if choices:
            lines.append(f"  {'':24}({', '.join(map(str, choices))})")
    return "\n".join(lines)
