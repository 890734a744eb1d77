"""A conversation as text, by a model's chat template, which runs in a sandbox."""

import json
import re
from datetime import datetime
from functools import cache, partial
from typing import Any, NoReturn

from ..errors import InputError

# These tags only mark the answers for training. Like `with`, they change no text.
GENERATION = re.compile(r"(\{%[-+]?\s*(?:end)?)generation(?=\s*[-+]?%\})")
# For a model that has no template. One of ours may lack any letter, so MARKED has none.
PLAIN = (
    "{% for m in messages %}{{ m.role | capitalize }}:\n{{ m.content }}"
    "{{ eos_token if m.role == 'assistant' }}{{ '\\n' }}{% endfor %}"
    "{{ 'Assistant:\\n' if add_generation_prompt }}"
)
MARKED = (
    "{% for m in messages %}{{ bos_token }}{{ m.content }}"
    "{{ eos_token if m.role != 'user' }}{% endfor %}"
    "{{ bos_token if add_generation_prompt }}"
)


def named_tokens(about: dict[str, Any]) -> dict[str, str]:
    """Such as bos_token, from a tokeniser's settings."""
    found = {
        k: x.get("content") if isinstance(x, dict) else x for k, x in about.items()
    }
    return {k: x for k, x in found.items() if k.endswith("_token") and type(x) is str}


@cache
def compiled(template: str) -> Any:
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    sandbox = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    sandbox.filters["tojson"] = partial(json.dumps, ensure_ascii=False)
    return sandbox.from_string(GENERATION.sub(r"\1with", template))


def render(
    template: str, turns: list[dict[str, str]], about: dict[str, Any], more: bool = True
) -> str:
    """With the variables that transformers gives a template."""

    def refuse(message: str) -> NoReturn:
        raise InputError(f"This model's chat template refuses that: {message}")

    try:
        text: str = compiled(template).render(
            messages=turns,
            tools=None,
            documents=None,
            add_generation_prompt=more,
            raise_exception=refuse,
            strftime_now=datetime.now().strftime,
            **named_tokens(about),
        )
    except InputError:
        raise
    except Exception as error:  # a template can raise anything
        raise InputError(
            f"This model's chat template fails ({error}). --no-chat leaves it out."
        ) from None
    return text
