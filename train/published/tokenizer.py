"""A published model's own tokeniser, with its task prefixes and its chat template."""

import json
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NoReturn

from tinyattn.models.symbols import Special

from ..data.formats.languages import code
from ..data.tokenizers import Tokenizer
from ..errors import InputError

KIND = b"published"
# Where a tokeniser's settings ask for it, the space before each of these is removed.
TIDY = re.compile(r" ([.?!,]|n't|'m|'s|'ve|'re)| (') ")


class PublishedTokenizer(Tokenizer):
    """It takes text exactly as it is given, so that the ids are its makers'."""

    def __init__(
        self,
        definition: str,
        about: dict[str, Any],
        tasks: dict[str, Any],
        special: Special,
        size: int,
    ) -> None:
        from tokenizers import Tokenizer as Theirs

        self.theirs: Any = Theirs.from_str(definition)
        self.theirs.no_truncation()
        self.theirs.no_padding()
        if self.theirs.get_vocab_size() > size:
            raise ValueError(f"it has more tokens than the model's {size:,}")
        self.about, self.tasks, self.special, self.size = about, tasks, special, size

    def state(self) -> bytes:
        parts = self.theirs.to_str(), self.about, self.tasks, self.special, self.size
        return KIND + b"\n" + json.dumps(parts).encode()

    @staticmethod
    def from_state(body: bytes) -> "PublishedTokenizer":
        definition, about, tasks, ids, size = json.loads(body)
        special = Special(*(tuple(x) if isinstance(x, list) else x for x in ids))  # type: ignore[arg-type]
        return PublishedTokenizer(definition, about, tasks, special, size)

    def __len__(self) -> int:
        return self.size

    def normalize(self, text: str) -> str:
        return text

    def split(self, text: str) -> list[str]:
        return list(self.theirs.encode(text, add_special_tokens=False).tokens)

    def join(self, tokens: list[str]) -> str:
        return self.decode(map(self.theirs.token_to_id, tokens))

    def encode(self, text: str) -> list[int]:
        return list(self.theirs.encode(text, add_special_tokens=False).ids)

    def decode(self, ids: Iterable[int], unknown: Sequence[str] = ()) -> str:
        text: str = self.theirs.decode(list(ids))
        tidy = self.about.get("clean_up_tokenization_spaces")
        return TIDY.sub(r"\1\2", text) if tidy else text

    def settled(self, text: str) -> str:
        """Not half of a character's bytes, nor a space that may yet be tidied away."""
        tidy = self.about.get("clean_up_tokenization_spaces")
        return re.sub(r" \S{0,2}$", "", text) if tidy else text.rstrip("\ufffd")

    def pieces(self, text: str) -> list[str]:
        return list(map(self.piece, self.encode(text)))

    def piece(self, id: int) -> str:
        token: str = self.theirs.id_to_token(id) or f"<{id}>"  # a row with no token
        if "▁" not in token:  # it may be bytes, in a code of their own
            token = self.theirs.decode([id], skip_special_tokens=False) or token
        return token.replace(" ", "▁").replace("\n", "⏎")

    def unknown_words(self, text: str) -> list[str]:
        found = self.theirs.encode(text, add_special_tokens=False)
        places = zip(found.ids, found.offsets, strict=True)
        unknown = self.theirs.token_to_id("<unk>")
        return [text[start:end] for i, (start, end) in places if i == unknown]

    # Translating

    def pairs(self) -> dict[tuple[str, str], str]:
        """The prefix for each pair of languages that the model was trained on."""
        found = ((re.fullmatch(r"translation_(.+)_to_(.+)", k), k) for k in self.tasks)
        return {(m[1], m[2]): self.tasks[k].get("prefix", "") for m, k in found if m}

    def prefix_for(self, langs: Sequence[str] | None) -> str | None:
        source, target = (code(name) or name for name in langs or ("", ""))
        return self.pairs().get((source, target))

    def describe_pairs(self) -> str:
        return ", ".join(" ".join(pair) for pair in self.pairs()) or "none"

    # Writing

    @property
    def template(self) -> str | None:
        given = self.about.get("chat_template")
        if isinstance(given, list):
            given = {x.get("name"): x.get("template") for x in given}.get("default")
        return given

    def opening(self, text: str) -> list[int]:
        """A text to be continued. Some tokenisers put a start token before it."""
        return list(self.theirs.encode(text).ids) or [self.special.bos]

    def question(self, text: str) -> list[int]:
        """The text as the user's turn in a chat. The template runs in a sandbox."""
        from jinja2.sandbox import ImmutableSandboxedEnvironment

        def refuse(message: str) -> NoReturn:
            raise ValueError(message)

        sandbox = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        tokens = {
            key: x.get("content") if isinstance(x, dict) else x
            for key, x in self.about.items()
            if key.endswith("_token")
        }
        try:
            chat = sandbox.from_string(self.template or "").render(
                messages=[{"role": "user", "content": text}],
                add_generation_prompt=True,
                raise_exception=refuse,
                strftime_now=datetime.now().strftime,
                **tokens,
            )
        except Exception as error:  # a template can raise anything
            raise InputError(
                f"This model's chat template fails ({error}). --no-chat leaves it out."
            ) from None
        return self.encode(chat) or [self.special.bos]
