"""`fit`: from a model's name and some data to a trained run."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

from .console import say
from .data import Corpus, Data, Given, as_data
from .data.named import NAMES
from .errors import InputError
from .loading import model_file
from .published import hub
from .published.checkpoint import Checkpoint
from .store import folders, storage
from .store.migrations import NEWER_SETTINGS
from .store.plan import Plan, choose_budget
from .store.storage import Location
from .systems.catalog import (
    code_of,
    find_model,
    kind_of,
    name_of,
    recorded_model,
    with_parsed_settings,
)
from .systems.run import Run
from .trainer import machine, presets
from .trainer.cluster import Cluster
from .trainer.job import Job, Progress
from .trainer.settings import Build, defaults, parse, settings_of

TOKENIZER_SETTINGS = {"tokenizer", "vocabulary"}


@machine.explaining_memory()
def fit(
    model: str | Build | None = None,
    data: Given | None = None,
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
    optimizer: Callable[[Any], Any] | None = None,
    schedule: Callable[[int, float], float] | None = None,
    callback: Callable[[Progress], object] | None = None,
    preset: str | None = None,
) -> Run:
    """Train a model and save it. Most arguments are the flags of `tinyattn train`.

    `model` is a name, "FILE.py:CLASS", a class or a function of vocab_size. `data` may
    also be (source, target) pairs, or a dict of splits. `settings` is `--set`. What is
    left out has its default (bahdanau on the toy corpus), or when resuming, the value
    that the run had.

    `optimizer(model)` makes your own optimiser, `schedule(step, progress)` scales its
    rate, and `callback(progress)` runs after every step.

    Returns the best model, with the figures in `.summary`.
    """
    cluster = Cluster()
    first = cluster.rank == 0
    settings = {key.replace("-", "_"): x for key, x in (settings or {}).items()}
    sources = None if data is None else as_data(data)
    reading = given(
        data=None if sources is None else recorded(sources),
        langs=None if langs is None else list(langs),
        encoding=encoding,
    )
    budget = choose_budget(minutes=minutes, epochs=epochs, steps=steps)
    stepping = given(
        batch_tokens=within("--batch-tokens", batch_tokens, 1, 1_000_000),
        seed=within("--seed", seed, 0, 2**32 - 1),
        workers=within("--workers", workers, 1, 256),
        init=None if init is None else origin(init),
    )
    asked = [
        *given(minutes=minutes, epochs=epochs, steps=steps, plain=plain or None),
        *stepping,
    ]

    # What was given is laid over a plan: the default one, or an earlier run's.
    usual = "luong" if preset == "speedrun" else "bahdanau"
    name, named = (usual, None) if model is None else find_model(model)
    plan = inherited(stepping["init"], named, data is None) if init else Plan(name)
    folder, earlier = None if out is None else Path(out), None
    if resume and first:
        folder = folder or folders.latest(replace(plan, **reading))
        earlier = folders.saved_plan(folder)
    earlier = cluster.from_first(earlier)
    plan = replace(earlier or plan, **reading, **stepping, **given(budget=budget))

    # Mistakes are refused before the data is read, or else before a folder is made.
    build = recorded_model(plan, named)
    if earlier or init:
        plan = with_parsed_settings(plan, build, folder if earlier else init)
    if plan.device != device and workers is None:
        plan = replace(plan, workers=0)  # so they are chosen again
    plan = replace(plan, plain=bool(plain), device=device, code=code_of(build))
    listed = presets.settings_for(preset, build) if preset else {}
    if not (preset or earlier or init or optimizer or schedule):
        listed = presets.for_budget(build, plan.budget, settings)
    plan, kind = with_settings(plan, build, listed | settings)
    job = Job(
        build, plan, earlier, asked, device, cluster, optimizer, schedule, callback
    )
    kind.check(job)
    refuse_replaced(job, settings)
    if not (sources or plan.data):  # the pairs are in the earlier run's folder
        home = folder if earlier else Path(stepping["init"]).parent
        sources = cluster.from_first(
            folders.kept_pairs(home) if first and home else None
        )
    corpus = kind.read_corpus(plan.data or sources or [], plan.langs, plan.encoding)
    plan = plan.with_fingerprint(corpus)
    if earlier:
        plan.require_same(earlier)

    with ExitStack() as held:
        if first:
            folder = folders.claim(folder, plan, resume, held)
            if isinstance(sources, dict):
                folders.keep_pairs(folder, sources)
            introduce(corpus)
        folder = cluster.from_first(folder or Path())
        run = kind.train(replace(job, plan=plan, folder=folder), corpus)

    run.corpus = corpus
    run.summary = {"model": plan.model, "run": str(folder), **run.summary}
    if evaluate and first:
        run.summary |= run.test()
    return run


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def within(flag: str, n: int | None, least: int, most: int) -> int | None:
    if n is not None and not (
        isinstance(n, Real) and least <= n <= most and n % 1 == 0
    ):
        raise InputError(f"{flag} is {n!r}; it must be from {least} to {most:,}.")
    return None if n is None else int(n)  # NumPy's numbers too


def recorded(data: Data) -> list[str]:
    """Files by their absolute paths, so that the run finds them from any folder."""
    names = [] if isinstance(data, dict) else data
    files = {name for name in names if name not in NAMES and Path(name).exists()}
    return [str(Path(name).resolve()) if name in files else name for name in names]


def origin(init: Location) -> str:
    if not hub.is_published(init):
        return str(model_file(Path(init)).resolve())
    return str(init if str(init).startswith(hub.PREFIX) else Path(init).resolve())


def inherited(init: str, build: Build | None, same_data: bool) -> Plan:
    """Fine-tuning keeps the settings, the tokeniser and, if none is given, the data."""
    if hub.is_published(init):
        checkpoint = Checkpoint(init)
        base = {"name": checkpoint.name, "revision": checkpoint.revision}
        old = Plan(checkpoint.kind, checkpoint.settings, recipe={"lora": 0}, base=base)
    else:
        old = Plan.from_record(storage.read(Path(init))[1])
        if not old.recipe.get("lora"):  # its own weights have replaced the published
            old = replace(old, base={})
    name, settings = old.model, old.settings
    if build and name_of(build) != name and old.recipe:
        name, settings = name_of(build), from_parent(build, old)
    recipe = {k: v for k, v in old.recipe.items() if k in {*TOKENIZER_SETTINGS, "lora"}}
    reading = (old.data, old.langs, old.encoding) if same_data else ()
    return replace(Plan(name, settings, *reading), recipe=recipe, base=old.base)


def from_parent(build: Build, old: Plan) -> dict[str, Any]:
    """The parent's settings, except where the subclass has changed a default."""
    if not isinstance(build, type):
        return {}  # a function chooses its own
    parents = [cls for cls in build.__mro__ if name_of(cls) == old.model]
    if not parents:
        raise InputError(
            f"--init: this run is of the model {old.model}, not of {name_of(build)}. "
            "Only that model, or a subclass of it, can start from its weights."
        )
    mine, theirs = settings_of(build), settings_of(parents[0])
    alike = [k for k in mine if k in theirs and mine[k].default == theirs[k].default]
    return {key: old.settings[key] for key in alike if key in old.settings}


