"""A trained system, ready to translate: what `fit` returns and `load` opens."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar

from ..console import quoted, say
from ..data import (
    MAX_TOKENS,
    Corpus,
    Data,
    Given,
    Langs,
    Pair,
    Tokenizer,
    as_data,
    load_corpus,
    load_pairs,
    normalize,
    reread,
    scores,
    toy,
)
from ..data.corpus import is_named
from ..data.formats.columns import MAX_CHARACTERS
from ..errors import InputError
from ..pictures.attention import AttentionMap
from ..store import folders, storage
from ..store.plan import Plan
from ..trainer.job import Job
from ..trainer.settings import Build, Setting

MAX_BEAM = 100


class Run:
    """What every kind of system can do. Each kind is a subclass, in its own file."""

    models: ClassVar[dict[str, type[Any]]] = {}  # the kind's built-in models, by name
    base: ClassVar[type[Any] | None] = None  # what a user's own model must subclass
    recipe: ClassVar[dict[str, Setting]] = {}  # the settings of its training
    takes_beam = True
    gives_nbest = False
    tokenizer: Tokenizer | None = None

    def __init__(self, model: Any, plan: Plan, path: Path) -> None:
        self.model, self.plan, self.path = model, plan, path
        self.file = path / storage.MODEL  # `load` may have opened a copy of it
        self.summary: dict[str, Any] = {}  # `fit` fills it with what `--json` prints

    @cached_property
    def corpus(self) -> Corpus:
        """The run's own data. `fit` sets it, so that the data is read only once."""
        data = self.plan.data or folders.kept_pairs(self.path)
        read = partial(self.read_corpus, data, self.plan.langs, self.plan.encoding)
        return reread(read, self.plan.hashes)

    @cached_property
    def history(self) -> list[dict[str, Any]]:
        """The rows of metrics.jsonl. A model file without its folder has none."""
        in_folder = self.file.name == storage.MODEL
        return storage.read_log(self.path / storage.METRICS) if in_folder else []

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
        data: Given | None = None,
        split: str = "test",
        beam: int | None = None,
        *,
        length_penalty: float | None = None,
        langs: Langs = None,
        encoding: str | None = None,
    ) -> dict[str, Any]:
        """Scores on a split of the run's own corpus, or on all the given pairs."""
        if split not in ("val", "test"):
            raise InputError(f"The split is {split!r}; choose val or test.")
        if data is None and (langs or encoding):
            raise InputError("--langs and --encoding describe --data. Give that too.")
        if data is None:
            if self.corpus.hashes()[split] != self.plan.hashes[split]:
                say(f"The {split} split has changed since this run was trained.")
            pairs = getattr(self.corpus, split)
        else:
            pairs = self.read_pairs(as_data(data), split, langs, encoding)
        return self.measure(pairs, beam, length_penalty)

    def read_pairs(
        self, sources: Data, split: str, langs: Langs, encoding: str | None
    ) -> list[Pair]:
        if langs is None and isinstance(sources, list) and len(sources) == 1:
            trained_on = self.plan.languages if is_named(sources) else None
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

    def test(self) -> dict[str, Any]:
        """The scores that training ends with."""
        return self.measure(self.corpus.test, beam=None)

    def samples(self) -> list[str]:
        """A few sentences that it has not been trained on."""
        if self.plan.data == ["toy"] and self.plan.languages == ["en", "fr"]:
            return list(toy.SHOWCASE)
        sources = dict.fromkeys(source for source, _ in self.corpus.val)
        return [source for source in sources if 0 < self.length(source) <= 40][:4]

    def demonstration(self) -> str:
        """What `tinyattn train` shows of the system at work."""
        samples = self.samples()
        both = zip(samples, self.translate(samples), strict=True)
        shown = "".join(f"\n\n  {sentence}\n  {output}" for sentence, output in both)
        return shown and f"\nIts own translations, mistakes and all:{shown}"

    def next_command(self, sentence: str) -> str:
        return f"translate {quoted(self.path)} {quoted(sentence)}"

    def save(self, **record: Any) -> None:
        """Write model.safetensors, which alone is enough to translate."""
        record = {"plan": asdict(self.plan), **record}
        storage.save(self.path / storage.MODEL, self.arrays(), record)

    # Each kind of system has its own of these.

    @classmethod
    def read_corpus(cls, data: Data, langs: Langs, encoding: str | None) -> Corpus:
        return load_corpus(data, langs, encoding)

    @classmethod
    def check(cls, job: Job) -> None:
        """Refuse what cannot work, before any data is read."""

    @classmethod
    def train(cls, job: Job, corpus: Corpus) -> "Run":
        """Train or resume, save, and put the costs in the run's `summary`."""
        raise NotImplementedError

    @classmethod
    def restore(
        cls, build: Build, plan: Plan, path: Path, saved: storage.Arrays, device: str
    ) -> "Run":
        """The run whose `arrays` were saved."""
        raise NotImplementedError

    def count_parameters(self) -> int:
        return sum(a.size for a in self.arrays().values() if a.dtype.kind == "f")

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
    ) -> AttentionMap:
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
