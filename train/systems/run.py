"""A trained system, ready to translate: what `fit` returns and `load` opens."""

import contextlib
import heapq
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cached_property
from itertools import chain, product
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

import numpy as np

from ..console import listing, quoted, say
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
    scores,
    toy,
)
from ..data.corpus import is_named
from ..data.formats.columns import MAX_CHARACTERS
from ..data.memory import Memory
from ..data.named import NAMES
from ..data.sentences import join_sentences, split_sentences
from ..errors import InputError
from ..pictures.attention import AttentionMap, GradientMap
from ..store import folders, storage
from ..store.plan import Plan
from ..trainer.job import Job
from ..trainer.settings import Build, Setting
from .inside import Steps

MAX_BEAM = 100
NOT_NEURAL = "Only a neural model has states and gradients. Try explain(sentence)."
TOO_LONG = (
    f"is over the limit of {MAX_TOKENS} tokens or {MAX_CHARACTERS:,} characters in one "
    "sentence, so it is left blank."
)
CUT = "the translation was cut at the limit of twice the source's tokens, plus 10."
GAP = "<unk> stands for a letter or a word that this model cannot write."

Options: TypeAlias = list[tuple[str, float]]  # translations and scores, the best first


class Cut(str):
    """A translation that the search had to end before the model did."""


