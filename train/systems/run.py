"""A trained system, ready to translate: what `fit` returns and `load` opens."""

import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from ..console import say
from ..data import MAX_TOKENS, Corpus, Pair, load_pairs, normalize, scores
from ..data.formats.columns import MAX_CHARACTERS
from ..data.named import NAMES
from ..data.sources import Sources, as_sources
from ..errors import InputError
from ..store import storage
from ..store.plan import Plan, read_corpus

if TYPE_CHECKING:
    from ..pictures.attention import AttentionMap

MAX_BEAM = 100

Location: TypeAlias = str | os.PathLike[str]


class Run:
    """What every kind of system can do. neural.py and classic.py fill in the rest."""

    def __init__(self, model: Any, plan: Plan, path: Path) -> None:
        self.model, self.plan, self.path = model, plan, path
        self.summary: dict[str, Any] = {}  # `fit` fills it with what `--json` prints

    def __repr__(self) -> str:
        return f"<{self.plan.model} run in {self.path}>"

    def translate(
        self,
        sentences: Sequence[str],
        beam: int | None = None,
        length_penalty: float | None = None,
    ) -> list[str]:
        """A translation for each sentence. A blank or overlong one gives ""."""
        found = self.nbest(sentences, beam, length_penalty)
        return [options[0][0] if options else "" for options in found]

    def nbest(
        self,
        sentences: Sequence[str],
        beam: int | None = None,
        length_penalty: float | None = None,
    ) -> list[list[tuple[str, float]]]:
        """For each sentence, the beam's translations and scores, the best first."""
        if isinstance(sentences, str):
            raise InputError("Pass a list of sentences, even for one: [sentence].")
        check_beam(beam)
        texts = [normalize(sentence) for sentence in sentences]
        todo = []
        for i, text in enumerate(texts):
            if self.too_long(text):
                say(
                    f"Line {i + 1} is over the limit of {MAX_TOKENS} tokens or "
                    f"{MAX_CHARACTERS:,} characters, so it is left blank. Put one "
                    "sentence on each line."
                )
            elif text:
                todo.append(i)
        found = self.search([texts[i] for i in todo], beam, length_penalty)
        by_line = dict(zip(todo, found, strict=True))
        return [by_line.get(i, []) for i in range(len(texts))]

    def too_long(self, text: str) -> bool:
        return len(text) > MAX_CHARACTERS or self.length(text) > MAX_TOKENS

    def evaluate(
        self,
        data: Sources | None = None,
        split: str = "test",
        beam: int | None = None,
        *,
        length_penalty: float | None = None,
        langs: Sequence[str] | None = None,
        encoding: str | None = None,
    ) -> dict[str, Any]:
        """Scores on a split of the run's own corpus, or on all the pairs of files."""
        if split not in ("val", "test"):
            raise InputError(f"The split is {split!r}; choose val or test.")
        plan = self.plan
        if data is None and (langs or encoding):
            raise InputError("--langs and --encoding describe --data. Give that too.")
        if data is None:
            corpus = read_corpus(type(self.model), plan.data, plan.langs, plan.encoding)
            if corpus.hashes()[split] != plan.hashes[split]:
                say(f"The {split} split has changed since this run was trained.")
            pairs = getattr(corpus, split)
        else:
            pairs = self.read_pairs(as_sources(data), split, langs, encoding)
        return self.measure(pairs, beam, length_penalty)

    def read_pairs(
        self,
        sources: list[str],
        split: str,
        langs: Sequence[str] | None,
        encoding: str | None,
    ) -> list[Pair]:
        if langs is None and len(sources) == 1:  # two files give their own order
            trained_on = self.plan.languages if sources[0] in NAMES else None
            langs = trained_on or self.plan.langs
        pairs, notes = load_pairs(sources, langs, encoding, split)
        for note in notes:
            say(note)
        return pairs

    def measure(
        self, pairs: list[Pair], beam: int | None, length_penalty: float | None = None
    ) -> dict[str, Any]:
        outputs = self.translate([source for source, _ in pairs], beam, length_penalty)
        references = [target for _, target in pairs]
        result = scores.score(outputs, references, self.plan.tokenized)
        return result | {"sentences": len(pairs)}

    def test(self, corpus: Corpus) -> dict[str, Any]:
        """The scores that training ends with."""
        return self.measure(corpus.test, beam=None)

    def save(self, **record: Any) -> None:
        """Write model.safetensors, which alone is enough to translate."""
        record = {"plan": asdict(self.plan), **record}
        storage.save(self.path / storage.MODEL, self.arrays(), record)

    # Each kind of system has its own of these.

    def length(self, text: str) -> int:
        raise NotImplementedError

    def search(
        self, texts: list[str], beam: int | None, length_penalty: float | None
    ) -> list[list[tuple[str, float]]]:
        raise NotImplementedError

    def unknown_words(self, text: str) -> list[str]:
        raise NotImplementedError

    def arrays(self) -> storage.Arrays:
        raise NotImplementedError

    # And only some kinds have these.

    def attention(
        self, sentence: str, translation: str | None = None, beam: int | None = None
    ) -> "AttentionMap":
        raise InputError(
            f"{self.plan.model} has no attention. Train bahdanau, luong or transformer."
        )

    def score(self, sentence: str, translation: str) -> float:
        raise InputError(f"{self.plan.model} cannot score a given translation.")

    def explain(self, sentence: str, beam: int | None = None) -> list[str]:
        raise InputError("Only rules, word-smt and phrase-smt can explain themselves.")

    def generate(
        self,
        prompt: str = "",
        *,
        temperature: float = 1.0,
        top_k: int | None = None,
        seed: int | None = None,
    ) -> str:
        raise InputError("Only a language model generates. Train one: --model lm.")

    def next_words(self, prompt: str = "", count: int = 10) -> list[tuple[str, float]]:
        raise InputError("Only a language model generates. Train one: --model lm.")


def check_beam(beam: int | None) -> None:
    if beam is not None and not 1 <= beam <= MAX_BEAM:
        raise InputError(f"The beam is {beam}; it must be from 1 to {MAX_BEAM}.")
