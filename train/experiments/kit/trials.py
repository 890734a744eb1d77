"""What the experiments that train share: sentences, training, and measures.

Each compares a few variants of a small model. All get the same batches in the same
order for the same number of steps, once for each seed, with a process on each core.
"""

import math
import multiprocessing
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import count, islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tinyattn import nn, noise
from tinyattn.fused.process import keep_freed_memory
from tinyattn.mode import mode
from tinyattn.models import Translator, greedy
from tinyattn.models.classic.links import Links
from tinyattn.models.symbols import UNK

from ...console import say
from ...data import scores
from ...data.batches import Example, arrays, make_batches
from ...data.tokenizers import WordTokenizer
from ...errors import InputError
from ...trainer import checks, machine, twins
from ...trainer.recipe import Recipe
from ...trainer.settings import Setting, construct, parse, settings_of
from ...trainer.sharding import Stepper
from ...trainer.twins import Code
from .harness import Args
from .report import Report
from .sentences import Sentence, strongest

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


Variants: TypeAlias = Mapping[str, Variant]


@dataclass
class Trial:
    """One model from one seed."""

    name: str  # of its variant
    model: Translator
    tokenizer: WordTokenizer
    seed: int
    code: Code
    losses: list[float] = field(default_factory=list)  # per token, at each step

    def ids(self, words: list[str]) -> list[int]:
        return [self.tokenizer.ids.get(word, UNK) for word in words]

    def examples(self, sentences: Sequence[Sentence]) -> list[Example]:
        return [(self.ids(s.english), self.ids(s.french)) for s in sentences]

    @contextmanager
    def testing(self) -> Iterator[None]:
        fuse = self.code is Code.FUSED
        with machine.tuned(), mode.set(fused=fuse), self.model.evaluating():
            yield

    def translate(self, sentences: Sequence[Sentence]) -> list[str]:
        with self.testing():
            found = greedy(self.model, [self.ids(s.english) for s in sentences])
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

    def maps(self, sentences: Sequence[Sentence]) -> dict[str, np.ndarray]:
        """Each attention layer's weights, as the references are written."""
        with self.testing():
            _, maps = self.model(*arrays(self.examples(sentences)))
        return {name: weights.numpy() for name, weights in maps.items()}

    def attention(self, sentences: Sequence[Sentence]) -> list[np.ndarray]:
        """Weights (T + 1, S + 1) for each sentence. The last are EOS's."""
        both = zip(self.maps(sentences)["alignment"], sentences, strict=True)
        return [a[: len(s.french) + 1, : len(s.english) + 1] for a, s in both]

    def links(self, sentences: Sequence[Sentence], read: bool = False) -> list[Links]:
        return [strongest(weights, read) for weights in self.attention(sentences)]


class Trained(dict[str, list[Trial]]):
    """Each variant's models, one for each seed."""

    sentences: Sequence[Sentence]  # those that they were trained on

    def each(self, f: Callable[..., Any], *args: Any) -> dict[str, list[Any]]:
        """`f(trial, *args)` for each variant and each seed."""
        return {name: [f(t, *args) for t in seeds] for name, seeds in self.items()}


def train(examples: list[Example], settings: dict[str, Any], trial: Trial) -> Trial:
    steps, tokens = settings["steps"], settings["batch_tokens"]
    recipe = Recipe(**{key: settings[key] for key in RECIPE})
    random = np.random.default_rng(trial.seed)
    batches = (b for _ in count() for b in make_batches(examples, tokens, random))
    stepper = Stepper(trial.model, recipe, seed=trial.seed, code=trial.code)
    for step, batch in enumerate(islice(batches, steps), 1):
        loss, _ = stepper.step(batch, step, recipe.share(step, (step - 1) / steps))
        trial.losses.append(loss)
    return trial


def train_all(
    args: Args, report: Report, variants: Variants, pairs: list[Sentence], **usual: Any
) -> Trained:
    """Train, and note in the report how. The `usual` settings yield to --set."""
    shared = settle(args, variants, usual)
    words = sorted({word for s in pairs for word in s.english + s.french})
    tokenizer = WordTokenizer(words, tokenized=True, capitals=False)

    trained = Trained({name: [] for name in variants})
    trained.sentences, jobs = pairs, []
    for name, (cls, own) in variants.items():
        shape = {k: v for k, v in shared.items() if k in settings_of(cls)} | dict(own)
        small = checks.tiny(cls, shape)
        code = twins.for_training(small)
        code = twins.for_search(small) if code is Code.FUSED else code
        if code is not Code.FUSED:
            say(f"{name}: the plain code runs, because {code.value}.")
        for seed in range(args.seeds):
            with noise.seeded(seed):
                model = construct(cls, len(tokenizer), **shape)
            jobs.append(Trial(name, model, tokenizer, seed, code))

    here = args.quick or any(job.code is Code.WATCHED for job in jobs)
    cores = 1 if here else min(machine.cores(), len(jobs))
    say(f"Training {len(jobs)} models, {cores} at a time.")
    for trial in spread(cores, partial(train, jobs[0].examples(pairs), shared), jobs):
        say(f"{trial.name}, seed {trial.seed}: loss {np.mean(trial.losses[-50:]):.3f}")
        trained[trial.name].append(trial)
    longest = max(len(s.english) for s in pairs)
    alike = " ".join(f"{key}={value}".lower() for key, value in shared.items())
    report.note(
        f"Trained on {len(pairs):,} synthetic English-French pairs of up to "
        f"{longest} words, with {alike}. Translation is greedy."
    )
    return trained


def settle(args: Args, variants: Variants, usual: dict[str, Any]) -> dict[str, Any]:
    """The settings that the variants share. Each goes to the models that have it."""
    known = {key: Setting(value) for key, value in BUDGET.items()}
    known |= {key: s for key, s in settings_of(Recipe).items() if key in RECIPE}
    for variant in variants.values():
        known |= settings_of(variant.cls)
    compared = {key for variant in variants.values() for key in variant.settings}
    free = {key: setting for key, setting in known.items() if key not in compared}
    for key in sorted(args.set.keys() - free.keys()):
        cause = "compares values of" if key in compared else "has no setting"
        fix = f"--set can change {', '.join(free)}."
        raise InputError(f"This experiment {cause} {key!r}. {fix}")
    shared = SMALL | BUDGET | RECIPE | usual | (QUICK if args.quick else {})
    return {k: v for k, v in shared.items() if k in free} | parse(args.set, free)


def spread(cores: int, f: Callable[..., Trial], jobs: list[Trial]) -> Iterator[Trial]:
    """`map`, in processes: models this small are mostly Python, so threads queue up."""
    if cores == 1:
        yield from map(f, jobs)
        return
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(cores, spawn, start_worker) as pool:
        yield from pool.map(f, jobs)


def start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C is the parent's to report
    keep_freed_memory()  # this process is our own
