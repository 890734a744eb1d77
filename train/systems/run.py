"""A trained system with its folder: what `fit` returns and `load` opens."""

import contextlib
import copy
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from tinyattn.models import sampling

from ..console import Location, say
from ..data import Corpus, Given, Langs, Pair, Tokenizer, as_data, normalize
from ..data.conversations import Turns
from ..data.lines import RUNNING
from ..data.memory import Memory
from ..data.named import NAMES
from ..errors import InputError
from ..pictures.attention import AttentionMap, GradientMap, of_gradients, of_sentences
from ..pictures.lens import Lens
from ..store import storage
from ..store.folder import PAIRS, Folder, claim
from ..trainer.plan import Plan
from ..trainer.settings import given
from . import details, inside, likelihood, translating, writing
from .language import Language
from .neural import Neural
from .system import System
from .translating import Search

# Each ability is a method that only some systems have. This is what the others say.
WITHOUT = {
    "search": "A language model does not translate, and has no BLEU. Use tinyattn "
    "generate, or tinyattn evaluate for its perplexity.",
    "prompt": "Only a language model generates. Train one: --model lm.",
    "opening": "That needs a language model, such as --model lm, and {} is not one.",
    "score": "{} cannot score a given translation.",
    "explain": "Only rules, word-smt and phrase-smt can explain themselves.",
    "reading": "Only a neural model has states and gradients. Try explain(sentence).",
    "picture": "{} has no attention. Train bahdanau, luong or transformer.",
}


