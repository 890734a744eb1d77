"""What the JSON in a run's files must look like. It is checked once, on opening.

A form is a type, a test, a tuple of alternatives, a list that holds the form of every
item, or a dict of the keys that must be there.
"""

import math
import re
from typing import Any


def count(x: Any) -> bool:
    return type(x) is int and 0 <= x < 2**63


def amount(x: Any) -> bool:
    return count(x) or (type(x) is float and 0 <= x < math.inf)


def budget(x: Any) -> bool:
    return len(x) == 2 and x[0] in ("steps", "epochs", "minutes") and amount(x[1])


def languages(x: Any) -> bool:
    return x is None or (len(x) == 2 and not misfit(x, [str]))


def texts(x: Any) -> bool:
    return all(type(value) is str for value in x.values())


def log_row(x: Any) -> bool:
    return x.keys() >= {"step", "target_tokens", "seconds"} and all(
        map(amount, x.values())
    )


NONE = type(None)
PLAN = {
    "model": lambda name: re.fullmatch(r"[\w:-]+", name),
    "settings": dict,  # the model's class judges these, and `Recipe` the next
    "recipe": dict,
    "data": [str],
    "langs": languages,
    "encoding": (str, NONE),
    "hashes": {"train": str, "val": str, "test": str},
    "tokenized": bool,
    "languages": languages,
    "budget": budget,
    "batch_tokens": count,
    "seed": count,
    "workers": lambda n: count(n) and n <= 256,
    "plain": bool,
    "init": (str, NONE),
    "versions": texts,
    "functions": texts,
    "code": texts,
    "base": lambda x: texts(x) and x.keys() in (set(), {"name", "revision"}),
    "device": str,
}
COSTS = dict.fromkeys(["steps", "target_tokens"], count) | {"train_seconds": amount}
PROGRESS = COSTS | {
    "validated_at": count,
    "validated_share": amount,
    "losses": [float],
    "log": [log_row],
}

RUN = {"plan": PLAN}
SNAPSHOT = {"step": count}
MODEL = (RUN | {"score": (int, float, NONE)}, RUN | {"summary": COSTS})
RESUME = {"progress": PROGRESS, "snapshots": count, "unsaved": [str]}


def misfit(value: Any, form: Any, name: str = "its content") -> str | None:
    """The name of the first part that does not have its form, if there is one."""
    if isinstance(form, tuple):
        found = [misfit(value, alternative, name) for alternative in form]
        return found[0] if all(found) else None
    if isinstance(form, dict) and type(value) is dict:
        parts = (misfit(value.get(key, ...), form[key], key) for key in form)
        return next(filter(None, parts), None)
    if isinstance(form, list) and type(value) is list:
        return name if any(misfit(item, form[0]) for item in value) else None
    try:
        fits = type(value) is form if isinstance(form, type) else form(value)
    except (TypeError, AttributeError, KeyError):
        fits = False
    return None if fits else name