class Run:
    """What every kind of system can do. Each kind is a subclass, in its own file."""

    models: ClassVar[dict[str, type[Any]]] = {}  # the kind's built-in models, by name
    base: ClassVar[Any] = None  # what a user's own model must subclass
    recipe: ClassVar[dict[str, Setting]] = {}  # the settings of its training
    translates = True
    takes_beam = True
    gives_nbest = False
    tokenizer: Tokenizer | None = None

    def __init__(self, model: Any, plan: Plan, path: Path) -> None:
        self.model, self.plan, self.path = model, plan, path
        self.file = path / storage.MODEL  # `load` may have opened a copy of it
        self.summary: dict[str, Any] = {}  # `fit` fills it with what `--json` prints
        self.memory: Memory | None = None  # of its training text
        self.warned: set[str] = set()

    @cached_property
    def corpus(self) -> Corpus:
        """The run's own data. `fit` sets it, so that the data is read only once."""
        data = self.plan.data or folders.kept_pairs(self.path)
        return self.read_corpus(data, self.plan.langs, self.plan.encoding)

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
        """A translation for each line. A blank or overlong one gives ""."""
        found = self.nbest(sentences, beam, length_penalty)
        return [options[0][0] if options else "" for options in found]

    def nbest(
        self,
        sentences: Sequence[str],
        beam: int | None = None,
        length_penalty: float | None = None,
    ) -> list[list[tuple[str, float]]]:
        """For each line, the beam's translations and scores, the best first.

        The score of several sentences is the sum of their scores.
        """
        if isinstance(sentences, str):
            raise InputError("Pass a list of sentences, even for one: [sentence].")
        return self.nbest_of_lines(sentences, beam, length_penalty, first_line=1)

    def nbest_of_lines(
        self,
        lines: Sequence[str],
        beam: int | None,
        penalty: float | None,
        first_line: int,
    ) -> list[list[tuple[str, float]]]:
        """`nbest`, with a warning for each thing that may spoil a translation."""
        texts = [normalize(line) for line in lines]
        found = self.find(texts, beam, penalty)
        self.warn_if_unlike([text for text in texts if text])
        self.name_unknown_words(list(chain(*map(self.parts, texts))))
        warnings: dict[str, list[str]] = {CUT: [], GAP: []}
        for number, (text, options) in enumerate(
            zip(texts, found, strict=True), first_line
        ):
            best = options[0][0] if options else ""
            if text and not options:
                say(f"Line {number} {TOO_LONG}")
            warnings[CUT] += [str(number)] * isinstance(best, Cut)
            warnings[GAP] += [str(number)] * (best.count("<unk>") > text.count("<unk>"))
        for warning, numbers in warnings.items():
            if numbers:
                say(f"Line {listing(numbers)}: {warning}")
        return [[(str(text), score) for text, score in options] for options in found]

    def name_unknown_words(self, texts: Sequence[str]) -> None:
        unknown = list(dict.fromkeys(chain(*map(self.unknown_words, texts))))
        if unknown:
            shown = ", ".join(word[:30] for word in unknown[:20])
            more = f" and {len(unknown) - 20:,} more" if len(unknown) > 20 else ""
            say(f"This model does not know: {shown}{more}")

    def parts(self, text: str) -> list[str]:
        """A line, in parts like the sources that the model learned from.

        Given more sentences than it is used to, a model leaves some out. A blank line
        has no parts, and neither has one with a sentence that is too long.
        """
        sentences = split_sentences(text, (self.plan.languages or ["en"])[0])
        most = int(self.memory.sentences) if self.memory else 1
        parts = []
        while text and sentences:
            n = min(most, len(sentences))
            while self.too_long(
                part := join_sentences(sentences[:n], self.plan.tokenized)
            ):
                if not (n := n // 2):
                    return []
            parts.append(part)
            del sentences[:n]
        return [text] if len(parts) == 1 else parts

    def find(
        self, texts: list[str], beam: int | None, length_penalty: float | None = None
    ) -> list[Options]:
        """`search` on the parts of each line, whose translations are joined again."""
        check_beam(beam)
        lines = [self.parts(text) for text in texts]
        found = iter(self.search(list(chain(*lines)), beam, length_penalty))
        return [self.joined([next(found) for _ in parts]) for parts in lines]

    def joined(self, parts: list[Options]) -> Options:
        """The best ways to choose one translation of each part."""
        best = parts[0] if parts else []
        for options in parts[1:]:
            ways = [(a, b, x + y) for (a, x), (b, y) in product(best, options)]
            count, best = max(len(best), len(options)), []
            for a, b, score in heapq.nlargest(count, ways, key=lambda way: way[2]):
                text = join_sentences([a, b], self.plan.tokenized)
                best.append((Cut(text) if Cut in (type(a), type(b)) else text, score))
        return best

    def outputs(
        self, pairs: list[Pair], beam: int | None, length_penalty: float | None = None
    ) -> list[str]:
        found = self.find([source for source, _ in pairs], beam, length_penalty)
        return [options[0][0] if options else "" for options in found]

    def warn_if_unlike(self, texts: list[str]) -> None:
        """Each difference from the training text is said once."""
        if not (self.memory and texts):
            return
        found = [
            f"this run's training text was {trained}, and the given text {given}."
            for trained, given in self.memory.differences(texts, self.plan.tokenized)
        ]
        source, target = self.plan.languages or ("source", "target")
        if self.translates and self.memory.is_like_targets(texts):
            found.append(
                f"this run translates {source} to {target}, but the given sources look "
                "like its targets. Are the two sides the wrong way round?"
            )
        for warning in found:
            if warning not in self.warned:
                say(f"Warning: {warning}")
        self.warned.update(found)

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
        downloaded = set(self.plan.data) & set(NAMES) - {"toy"}
        if not self.memory and (data is None or not downloaded):
            with contextlib.suppress(InputError):  # format 1 did not save it
                self.memory = Memory.of(self.corpus)
        self.warn_of(pairs)
        return self.measure(pairs, beam, length_penalty)

    def warn_of(self, pairs: list[Pair]) -> None:
        """Warn of anything that would make a score on these pairs misleading."""
        self.warn_if_unlike([source or target for source, target in pairs])
        if self.memory and (seen := self.memory.count_seen(pairs)):
            say(
                f"Warning: {seen:,} of the {len(pairs):,} scored sources are also in "
                "train, so the scores are higher than new sentences would get."
            )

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
        outputs = self.outputs(pairs, beam, length_penalty)
        references = [target for _, target in pairs]
        if long := sum(not self.parts(source) for source, _ in pairs):
            say(f"Sources that are too long, and so count as wrong: {long:,}.")
        if cut := sum(isinstance(output, Cut) for output in outputs):
            say(f"For {cut:,} of the {len(pairs):,} sentences, {CUT}")
        if scores.main_measure(references) != "bleu":
            say(scores.SHORT)
        result = scores.score(outputs, references, self.scores_words(pairs))
        return result | {"sentences": len(pairs)}

    def scores_words(self, pairs: list[Pair]) -> bool:
        """Whether these are scored as tokenised text, which is split only at spaces."""
        return self.plan.tokenized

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
        both = zip(samples, self.outputs([(s, "") for s in samples], None), strict=True)
        shown = "".join(f"\n\n  {sentence}\n  {output}" for sentence, output in both)
        return shown and f"\nIts own translations, mistakes and all:{shown}"

    def next_command(self, sentence: str) -> str:
        return f"translate {quoted(self.path)} {quoted(sentence)}"

    def save(self, **record: Any) -> None:
        """Write model.safetensors, which alone is enough to translate."""
        record = {"plan": asdict(self.plan), **record}
        text = storage.prefixed("text", vars(self.memory) if self.memory else {})
        storage.save(self.path / storage.MODEL, self.arrays() | text, record)

    # Each kind of system has its own of these.

    @classmethod
    def read_corpus(cls, data: Data, langs: Langs, encoding: str | None) -> Corpus:
        return load_corpus(data, langs, encoding)

    @classmethod
    def with_defaults(cls, plan: Plan) -> Plan:
        """For a kind whose defaults depend on its other settings."""
        return plan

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

    def encoder_states(self, sentence: str) -> np.ndarray:
        raise InputError(NOT_NEURAL)

    def attention_steps(
        self, sentence: str, translation: str | None = None, beam: int | None = None
    ) -> dict[str, Steps]:
        raise InputError(NOT_NEURAL)

    def gradients(
        self,
        sentence: str,
        translation: str | None = None,
        beam: int | None = None,
        *,
        word: int | str | None = None,
    ) -> GradientMap:
        raise InputError(NOT_NEURAL)

    def score(self, sentence: str, translation: str) -> float:
        raise InputError(f"{self.plan.model} cannot score a given translation.")

    def explain(self, sentence: str, beam: int | None = None) -> list[str]:
        raise InputError("Only rules, word-smt and phrase-smt can explain themselves.")

    def generate(
        self,
        prompt: str | Sequence[str] = "",
        *,
        temperature: float | None = None,
        top_k: int | None = None,
        seed: int | None = None,
        max_tokens: int | None = None,
        top_p: float | None = None,
        chat: bool = True,
        stream: Callable[[str], object] | None = None,
    ) -> Any:
        raise InputError("Only a language model generates. Train one: --model lm.")

    def next_words(
        self, prompt: str = "", count: int = 10, *, chat: bool = True
    ) -> list[tuple[str, float]]:
        raise InputError("Only a language model generates. Train one: --model lm.")


def check_beam(beam: int | None) -> None:
    if beam is not None and not 1 <= beam <= MAX_BEAM:
        raise InputError(f"The beam is {beam}; it must be from 1 to {MAX_BEAM}.")
