"""Text to token ids and back, by words, by subwords or by characters.

One vocabulary serves both languages. A tokeniser t keeps this promise for any text:

    t.decode(t.encode(text), t.unknown_words(text)) == t.normalize(text)

except that a word tokeniser may add a capital, or a space, to begin as it has learned.
"""

import contextlib
import json
import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, TypeAlias

from tinyattn.models.symbols import BOS, EOS, PAD, UNK

from ..errors import InputError
from .conversations import Turns
from .corpus import MAX_TOKENS
from .formats.text import clean, normalize
from .words import split_words, usual_gaps

Kind = Literal["auto", "word", "subword", "char"]
Render: TypeAlias = Callable[[Turns, dict[str, Any]], str]  # by a chat template

SPECIALS = {PAD: "<pad>", UNK: "<unk>", BOS: "<s>", EOS: "</s>"}
# Normalised text has no control characters, so these cannot clash with any text.
FLIP = "\x01"  # before a word: a space where there is usually none, or the reverse
LOWER = "\x02"  # opens a sentence that lacks the usual capital
BAR = "\x03"  # stands in for ▁, which sentencepiece uses to mean a space
HIDING = str.maketrans("▁\n\t", BAR + "\x04\x05")  # it cannot learn these three
SHOWING = {mark: character for character, mark in HIDING.items()}
START, END = "\x0e", "\x0f"  # BOS and EOS, as a chat template writes them
LABELS = {FLIP: "<gap>", LOWER: "<lower>", " ": "␣"}
SPACED_WORD = re.compile(r" ?\w+| ?\S|\s")
DAMAGED = "The saved tokeniser is damaged. Copy the run again."


class Tokenizer(ABC):
    """A token is a string; `tokens[i]` is the one with id i."""

    prefix = ""  # a published model may be told its task before every source
    most_tokens = MAX_TOKENS  # in a line; a published model may have room for fewer
    keeps_spaces = False  # and line breaks, as running text and conversations need
    template: str | None = None  # for conversations; only a published model has one

    def __init__(self, tokens: Sequence[str]) -> None:
        self.tokens = [*SPECIALS.values(), *tokens]
        self.ids = {token: i for i, token in enumerate(tokens, len(SPECIALS))}
        characters = set().union(*tokens)
        self.straight = "'" in characters and "’" not in characters

    @abstractmethod
    def split(self, text: str) -> list[str]:
        """Cut normalised text into tokens, known or not."""

    @abstractmethod
    def join(self, tokens: list[str]) -> str:
        """The inverse of `split`."""

    @abstractmethod
    def state(self) -> bytes:
        """Its kind, a line end, and all that it has learned."""

    def to_bytes(self) -> bytes:
        state = b"running " * self.keeps_spaces + self.state()
        return checksum(state) + state

    def normalize(self, text: str) -> str:
        """A phone's curly apostrophe is the straight one, if only that is known."""
        text = text.replace("’", "'") if self.straight else text
        return clean(text) if self.keeps_spaces else normalize(text)

    def __len__(self) -> int:
        return len(self.tokens)

    def encode(self, text: str) -> list[int]:
        """Ids, without BOS or EOS. A typed "</s>" is text like any other."""
        return [self.ids.get(token, UNK) for token in self.split(self.normalize(text))]

    def decode(self, ids: Iterable[int], unknown: Sequence[str] = ()) -> str:
        """Text from ids. The k-th UNK is written as unknown[k], if there is one."""
        spare = iter(unknown)
        tokens = [
            next(spare, SPECIALS[UNK]) if i == UNK else self.tokens[i]
            for i in ids
            if i not in (PAD, BOS, EOS)
        ]
        return self.normalize(self.join(tokens))

    def continued(self, text: str, ids: list[int]) -> str:
        """The text, and these tokens after it."""
        if self.keeps_spaces:
            return self.normalize(text + self.decode(ids))
        return self.decode(self.encode(text) + ids, self.unknown_words(text))

    def continuation(self, text: str, more: str) -> list[int]:
        """The ids of `more`, as they are after the text.

        A tokeniser of lines ignores the spaces around a text, so it also tries one.
        """
        before = self.encode(text)
        for gap in [""] if self.keeps_spaces else ["", " "]:
            whole = self.encode(text + gap + more)
            if whole[: len(before)] == before != whole:
                return whole[len(before) :]
        return self.encode(more)

    def conversation(self, turns: Turns, render: Render) -> list[int]:
        cleaned = [x | {"content": self.normalize(x["content"])} for x in turns]
        text, ids = render(cleaned, {"bos_token": START, "eos_token": END}), []
        for part in re.split(f"([{START}{END}])", text):
            ids += {START: [BOS], END: [EOS]}.get(part) or self.encode(part)
        return ids

    def settled(self, text: str) -> str:
        """The beginning of a decoded text that further tokens cannot change."""
        return text[:-1] if self.keeps_spaces else ""  # an accent may follow

    def pieces(self, text: str) -> list[str]:
        """A label for each id of encode(text)."""
        return [label(token) for token in self.split(self.normalize(text))]

    def piece(self, id: int) -> str:
        return label(self.tokens[id])

    def labels(self, ids: Iterable[int]) -> list[str]:
        """For the tokens of one text, which may share a character's bytes."""
        return list(map(self.piece, ids))

    def unknown_words(self, text: str) -> list[str]:
        """The text behind each UNK of encode(text), in order."""
        tokens = self.split(self.normalize(text))
        unknown = [token for token in tokens if token not in self.ids]
        return [self.join([x]) if self.keeps_spaces else label(x) for x in unknown]


