"""Published models, as they are or fine-tuned: T5, and the language models."""

import copy
import html
import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from tinyattn import backend
from tinyattn.models import Translator
from tinyattn.models.pretrained import GPT2, T5, Llama
from tinyattn.models.translator import Ids

from ..console import quoted, say
from ..data import Corpus, Langs, Pair, join_words, normalize, split_words
from ..data.batches import Example
from ..data.corpus import looks_tokenized
from ..data.tokenizers import capitalize, unpacked
from ..errors import InputError
from ..published import generation, hub
from ..published.checkpoint import Checkpoint
from ..published.tokenizer import PublishedTokenizer
from ..store import storage
from ..store.plan import Budget, Plan
from ..trainer import training, weights
from ..trainer.job import Job
from ..trainer.recipe import Recipe
from ..trainer.settings import Build
from .language import LanguageRun
from .neural import NeuralRun
from .run import Run
from .translator import TranslatorRun
from .writing import Prompt, WritingRun

FINE_TUNING = {"label_smoothing": 0.0, "validations": 2, "warmup": 0.15}
RATES = {"whole": 1e-4, "lora": 1e-3}


class PretrainedRun(NeuralRun):
    """A LoRA run holds only its adapters, and reads the rest from `plan.base`."""

    recipe = {
        name: setting._replace(default=FINE_TUNING.get(name, setting.default))
        for name, setting in NeuralRun.recipe.items()
        if name not in ("tokenizer", "vocabulary")
    }
    val_size = 200
    tokenizer: PublishedTokenizer
    generation: dict[str, Any] = {}
    name = ""  # of a published model that has not been fine-tuned

    @classmethod
    def as_published(cls, checkpoint: Checkpoint, langs: Langs, device: str) -> Run:
        backend.module_for(device)
        tokenizer = checkpoint.tokenizer()
        languages = list(langs) if langs else None
        plan = Plan(checkpoint.kind, checkpoint.settings, [], languages=languages)
        cls.choose_task(tokenizer, plan, checkpoint.name)
        model = checkpoint.model(plan.settings).to(device).eval()
        run = cls(checkpoint.build, model, tokenizer, plan, checkpoint.folder)
        run.name = checkpoint.name
        run.generation = generation.settings_in(checkpoint.generation())
        tokenizer.fit_to(plan)
        return run

    @classmethod
    def choose_task(cls, tokenizer: PublishedTokenizer, plan: Plan, name: str) -> None:
        if plan.languages:
            raise InputError(f"{name} is a language model, so leave out --langs.")

    def __repr__(self) -> str:
        return f"<{self.name}>" if self.name else super().__repr__()

    @cached_property
    def corpus(self) -> Corpus:
        if self.name:
            raise InputError(f"{self.name} has no data of its own. Give --data.")
        return super().corpus

    @cached_property
    def history(self) -> list[dict[str, Any]]:
        return [] if self.name else super().history

    def unknown_words(self, text: str) -> list[str]:
        return self.tokenizer.unknown_words(text)

    # Fine-tuning

    @classmethod
    def with_defaults(cls, plan: Plan) -> Plan:
        """Small steps: a trained model has much to lose."""
        rate = plan.recipe["lr"] or RATES["lora" if plan.recipe["lora"] else "whole"]
        budget = plan.budget if plan.budget.amount else Budget("steps", 300)
        plan = replace(plan, budget=budget, batch_tokens=plan.batch_tokens or 256)
        return replace(plan, recipe=plan.recipe | {"lr": rate})

    @classmethod
    def check(cls, job: Job) -> None:
        if not job.plan.init:
            raise InputError(
                f"{job.plan.model} starts from published weights. Name them, as in "
                "--init hf:google-t5/t5-small. To start from nothing, train "
                "transformer or lm."
            )
        hub.require_libraries()
        backend.module_for(job.device)
        Recipe(**job.plan.recipe)

    @classmethod
    def train(cls, job: Job, corpus: Corpus) -> Run:
        return training.train(job, corpus, cls, cls.starting_point)

    @classmethod
    def starting_point(
        cls, job: Job, corpus: Corpus, saved: storage.Arrays | None
    ) -> tuple[Translator, PublishedTokenizer]:
        plan, from_init = job.plan, not saved
        if from_init and plan.init and not hub.is_published(plan.init):
            saved = storage.read(Path(plan.init))[0]
        model, tokenizer = rebuilt(job.build, plan, saved or {}, from_init)
        if cls.translates and not tokenizer.prefix:
            say(
                f"The model has no task for {' to '.join(corpus.langs)}, so it learns "
                f"a new one. The --langs that it knows: {tokenizer.describe_pairs()}."
            )
        return model.to(job.device), tokenizer

    @classmethod
    def restore(
        cls, build: Build, plan: Plan, path: Path, saved: storage.Arrays, device: str
    ) -> Run:
        hub.require_libraries()
        backend.module_for(device)
        model, tokenizer = rebuilt(build, plan, saved)
        model = weights.ready_for_search(model.to(device))
        return cls(build, model, tokenizer, plan, path)

    @property
    def holds_only_adapters(self) -> bool:
        return bool(self.plan.base and self.plan.recipe.get("lora"))

    def weights(self) -> storage.Arrays:
        adapters = self.holds_only_adapters
        return weights.adapters_of(self.model) if adapters else super().weights()

    def load_weights(self, arrays: storage.Arrays) -> None:
        self.model.load_state_dict(arrays, strict=not self.holds_only_adapters)

    def arrays(self) -> storage.Arrays:
        if self.holds_only_adapters:
            return storage.prefixed("weights", self.weights())
        return super().arrays()


