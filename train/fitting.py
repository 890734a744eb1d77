"""`fit`: from a model's name and some data to a trained run."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from tinyattn import backend, noise
from tinyattn.models.translator import Translator

from .console import say
from .data import Corpus
from .data.named import NAMES
from .data.sources import Sources, as_sources
from .errors import InputError
from .loading import model_file
from .store import folders, storage
from .store.plan import Plan, choose_budget, read_corpus
from .systems import classic
from .systems.catalog import find_model, recorded_model
from .systems.run import Location, Run
from .systems.training import train_neural
from .trainer import checks, machine
from .trainer.cluster import Cluster
from .trainer.recipe import Recipe
from .trainer.settings import parse, settings_of

TOKENIZER_SETTINGS = {"tokenizer", "vocabulary"}


@machine.explaining_memory()
def fit(
    model: str | type[Any] | None = None,
    data: Sources | None = None,
    *,
    langs: Sequence[str] | None = None,
    encoding: str | None = None,
    out: Location | None = None,
    minutes: float | None = None,
    epochs: float | None = None,
    steps: int | None = None,
    batch_tokens: int | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int | None = None,
    workers: int | None = None,
    device: str = "cpu",
    plain: bool = False,
    evaluate: bool = True,
    resume: bool = False,
    init: Location | None = None,
) -> Run:
    """Train a model and save it. The arguments are the flags of `tinyattn train`.

    `model` is a name, "FILE.py:CLASS" or a class, and `settings` is `--set`. What is
    left out has its default (bahdanau on the toy corpus), or when resuming, the value
    that the run had. Returns the best model, with the figures in `.summary`.
    """
    cluster = Cluster()
    first = cluster.rank == 0
    reading = given(
        data=None if data is None else [lasting(s) for s in as_sources(data)],
        langs=None if langs is None else list(langs),
        encoding=encoding,
    )
    stepping = given(
        budget=choose_budget(minutes=minutes, epochs=epochs, steps=steps),
        batch_tokens=within("--batch-tokens", batch_tokens, 1, 1_000_000),
        seed=within("--seed", seed, 0, 2**32 - 1),
        workers=within("--workers", workers, 1, 256),
        plain=plain or None,
        init=None if init is None else str(model_file(Path(init)).resolve()),
    )

    # What was given is laid over a plan: the default one, or an earlier run's.
    named = None if model is None else find_model(model)[1]
    plan = inherited(init, data) if init else Plan(find_model(named or "bahdanau")[0])
    folder, saved = None if out is None else Path(out), None
    if resume and first:
        folder = folder or folders.latest(replace(plan, **reading))
        saved = folders.saved_plan(folder)
    saved = cluster.from_first(saved)
    plan = replace(saved or plan, **reading, **stepping)

    # Every mistake is refused before a folder is made.
    cls = recorded_model(plan.model, named)
    if not issubclass(cls, Translator):
        classic.refuse_flags(plan, list(stepping), device, cluster.size)
    backend.module_for(device)
    choose_settings(plan, cls, settings or {})
    corpus = read_corpus(cls, plan.data, plan.langs, plan.encoding)
    classic.require_languages(cls, corpus.langs)
    plan.take_fingerprint(corpus)
    if saved:
        plan.require_same(saved)

    with ExitStack() as held:
        if first:
            folder = folders.claim(folder, plan, resume, held)
            introduce(corpus)
        folder = cluster.from_first(folder or Path())
        if issubclass(cls, Translator):
            run: Run = train_neural(cls, plan, corpus, folder, device, cluster)
        else:
            run = classic.train_classic(cls, plan, corpus, folder)

    run.summary = {"model": plan.model, "run": str(folder), **run.summary}
    if evaluate and first:
        run.summary |= run.test(corpus)
    return run


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def within(flag: str, n: int | None, least: int, most: int) -> int | None:
    if n is not None and not least <= n <= most:
        raise InputError(f"{flag} is {n}; it must be from {least} to {most:,}.")
    return n


def lasting(source: str) -> str:
    """A file's whole path, so that the run finds it again from any folder."""
    is_file = source not in NAMES and Path(source).exists()
    return str(Path(source).resolve()) if is_file else source


def inherited(init: Location, data: Sources | None) -> Plan:
    """Fine-tuning keeps the model, and the data if no other is given."""
    file = model_file(Path(init))
    old = Plan.from_record(storage.read(file)[1], file)
    plan = Plan(old.model, old.settings)
    plan.recipe = {k: v for k, v in old.recipe.items() if k in TOKENIZER_SETTINGS}
    if data is None:
        plan.data, plan.langs, plan.encoding = old.data, old.langs, old.encoding
    return plan


def choose_settings(plan: Plan, cls: type[Any], settings: Mapping[str, Any]) -> None:
    """Complete the model's settings and the recipe's, and see that they can work."""
    neural = issubclass(cls, Translator)
    of_model, of_recipe = settings_of(cls), settings_of(Recipe) if neural else {}
    before = plan.recipe | plan.settings
    values = before | parse(settings, of_model | of_recipe)
    if plan.init and any(values[k] != before[k] for k in TOKENIZER_SETTINGS):
        raise InputError("--init keeps the run's tokeniser, so that cannot be set.")
    plan.settings = {k: values.get(k, s.default) for k, s in of_model.items()}
    plan.recipe = {k: values.get(k, s.default) for k, s in of_recipe.items()}
    if neural:
        Recipe(**plan.recipe)
        with noise.seeded(0):
            checks.build(cls, checks.VOCABULARY, **plan.settings)
    else:
        checks.build(cls, **plan.settings)


def introduce(corpus: Corpus) -> None:
    if corpus.train[0][0]:
        size = f"{' to '.join(corpus.langs)}, {len(corpus.train):,} pairs"
    else:
        size = f"{len(corpus.train):,} lines"
    say(
        f"Data: {corpus.title}, {size} to train on, {len(corpus.val):,} to validate, "
        f"{len(corpus.test):,} to test."
    )
    for note in corpus.notes:
        say(note)
