"""A conversation as text, by a model's chat template, which runs in a sandbox."""

import json
import re
from datetime import datetime
from functools import partial
from typing import Any, NoReturn

from ..errors import InputError

# These tags only mark the answers for training. Like `with`, they change no text.
GENERATION = re.compile(r"(\{%[-+]?\s*(?:end)?)generation(?=\s*[-+]?%\})")


def named_tokens(about: dict[str, Any]) -> dict[str, str]:
    """Such as bos_token, from a tokeniser's settings."""
    found = {
        k: x.get("content") if isinstance(x, dict) else x for k, x in about.items()
    }
    return {k: x for k, x in found.items() if k.endswith("_token") and type(x) is str}


def render(template: str, turns: list[dict[str, str]], about: dict[str, Any]) -> str:
    """With the variables and the filter that transformers gives a template."""
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    def refuse(message: str) -> NoReturn:
        raise ValueError(message)

    sandbox = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    sandbox.filters["tojson"] = partial(json.dumps, ensure_ascii=False)
    try:
        text: str = sandbox.from_string(GENERATION.sub(r"\1with", template)).render(
            messages=turns,
            tools=None,
            documents=None,
            add_generation_prompt=True,
            raise_exception=refuse,
            strftime_now=datetime.now().strftime,
            **named_tokens(about),
        )
    except Exception as error:  # a template can raise anything
        raise InputError(
            f"This model's chat template fails ({error}). --no-chat leaves it out."
        ) from None
    return text