def rebuilt(
    build: Build, plan: Plan, saved: storage.Arrays, from_init: bool = False
) -> tuple[Translator, PublishedTokenizer]:
    """From what was saved; and from the published files, if that is not everything."""
    state = storage.section("weights", saved)
    if "tokenizer" in saved:
        tokenizer = PublishedTokenizer.from_state(
            unpacked(saved["tokenizer"].tobytes())[1]
        )
        model = weights.new_model(build, len(tokenizer), plan)
        if from_init:  # a subclass, or LoRA, may add to it
            weights.load_what_fits(model, weights.adapters_of(model) | state)
        else:
            model.load_state_dict(state)
    else:
        checkpoint = Checkpoint.recorded(plan.base)
        tokenizer = checkpoint.tokenizer()
        if build is checkpoint.build:
            frozen = bool(plan.recipe["lora"])
            model = weights.prepared(checkpoint.model(plan.settings, frozen), plan)
        else:  # a user's subclass
            model = weights.new_model(build, len(tokenizer), plan)
            published = weights.stored(checkpoint.model(checkpoint.settings, False))
            weights.load_what_fits(model, weights.adapters_of(model) | published)
        if state and state.keys() != weights.adapters_of(model).keys():
            raise InputError("The saved adapters do not fit this model.")
        model.load_state_dict(state, strict=False)
    model.special = tokenizer.special
    tokenizer.fit_to(plan)
    return model, tokenizer