def label(token: str) -> str:
    text = LABELS.get(token) or token.removeprefix(FLIP).translate(SHOWING)
    return text.translate(str.maketrans(" \n\t", "▁⏎⇥"))


class WordTokenizer(Tokenizer):
    """One id for a word, wherever it stands.

    Spaces and the opening capital are predictable, so only exceptions are marked. FLIP
    is part of a punctuation mark (the French " ?"), or else a token of its own.
    """

    def __init__(self, words: Sequence[str], tokenized: bool, capitals: bool) -> None:
        super().__init__(words)
        self.tokenized = tokenized
        self.capitals = capitals  # whether most sentences begin with a capital

    def split(self, text: str) -> list[str]:
        tokens = []
        for token in marked_words(text, self.tokenized):
            if token[0] == FLIP and token not in self.ids:
                tokens += [FLIP, token[1:]]
            else:
                tokens.append(token)
        if self.capitals and capitalize(text) != text:
            if LOWER in self.ids:  # a model cannot read a mark that it never met
                tokens.insert(0, LOWER)
        elif self.capitals and tokens and uncapitalize(tokens[0]) in self.ids:
            tokens[0] = uncapitalize(tokens[0])
        return tokens

    def join(self, tokens: list[str]) -> str:
        words: list[str] = []
        flips = set()
        for token in tokens:
            if token.startswith(FLIP):
                flips.add(len(words))
            if word := token.lstrip(FLIP + LOWER):
                words.append(word)
        text = ""
        for i, gap in enumerate(usual_gaps(words, self.tokenized)):
            text += (" " if bool(gap) != (i in flips) else "") + words[i]
        return capitalize(text) if self.capitals and tokens[:1] != [LOWER] else text

    def state(self) -> bytes:
        state = [list(self.ids), self.tokenized, self.capitals]
        return b"word\n" + json.dumps(state, ensure_ascii=False).encode()


def marked_words(text: str, tokenized: bool) -> list[str]:
    """The words of a text, with FLIP before each that is spaced unusually."""
    words = split_words(text, tokenized)
    marked, position = [], 0
    for word, usual in zip(words, usual_gaps(words, tokenized), strict=True):
        gap = " " if text[position] == " " else ""
        marked.append(word if gap == usual else FLIP + word)
        position += len(gap) + len(word)
    return marked


def capitalize(text: str) -> str:
    return text[:1].upper() + text[1:]


def uncapitalize(word: str) -> str:
    small = word[0].lower()
    return small + word[1:] if small.upper() == word[0] else word


class SubwordTokenizer(Tokenizer):
    """Byte-pair encoding (Sennrich et al. 2016) by sentencepiece. ▁ opens a word."""

    def __init__(self, model: bytes) -> None:
        from sentencepiece import SentencePieceProcessor

        self.model = model
        self.processor = SentencePieceProcessor()
        self.processor.load_from_serialized_proto(model)
        ids = range(len(SPECIALS), self.processor.get_piece_size())
        super().__init__([self.processor.id_to_piece(i) for i in ids])

    def split(self, text: str) -> list[str]:
        return list(self.processor.encode(text.translate(HIDING), out_type=str))

    def join(self, tokens: list[str]) -> str:
        return "".join(tokens).replace("▁", " ").translate(SHOWING)

    def state(self) -> bytes:
        return b"subword\n" + self.model


class CharTokenizer(Tokenizer):
    """One id for each character, the space included. It suits dates, sums and names."""

    def split(self, text: str) -> list[str]:
        return list(text)

    def join(self, tokens: list[str]) -> str:
        return "".join(tokens)

    def state(self) -> bytes:
        return b"char\n" + "".join(self.ids).encode()


class SpacedWordTokenizer(CharTokenizer):
    """Words for running text. Each takes the space before it along, as in GPT-2."""

    def split(self, text: str) -> list[str]:
        """An answer may begin with a word that was only ever seen after a space."""
        first = SPACED_WORD.match(text)
        needs_space = first and first[0] not in self.ids and f" {first[0]}" in self.ids
        return SPACED_WORD.findall(f" {text}" if needs_space else text)

    def state(self) -> bytes:
        return b"spaced\n" + json.dumps(list(self.ids)).encode()


def tokenizer_from_bytes(raw: bytes) -> Tokenizer:
    """The inverse of `Tokenizer.to_bytes`. It reads data and never runs any."""
    kind, body = unpacked(raw)
    readers: dict[bytes, Callable[[], Tokenizer]] = {
        b"subword": lambda: SubwordTokenizer(body),
        b"word": lambda: WordTokenizer(*json.loads(body)),
        b"char": lambda: CharTokenizer(list(body.decode())),
        b"spaced": lambda: SpacedWordTokenizer(json.loads(body)),
    }
    with contextlib.suppress(KeyError, ValueError, TypeError, RuntimeError):
        tokenizer = readers[kind.removeprefix(b"running ")]()
        tokenizer.keeps_spaces = kind.startswith(b"running ")
        return tokenizer
    raise InputError(DAMAGED)


def unpacked(raw: bytes) -> tuple[bytes, bytes]:
    """A saved tokeniser's kind, and what it has learned."""
    if raw[:8] != checksum(raw[8:]):
        raise InputError(DAMAGED)
    kind, _, body = raw[8:].partition(b"\n")
    return kind, body


def checksum(raw: bytes) -> bytes:
    return b"%08x" % zlib.crc32(raw)