def with_settings(
    plan: Plan, build: Build, settings: Mapping[str, Any]
) -> tuple[Plan, type[Run]]:
    """The plan with the model's settings and the recipe's complete, and its kind."""
    of_model = settings_of(build)
    mine = {key: x for key, x in settings.items() if key in of_model}
    mine = defaults(of_model) | plan.settings | parse(mine, of_model)
    kind = kind_of(build, mine)
    parse(
        {k: x for k, x in settings.items() if k not in of_model}, of_model | kind.recipe
    )
    # A user's class may have used a name before the recipe did. It keeps that name.
    taken = of_model.keys() & NEWER_SETTINGS.keys()
    theirs = {k: x for k, x in settings.items() if k in kind.recipe.keys() - taken}
    recipe = defaults(kind.recipe) | plan.recipe | parse(theirs, kind.recipe)
    if plan.init and any(
        recipe.get(k) != plan.recipe.get(k) for k in TOKENIZER_SETTINGS
    ):
        raise InputError("--init keeps the run's tokeniser, so that cannot be set.")
    if recipe.get("lora") and not plan.init:
        raise InputError("lora adapts a trained model. Name one with --init.")
    if (rank := plan.recipe.get("lora")) and recipe["lora"] != rank:
        raise InputError(
            f"That run has adapters of rank {rank}, so lora cannot change."
        )
    return kind.with_defaults(replace(plan, settings=mine, recipe=recipe)), kind


def refuse_replaced(job: Job, settings: Mapping[str, Any]) -> None:
    """A setting that one of the user's functions replaces would be ignored."""
    replaces = {
        "optimizer": ["optimizer", "lr", "embedding_lr"],
        "schedule": ["schedule", "warmup"],
    }
    for name in ("optimizer", "schedule", "callback"):
        if (f := getattr(job, name)) is not None and not callable(f):
            raise InputError(f"{name}= takes a function, not {f!r:.60}.")
        for key in replaces.get(name, []) if f else []:
            if key in settings and key not in job.plan.settings:
                raise InputError(
                    f"Your {name}= replaces the setting {key}. Leave one out."
                )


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
