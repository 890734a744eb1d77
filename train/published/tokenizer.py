"""A published model's own tokeniser, with its task prefixes and its chat template."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from tinyattn.models.symbols import Special

from ..data.conversations import Turns
from ..data.formats.languages import code
from ..data.tokenizers import Render, Tokenizer
from ..errors import InputError
from ..pictures.letters import labels_of_bytes
from ..trainer.plan import Plan
from . import chat

KIND = b"published"
PATHS = "_file", "_path"
# Where a tokeniser's settings ask for it, the space before each of these is removed.
TIDY = re.compile(r" ([.?!,]|n't|'m|'s|'ve|'re)| (') ")
BLANK = re.compile(r"<extra_id_\d+>")  # T5 answers each blank after its mark
# GPT-2 spells each byte as one visible character, in this order.
VISIBLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
BYTES = {chr(byte): byte for byte in VISIBLE} | {
    chr(256 + i): byte for i, byte in enumerate(sorted(set(range(256)) - set(VISIBLE)))
}
BREAK = "\ufdd0"  # Unicode keeps this character for a program's own use


class PublishedTokenizer(Tokenizer):
    """It takes text exactly as it is given, so that the ids are its makers'."""

    keeps_spaces = True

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
        is_bpe = type(self.theirs.model).__name__ == "BPE"  # its spaces are real ones
        self.tidies = about.get("clean_up_tokenization_spaces") and not is_bpe
        named = chat.named_tokens(about).get("unk_token", "<unk>")
        self.unk = self.theirs.token_to_id(
            getattr(self.theirs.model, "unk_token", named) or ""
        )
        given = about.get("chat_template")
        if isinstance(given, list):
            given = {x.get("name"): x.get("template") for x in given}.get("default")
        self.template = given

    def apply_settings(self) -> None:
        """Those of tokenizer_config.json, which transformers lays over the rest."""
        from tokenizers import AddedToken

        listed = self.about["added_tokens_decoder"]
        tokens = [listed[i] for i in sorted(listed, key=int)]
        tokens += [
            {"content": name, "special": True}
            for name in chat.named_tokens(self.about).values()
        ]
        for token in tokens:
            name, added = token["content"], self.added().values()
            has_row = self.theirs.token_to_id(name) is not None
            if name not in (x.content for x in added) and (
                has_row or self.theirs.get_vocab_size() < self.size
            ):
                self.theirs.add_tokens([AddedToken(**token)])
        adds_space = "".join(self.split("a")).startswith(("Ġ", "▁"))
        as_it_is = {"add_prefix_space": adds_space, "split_special_tokens": False}
        for key, value in (as_it_is | {"auto_map": None}).items():
            if self.about.get(key) not in (None, value):
                raise InputError(
                    f"{key}={self.about[key]!r:.80} in this model's "
                    "tokenizer_config.json is not implemented here."
                )

    def added(self) -> dict[int, Any]:
        return dict(self.theirs.get_added_tokens_decoder())

    def fit_to(self, plan: Plan) -> None:
        self.prefix = self.prefix_for(plan.languages) or ""
        if context := plan.settings.get("context"):
            self.most_tokens = min(self.most_tokens, context - 1)

    def state(self) -> bytes:
        """Without the paths of files, which transformers may have recorded."""
        about = {k: x for k, x in self.about.items() if not k.endswith(PATHS)}
        parts = self.theirs.to_str(), about, self.tasks, self.special, self.size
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
        """Without the special tokens, except those that stand for some text."""
        kept = [i for i in ids if i not in self.hidden]
        text: str = self.theirs.decode(kept, skip_special_tokens=False)
        return TIDY.sub(r"\1\2", text) if self.tidies else text

    @cached_property
    def hidden(self) -> set[int]:
        added = self.added().items()
        special = {i for i, x in added if x.special and not BLANK.fullmatch(x.content)}
        return special - {self.unk}

    def continued(self, text: str, ids: list[int]) -> str:
        before = self.encode(text)
        return text + self.decode(before + ids)[len(self.decode(before)) :]

    def settled(self, text: str) -> str:
        """Not half of a character's bytes, nor a space that may yet be tidied away."""
        text = text.rstrip("\ufffd")
        return re.sub(r" \S{0,2}$", "", text) if self.tidies else text

    def pieces(self, text: str) -> list[str]:
        return self.labels(self.encode(text))

    def piece(self, id: int) -> str:
        return self.labels([id])[0]

    def labels(self, ids: Iterable[int]) -> list[str]:
        found = labels_of_bytes([self.bytes_of(id) for id in ids])
        return [label.replace(" ", "▁").replace("\n", "⏎") for label in found]

    def bytes_of(self, id: int) -> bytes:
        token: str = self.theirs.id_to_token(id) or f"<{id}>"  # a row with no token
        if "▁" not in token:  # it may be bytes, in a code of their own
            text = self.theirs.decode([id], skip_special_tokens=False)
            if "\ufffd" not in text:
                token = text or token
            elif byte := re.fullmatch("<0x([0-9A-F]{2})>", token):
                return bytes.fromhex(byte[1])
            elif set(token) <= BYTES.keys():
                return bytes(map(BYTES.__getitem__, token))  # a part of a letter
        return token.encode()

    def unknown_words(self, text: str) -> list[str]:
        found = self.theirs.encode(text, add_special_tokens=False)
        places = zip(found.ids, found.offsets, strict=True)
        return [text[start:end] for i, (start, end) in places if i == self.unk]

    # Translating

    def pairs(self) -> dict[tuple[str, str], str]:
        """The prefix for each pair of languages that the model was trained on."""
        found = ((re.fullmatch(r"translation_(.+)_to_(.+)", k), k) for k in self.tasks)
        return {(m[1], m[2]): self.tasks[k].get("prefix", "") for m, k in found if m}

    def prefix_for(self, langs: Sequence[str] | None) -> str | None:
        source, target = (code(name) or name for name in langs or ("", ""))
        return self.pairs().get((source, target))

    def task_in(self, text: str) -> str:
        """The prefix of one of the model's tasks, if the text begins with one."""
        prefixes = (task.get("prefix", "") for task in self.tasks.values())
        return max((x for x in prefixes if text.startswith(x)), key=len, default="")

    def describe_pairs(self) -> str:
        return ", ".join(" ".join(pair) for pair in self.pairs()) or "none"

    # Writing

    def opening(self, text: str) -> list[int]:
        """A text to be continued. Some tokenisers put a start token before it."""
        return list(self.theirs.encode(text).ids)

    def conversation(self, turns: Turns, render: Render) -> list[int]:
        """A typed control token stays text."""
        theirs, texts = self.theirs, [turn["content"] for turn in turns]
        for token in self.added().values():
            if token.special or token.content in (self.template or ""):
                texts = [
                    x.replace(token.content, BREAK.join(token.content)) for x in texts
                ]
        hidden = [t | {"content": x} for t, x in zip(turns, texts, strict=True)]
        if hidden != turns:  # BREAK hides a token until the control tokens are found
            definition = json.loads(theirs.to_str())
            removal = {"type": "Replace", "pattern": {"String": BREAK}, "content": ""}
            steps = list(filter(None, [removal, definition["normalizer"]]))
            definition["normalizer"] = {"type": "Sequence", "normalizers": steps}
            for token in definition["added_tokens"]:
                token["normalized"] = False
            theirs = theirs.from_str(json.dumps(definition))
        end = {"eos_token": self.theirs.id_to_token(self.special.eos)}
        text = render(hidden, end | chat.named_tokens(self.about))
        return theirs.encode(text, add_special_tokens=False).ids or [self.special.bos]