class Run:
    def __init__(self, system: System, path: Path, folder: Folder | None) -> None:
        """A published model has no folder, and neither has a model file by itself."""
        self.system, self.path, self.folder = system, path, folder
        self.model = system.model
        self.tokenizer: Tokenizer | None = getattr(system, "tokenizer", None)
        self.summary: dict[str, Any] = {}  # `fit` fills it with what `--json` prints

    @property
    def plan(self) -> Plan:
        return self.system.plan

    def __repr__(self) -> str:
        return f"<{self.system.name or f'{self.plan.model} run in {self.path}'}>"

    def can(self, ability: str) -> bool:
        return hasattr(self.system, ability)

    def able(self, ability: str) -> Any:
        """The system, which must have this ability."""
        if not self.can(ability):
            raise InputError(WITHOUT[ability].format(self.plan.model))
        return self.system

    @cached_property
    def corpus(self) -> Corpus:
        """The run's own data. `fit` sets it, so that the data is read only once."""
        if data := self.plan.data or (self.folder and self.folder.pairs()):
            return self.system.read_corpus(data, self.plan)
        name = self.system.name or "A model file without its folder"
        raise InputError(f"{name} has no data of its own. Give --data.")

    @cached_property
    def history(self) -> list[dict[str, Any]]:
        """The rows of metrics.jsonl."""
        return self.folder.history() if self.folder else []

    def save(self, out: Location) -> None:
        """Make a new run of the model as it is now, such as after your own training."""
        if self.system.name:
            raise InputError("Only a run can be saved. Make one with fit(init=...).")
        if (folder := Folder(Path(out))).has_work():
            raise InputError(f"{out} holds a run already. Give another folder.")
        pairs = self.folder.pairs() if self.folder and self.folder.has(PAIRS) else None
        with contextlib.ExitStack() as held:
            claim(folder, self.plan, False, held).write_plan(self.plan, pairs)
            Run(self.system, folder.path, folder).save_model()

    def save_model(self, **record: Any) -> None:
        """Write model.safetensors, which alone is enough to translate."""
        memory = self.system.memory
        text = storage.prefixed("text", vars(memory) if memory else {})
        Folder(self.path).save_model(self.plan, self.system.arrays() | text, record)

    # Translating and scoring

    def translate(
        self,
        sentences: Sequence[str],
        beam: int | None = None,
        length_penalty: float | None = None,
    ) -> list[str]:
        """A translation for each line. A blank or overlong one gives ""."""
        return list(map(translating.best, self.nbest(sentences, beam, length_penalty)))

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
        how = Search(beam, length_penalty)
        return translating.nbest(self.able("search"), sentences, how)

    def score(self, sentence: str | Turns, translation: str) -> float:
        """log p of the translation; for a language model, of a text after a prompt."""
        if isinstance(self.system, Language):
            return likelihood.score(self.system, sentence, translation)
        if not isinstance(sentence, str):
            raise InputError(WITHOUT["opening"].format(self.plan.model))
        return float(self.able("score").score(sentence, translation))

    def explain(self, sentence: str, beam: int | None = None) -> list[str]:
        """The rules that fired, or the words or phrases that were used."""
        return list(self.able("explain").explain(sentence, beam))

    def evaluate(
        self,
        data: Given | None = None,
        split: str = "test",
        beam: int | None = None,
        *,
        length_penalty: float | None = None,
        langs: Langs = None,
        encoding: str | None = None,
        block_size: int | None = None,
    ) -> dict[str, Any]:
        """Scores on a split of the run's own corpus, or on all the given pairs.

        With `block_size`, a language model reads the data as running text.
        """
        if block_size is not None:
            run = copy.copy(self)
            run.system = self.able("opening").in_windows(block_size)
            if data is None and self.corpus.form != RUNNING:
                raise InputError("This run has no running text. Give --data.")
            return run.evaluate(data, split, beam, langs=langs, encoding=encoding)
        if split not in ("val", "test"):
            raise InputError(f"The split is {split!r}; choose val or test.")
        if data is None and (langs or encoding):
            raise InputError("--langs and --encoding describe --data. Give that too.")
        if data is None:
            if self.corpus.hashes()[split] != self.plan.hashes.get(split):
                say(f"The {split} split has changed since this run was trained.")
            if not (pairs := getattr(self.corpus, split)):
                raise InputError("This run held nothing out to score. Give --data.")
        else:
            pairs = self.system.read_pairs(as_data(data), split, langs, encoding)
        downloaded = set(self.plan.data or []) & set(NAMES) - {"toy"}
        if not self.system.memory and (data is None or not downloaded):
            with contextlib.suppress(InputError):  # format 1 did not save it
                self.system.memory = Memory.of(self.corpus)
        self.system.warn_of(pairs)
        return self.measure(pairs, Search(beam, length_penalty))

    def measure(self, pairs: list[Pair], how: Search) -> dict[str, Any]:
        system = self.system
        if isinstance(system, Language):
            if how != Search():
                raise InputError(
                    "A language model is scored with no search, so no beam."
                )
            return likelihood.measure(system, pairs)
        result = translating.measure(system, pairs, how)
        if isinstance(system, Neural):
            result |= system.measure_perplexity(pairs)
        return result

    # Writing

    def generate(
        self,
        prompt: str | Turns | Sequence[str | Turns] = "",
        *,
        temperature: float | None = None,
        top_k: int | None = None,
        seed: int | None = None,
        max_tokens: int | None = None,
        top_p: float | None = None,
        chat: bool = True,
        stream: Callable[[str], object] | None = None,
    ) -> Any:
        """The prompt and what the model draws after it, or the answer to a question.

        A conversation is a list of {"role": ..., "content": ...}. A list of prompts or
        of conversations gives a list. `stream` is given each new part of the text.
        """
        system = self.able("prompt")
        many: list[Any] = [prompt] if isinstance(prompt, str | Mapping) else [*prompt]
        is_one = isinstance(prompt, str) or any(isinstance(x, Mapping) for x in many)
        many = [prompt] if is_one else many
        if stream and len(many) != 1:
            raise InputError("Only one prompt at a time can be streamed.")
        prompts = [system.prompt(text, chat) for text in many]
        texts = list(map(writing.words_of, many))
        drawing = given(temperature=temperature, top_k=top_k, top_p=top_p, seed=seed)
        choose = writing.chooser(system.generation, drawing, prompts)
        system.warn_if_unlike([text for text in texts if text])
        system.name_unknown_words(texts)
        results = writing.write(system, texts, prompts, choose, max_tokens, stream)
        return results[0] if is_one else results

    def next_words(
        self, prompt: str | Turns = "", count: int = 10, *, chat: bool = True
    ) -> list[tuple[str, float]]:
        """The likeliest next tokens, with their probabilities."""
        system = self.able("prompt")
        source, ids, *_, window = system.prompt(prompt, chat)
        system.name_unknown_words([writing.words_of(prompt)])
        p = sampling.next_probabilities(self.model, source, ids[-window:])
        likeliest = np.argsort(-p, kind="stable")[:count].tolist()
        return [(system.tokenizer.piece(i), float(p[i])) for i in likeliest]

    def logits(self, text: str | Turns) -> np.ndarray:
        """(T, V): row t scores the token after the t-th one that the model reads."""
        system = self.able("opening")
        ids, _ = system.labelled(text)
        return likelihood.logits(system, ids)

    def log_probs(self, text: str | Turns) -> list[tuple[str, float]]:
        """Each token with its log p, except a first one that has nothing before it."""
        system = self.able("opening")
        ids, labels = system.labelled(text)
        log_p = likelihood.log_probs(system, ids).tolist()
        return list(zip(labels[1:], log_p, strict=True))

    # Looking inside

    def attention(
        self, sentence: str, translation: str | None = None, beam: int | None = None
    ) -> AttentionMap:
        """Where the model looks as it writes the beam's translation, or a given one."""
        system = self.able("picture")
        if translation is None and self.can("search"):
            system.ids(sentence)  # refuses a line that is too long
            if len(parts := system.parts(normalize(sentence))) > 1:
                return of_sentences([self.attention(x, beam=beam) for x in parts])
        pair = system.reading(sentence, translation, beam)
        count = self.plan.recipe.snapshots if self.plan.recipe else 0
        snapshots = self.folder.snapshots(count) if self.folder else ()
        if picture := details.detailed(system, pair, snapshots):
            return picture
        raise InputError(WITHOUT["picture"].format(self.plan.model))

    def ids(self, text: str | Turns) -> list[int]:
        """What a language model reads for this text, with its start token, if any."""
        return list(self.able("opening").read(text))

    def logit_lens(self, text: str | Turns) -> Lens:
        """The likeliest next token at each place, if the model stopped at a block."""
        system = self.able("opening")
        ids, labels = system.labelled(text)
        best, p = inside.best_guesses(self.model, system.fitting(ids, "The text"))
        guesses = [[*map(system.tokenizer.piece, row)] for row in best.tolist()]
        return Lens(labels, guesses, p)

    def encoder_states(self, sentence: str) -> np.ndarray:
        """(S, D): a row for each of the sentence's tokens, and for the end token."""
        ids = self.able("reading").attended_ids(sentence)
        return inside.encoder_states(self.model, ids)

    def attention_steps(
        self, sentence: str, translation: str | None = None, beam: int | None = None
    ) -> dict[str, inside.Steps]:
        """For each attention layer, by name, all that it computes at every step."""
        system = self.able("reading")
        pair = system.reading(sentence, translation, beam)
        return inside.attention_steps(system.reader(pair.source), pair)

    def gradients(
        self,
        sentence: str,
        translation: str | None = None,
        beam: int | None = None,
        *,
        word: int | str | None = None,
    ) -> GradientMap:
        """How an output word, or each in turn, depends on each source word."""
        system = self.able("reading")
        pair = system.reading(sentence, translation, beam)
        model, rows = system.reader(pair.source), inside.chosen_rows(word, pair.rows)
        gradients = inside.input_gradients(model, pair, rows)
        picture, words = system.picture(model, pair), [pair.rows[t] for t in rows]
        attention = picture and picture.weights[rows]
        return of_gradients(pair.columns, words, gradients, attention)