class TextToTextRun(PretrainedRun, TranslatorRun, WritingRun):
    models = {"t5": T5}
    base = T5
    search_tokens = 1200

    @classmethod
    def choose_task(cls, tokenizer: PublishedTokenizer, plan: Plan, name: str) -> None:
        prefix = tokenizer.prefix_for(plan.languages)
        if plan.languages and prefix is None:
            raise InputError(
                f"{name} does not translate {' to '.join(plan.languages)}. The --langs "
                f"that it knows are: {tokenizer.describe_pairs()}."
            )

    def search(
        self, texts: list[str], beam: int | None, length_penalty: float | None
    ) -> list[list[tuple[str, float]]]:
        own = self.generation
        generation.require_only(own, generation.IN_TRANSLATE)
        if self.needs_task and not all(map(self.tokenizer.task_in, texts)):
            raise InputError(
                f"Say what to translate: this model knows --langs "
                f"{self.tokenizer.describe_pairs()}. For another task, use generate."
            )
        penalty = (
            own.get("length_penalty") if length_penalty is None else length_penalty
        )
        return super().search(texts, beam or own.get("num_beams"), penalty)

    @property
    def needs_task(self) -> bool:
        return bool(self.name and self.tokenizer.pairs() and not self.plan.languages)

    def parts(self, text: str) -> list[str]:
        """T5 learned to translate single sentences, but summarises whole texts."""
        task = self.tokenizer.task_in(text)
        if self.plan.languages:
            return super().parts(text)
        if task in self.tokenizer.pairs().values():
            return [task + part for part in super().parts(text.removeprefix(task))]
        return [text] if text and not self.too_long(text) else []

    def detokenize(self, text: str, ids: list[int]) -> str:
        """A word that it copies, such as a name, gets its unknown letters back."""
        output = self.tokenizer.decode(ids)
        for word in split_words(text) if "<unk>" in output else []:
            read = self.tokenizer.decode(self.tokenizer.encode(word))
            if "<unk>" in read and read != "<unk>":
                whole = rf"(?<![\w>]){re.escape(read)}(?![\w<])"
                output = word.join(re.split(whole, output, maxsplit=1))
        return output

    def scores_words(self, pairs: list[Pair]) -> bool:
        references = [target for _, target in pairs]
        return looks_tokenized(references) if self.name else self.plan.tokenized

    def outputs(
        self, pairs: list[Pair], beam: int | None, length_penalty: float | None = None
    ) -> list[str]:
        """It has only read ordinary text. So a tokenised corpus is turned into that,
        and the translations are turned back."""
        if not (self.name and self.scores_words(pairs)):
            return super().outputs(pairs, beam, length_penalty)
        say(f"The pairs are tokenised, so the output of {self.name} is made to match.")
        typed = [
            (capitalize(join_words(html.unescape(s).split())), t) for s, t in pairs
        ]
        found = super().outputs(typed, beam, length_penalty)
        lower = all(target == target.lower() for _, target in pairs)
        return [" ".join(split_words(t.lower() if lower else t)) for t in found]

    def prompt(self, text: str, chat: bool) -> Prompt:
        source = self.ids(self.tokenizer.prefix + text)
        if self.plan.languages and len(self.parts(normalize(text))) > 1:
            raise InputError("For several sentences, use translate and not generate.")
        return Prompt(source, [self.model.special.bos], is_question=True)


class PretrainedLanguageRun(PretrainedRun, LanguageRun):
    models = {"gpt2": GPT2, "llama": Llama}
    base = GPT2 | Llama
    reads_exactly = True

    def opening(self, text: str) -> list[int]:
        """As its own tokeniser begins a text; or, once tuned, as its lines began."""
        start = [self.model.special.bos]
        if self.name:
            return self.tokenizer.opening(text) or start
        return start + self.tokenizer.encode(text)

    def examples(self, pairs: list[Pair]) -> list[Example]:
        """The source is the token that is read first, and so is not predicted."""
        lines = (self.opening(line) for _, line in pairs)
        most = self.tokenizer.most_tokens
        return [(ids[:1], ids[1:]) for ids in lines if len(ids) - 1 <= most]

    def reader(self, source: list[int] | Ids) -> Translator:
        """GPT-2 has no start token: each text's first token takes that place."""
        model = copy.copy(self.model)  # which shares the layers
        first: Any = np.array(source)[..., :1]
        model.special = model.special._replace(bos=first)
        return model

    def demonstration(self) -> str:
        texts = self.generate([""] * 3, seed=0, max_tokens=30, chat=False)
        return "".join(f"\n  {' '.join(text.split())}" for text in texts)

    def next_command(self, sentence: str) -> str:
        return f"generate {quoted(self.path)} {quoted(sentence)}"

    def test(self) -> dict[str, Any]:
        return self.measure(self.corpus.test, beam=None)

    def prompt(self, text: str, chat: bool) -> Prompt:
        """A tuned model has learned plain lines, so it is never asked as a chat."""
        asked = bool(chat and self.name and self.tokenizer.template)
        if text.endswith(" ") and text.strip() and not asked:
            say(
                "Warning: the text ends in a space. This model's tokens begin with "
                "their space, so it goes on much better without it."
            )
        ids = self.tokenizer.question(text) if asked else self.opening(text)
        if len(ids) > (context := self.plan.settings["context"]):
            raise InputError(
                f"The prompt has {len(ids):,} tokens, and this model reads at most "
                f"{context:,}. Shorten it."
            )
        return Prompt([], ids, asked)

    def room(self, prompt: Prompt) -> float:
        return int(self.plan.settings["context"]) - len(prompt.ids) + 1
