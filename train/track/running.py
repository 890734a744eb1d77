"""The published models at work on a learner's stages: a folder in, and text out.

`stages` has each stage's module as an attribute, like an `exercises.code.Package`.
"""

import importlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .published import read_sizes, read_unigram, read_weights
from .reference import unigram

PAD, EOS = 0, 1  # T5's
LANGUAGES = ("French", "German", "Romanian")  # that T5 translates into


class Assistant:
    """SmolLM2. It remembers the conversation, also an answer that was stopped."""

    def __init__(self, stages: Any, folder: Path) -> None:
        self.stages = stages
        self.model, self.tokenizer = stages.llama.load(folder), stages.bpe.load(folder)
        self.restart()

    def restart(self) -> None:
        """Begin a new conversation, without reading the files again."""
        self.chat = self.stages.chat.Chat(self.model, self.tokenizer)

    def reply(self, question: str, limit: int = 500) -> Iterator[str]:
        """The greedy answer, of at most `limit` tokens, piece by piece."""
        yield from self.chat.reply(question, limit)


class Translator:
    """t5-small."""

    def __init__(self, stages: Any, folder: Path) -> None:
        self.Tensor = stages.tensor.Tensor
        self.tokenizer = stages.unigram.Unigram(*read_unigram(folder))
        sizes = read_sizes(folder, "num_heads", "num_layers")
        weights, probe = read_weights(folder), np.zeros(1)
        if self.Tensor(probe).data is probe:  # it copies only to make float64
            for name in weights:  # one at a time, so that both forms are never whole
                weights[name] = self.Tensor(weights[name]).data
        self.model = stages.t5.T5(weights, *sizes)
        self.model.linear = self.linear
        self.seen: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def translate(
        self, english: str, language: str = "French", limit: int = 200
    ) -> Iterator[str]:
        """The greedy translation, of at most `limit` tokens, piece by piece."""
        text = f"translate English to {language}: {english}"
        source = np.array([[*self.tokenizer.encode(text), EOS]])
        ids, shown = [PAD], 0
        for _ in range(limit):
            logits, _ = self.model(source, np.array([ids]))
            ids.append(int(logits.data[0, -1].argmax()))
            if ids[-1] == EOS:
                return
            text = self.tokenizer.decode(ids[1:])
            yield text[shown:]
            shown = len(text)

    def linear(self, name: str, x: Any) -> Any:
        """The learner's `linear`, but only for the rows that its last call lacked.

        The stage's T5 has no cache, so it computes all the earlier words again for each
        new one. This leaves out most of that work, and it needs no change to the stage.
        """
        old_x, old_y = self.seen.get(name, (np.empty((0, 0)), np.empty((0, 0))))
        count = old_x.shape[-2]
        start, rest = x.data[..., :count, :], x.data[..., count:, :]
        if start.shape != old_x.shape or not np.allclose(start, old_x, 1e-9, 1e-9):
            y = self.learners_linear(name, x.data)
        elif rest.size:
            y = np.concatenate([old_y, self.learners_linear(name, rest)], axis=-2)
        else:
            y = old_y
        self.seen[name] = x.data, y
        return self.Tensor(y)

    def learners_linear(self, name: str, x: np.ndarray) -> np.ndarray:
        y = type(self.model).linear(self.model, name, self.Tensor(x))
        return np.asarray(y.data)


def t5_tokenizer(folder: Path, package: str | None) -> Any:
    """That package's `Unigram`, or ours until its stage `unigram` has been written."""
    table = read_unigram(folder)
    try:
        tokenizer = importlib.import_module(f"{package}.unigram").Unigram(*table)
        tokenizer.decode(tokenizer.encode("a test"))
    except (ModuleNotFoundError, NotImplementedError):
        print("The tokeniser is ours, until you write unigram.py.", file=sys.stderr)
        return unigram.Unigram(*table)
    return tokenizer
