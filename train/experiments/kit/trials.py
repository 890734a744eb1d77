"""What the experiments that train share: sentences, training, and measures.

Each compares a few variants of a small model. All get the same batches in the same
order for the same number of steps, once for each seed, with a process on each core.
"""

import argparse
import math
import multiprocessing
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, count, islice
from typing import Any, NamedTuple

import numpy as np

from tinyattn import fused, nn, noise
from tinyattn.models import search
from tinyattn.models.symbols import UNK
from tinyattn.models.translator import Translator

from ...console import say
from ...data import scores
from ...data.batches import Example, arrays, make_batches
from ...data.tokenizers import WordTokenizer
from ...errors import InputError
from ...trainer import checks, machine
from ...trainer.recipe import Recipe
from ...trainer.settings import Setting, construct, parse, settings_of
from ...trainer.sharding import Stepper
from ...trainer.weights import count_parameters
from .sentences import Sentence

# What --set can change, besides the models. No sentence is seen often enough to be
# learned by heart, so there is no dropout or smoothing, and the last model is kept.
BUDGET = {"steps": 1000, "batch_tokens": 400}
RECIPE = {
    "optimizer": "adam",
    "lr": 0.01,
    "schedule": "trapezoid",
    "warmup": 50,
    "clip": 1.0,
    "label_smoothing": 0.0,
}
SMALL = {"width": 64, "hidden": 96, "ffn": 128, "dropout": 0.0}
QUICK = {"width": 8, "hidden": 8, "ffn": 8, "steps": 3}


class Variant(NamedTuple):
    """A model, and the settings that set it apart. --set cannot change those."""

    cls: type[Translator]
    settings: Mapping[str, Any] = {}


@dataclass
class Trial:
    """One model from one seed."""

    model: Translator
    tokenizer: WordTokenizer
    settings: dict[str, Any]  # those that the variants share
    seed: int
    twins: bool
    losses: list[float] = field(default_factory=list)  # per token, at each step

    def ids(self, words: list[str]) -> list[int]:
        return [self.tokenizer.ids.get(word, UNK) for word in words]

    def examples(self, sentences: Sequence[Sentence]) -> list[Example]:
        return [(self.ids(s.english), self.ids(s.french)) for s in sentences]

    @property
    def parameters(self) -> int:
        return count_parameters(self.model)

    @contextmanager
    def testing(self) -> Iterator[None]:
        with machine.working(1), fused.enabled(self.twins), self.model.evaluating():
            yield

    def translate(self, sentences: Sequence[Sentence]) -> list[str]:
        with self.testing():
            found = search.greedy(self.model, [self.ids(s.english) for s in sentences])
        return [" ".join(map(self.tokenizer.piece, ids)) for ids in found]

    def bleu(self, sentences: Sequence[Sentence]) -> float:
        references = [" ".join(s.french) for s in sentences]
        return scores.bleu(self.translate(sentences), references, tokenized=True)

    def surprise(self, sentences: Sequence[Sentence]) -> list[np.ndarray]:
        """-log p of each French word and of EOS, given the true words before it."""
        source, target = arrays(self.examples(sentences))
        with self.testing():
            logits = self.model.output(self.model(source, target)[0])
            losses = nn.cross_entropy(logits, target, reduction="none").numpy()
        both = zip(losses, sentences, strict=True)
        return [row[: len(s.french) + 1] for row, s in both]

    def perplexity(self, sentences: Sequence[Sentence]) -> float:
        return math.exp(np.concatenate(self.surprise(sentences)).mean())

    def attention(self, sentences: Sequence[Sentence]) -> list[np.ndarray]:
        """Weights (T + 1, S + 1) as each reference is written. The last are EOS's."""
        with self.testing():
            _, maps = self.model(*arrays(self.examples(sentences)))
        both = zip(maps["alignment"].numpy(), sentences, strict=True)
        return [a[: len(s.french) + 1, : len(s.english) + 1] for a, s in both]


def train(trial: Trial, examples: list[Example]) -> Trial:
    steps, tokens = trial.settings["steps"], trial.settings["batch_tokens"]
    recipe = Recipe(**{key: trial.settings[key] for key in RECIPE})
    random = np.random.default_rng(trial.seed)
    batches = chain.from_iterable(
        make_batches(examples, tokens, random) for _ in count()
    )
    machine.keep_freed_memory()  # this may be a new process
    with machine.working(1) as workers:
        stepper = Stepper(trial.model, recipe, workers, trial.seed, trial.twins)
        for step, batch in enumerate(islice(batches, steps), 1):
            loss, _ = stepper.step(batch, step, recipe.share(step, (step - 1) / steps))
            trial.losses.append(loss)
    return trial


def train_all(
    variants: Mapping[str, Variant],
    sentences: Sequence[Sentence],
    args: argparse.Namespace,
    **usual: Any,
) -> dict[str, list[Trial]]:
    """Each variant's models, one for each seed. `usual` settings yield to --set."""
    shared = BUDGET | RECIPE | SMALL | usual | (QUICK if args.quick else {})
    shared |= parse_changes(args.set, variants)
    words = sorted({word for s in sentences for word in s.english + s.french})
    tokenizer = WordTokenizer(words, tokenized=True, capitals=False)

    jobs = []
    for name, (cls, own) in variants.items():
        shape = {k: v for k, v in shared.items() if k in settings_of(cls)}
        settings = shape | {key: shared[key] for key in BUDGET | RECIPE}
        shape |= own
        small = checks.tiny(cls, shape)
        twins = checks.twins_agree(small) and checks.search_twins_agree(small)
        if not twins:
            say(f"{name}: the plain code and its twins differ; the plain code trains.")
        for seed in range(args.seeds):
            with noise.seeded(seed):
                model = construct(cls, len(tokenizer), **shape)
            jobs.append((name, Trial(model, tokenizer, settings, seed, twins)))

    names, trials = zip(*jobs, strict=True)
    examples = [trials[0].examples(sentences)] * len(jobs)
    cores = 1 if args.quick else min(machine.cores(), len(jobs))
    say(f"Training {len(jobs)} models, {cores} at a time.")
    trained: dict[str, list[Trial]] = {name: [] for name in variants}
    for name, trial in zip(names, spread(cores, train, trials, examples), strict=True):
        say(f"{name}, seed {trial.seed}: loss {np.mean(trial.losses[-50:]):.3f}")
        trained[name].append(trial)
    return trained


def parse_changes(
    given: Mapping[str, str], variants: Mapping[str, Variant]
) -> dict[str, Any]:
    """--set, as proper values. Each goes to the models that have such a setting."""
    known = {key: Setting(value) for key, value in BUDGET.items()}
    known |= {key: s for key, s in settings_of(Recipe).items() if key in RECIPE}
    for variant in variants.values():
        known |= settings_of(variant.cls)
    compared = {key for variant in variants.values() for key in variant.settings}
    free = {key: setting for key, setting in known.items() if key not in compared}
    for key in given:
        if key not in free:
            cause = "compares values of" if key in compared else "has no setting"
            raise InputError(
                f"This experiment {cause} {key!r}. --set can change {', '.join(free)}."
            )
    return parse(given, free)


def spread(cores: int, f: Callable[..., Trial], *inputs: Any) -> Iterator[Trial]:
    """`map`, in processes: models this small are mostly Python, so threads queue up."""
    if cores == 1:
        yield from map(f, *inputs)
        return
    spawn = multiprocessing.get_context("spawn")
    die_quietly = signal.SIGINT, signal.SIG_DFL  # Ctrl-C is the parent's to report
    with ProcessPoolExecutor(cores, spawn, signal.signal, die_quietly) as pool:
        yield from pool.map(f, *inputs)


def describe(trained: Mapping[str, list[Trial]], sentences: Sequence[Sentence]) -> str:
    """How the models were trained, for a note under the table."""
    settings = {k: v for t, *_ in trained.values() for k, v in t.settings.items()}
    alike = [f"{key}={str(value).lower()}" for key, value in settings.items()]
    longest = max(len(s.english) for s in sentences)
    return (
        f"Trained on {len(sentences):,} synthetic English-French pairs of up to "
        f"{longest} words, with {' '.join(alike)}. Translation is greedy."
    )
