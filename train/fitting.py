"""`fit`: from a model's name and some data to a trained run."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tinyattn import backend, noise
from tinyattn.models.rules import Rules
from tinyattn.models.translator import Translator

from . import checks, folders, storage
from .catalog import find_model, recorded_model
from .classic import ClassicRun
from .cluster import Cluster
from .console import say
from .data import Corpus
from .data.named import NAMES
from .errors import InputError
from .loading import load, model_file
from .neural import LanguageRun
from .plan import Plan, choose_budget, read_corpus
from .recipe import Recipe
from .run import Location, Run, Sources, as_sources
from .settings import parse, settings_of
from .training import train_neural

LIMITS = {"batch-tokens": (1, 1_000_000), "seed": (0, 2**32 - 1), "workers": (1, 256)}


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
    budget = choose_budget(minutes=minutes, epochs=epochs, steps=steps)
    numbers = {"batch-tokens": batch_tokens, "seed": seed, "workers": workers}
    for flag, (least, most) in LIMITS.items():
        if (n := numbers[flag]) is not None and not least <= n <= most:
            raise InputError(f"--{flag} is {n}; it must be from {least} to {most:,}.")

    # An earlier plan fills in what is left out: the run's own, or the one to fine-tune.
    sources = [] if data is None else [lasting(source) for source in as_sources(data)]
    if resume and out is None:
        name, _ = find_model(model or "bahdanau")
        out = cluster.from_first(folders.latest_folder(name, sources or ["toy"]))
    saved = cluster.from_first(saved_plan(out) if resume and out else None)
    init_file = None if init is None else model_file(Path(init)).resolve()
    earlier = saved
    if init_file and not saved:
        earlier = Plan.from_record(storage.read(init_file)[1], init_file)
    if earlier:
        name, cls = earlier.model, recorded_model(earlier.model, model)
        if saved or not sources:
            langs, encoding = langs or earlier.langs, encoding or earlier.encoding
        sources = sources or earlier.data
    else:
        name, cls = find_model(model or "bahdanau")
    sources, langs = sources or ["toy"], list(langs) if langs else None

    neural = issubclass(cls, Translator)
    if not neural:
        given = {"minutes": minutes, "epochs": epochs, "steps": steps, **numbers}
        given |= {"init": init, "plain": plain or None}  # type: ignore[dict-item]
        refuse_neural_flags(name, given, device, cluster)
    own, recipe = choose_settings(cls, settings or {}, earlier, bool(saved))
    backend.module_for(device)

    corpus = read_corpus(cls, sources, langs, encoding)
    if cls is Rules:
        require_english_to_french(corpus)
    plan = Plan(name, own, sources, langs, encoding, corpus.hashes(), corpus.tokenized)
    before = saved or plan
    plan.recipe, plan.plain = recipe, plain or before.plain
    plan.budget = budget or before.budget
    plan.batch_tokens = batch_tokens or before.batch_tokens
    plan.seed = before.seed if seed is None else seed
    plan.workers = workers or before.workers
    plan.init = str(init_file) if init_file else before.init
    if saved:
        plan.require_same(saved)

    with ExitStack() as held:
        folder = Path(out or ".")
        if cluster.rank == 0:
            if out is None:
                folder = folders.claim_new(name, sources, held)
            else:
                folders.claim(folder, resume, held)
            introduce(corpus)
        run: Run
        if neural:
            run = train_neural(cls, plan, corpus, folder, device, cluster)
        elif folders.has_work(folder):
            run = load(folder)
            run.summary = storage.read(folder / storage.MODEL)[1]["summary"]
        else:
            plan.write(folder)
            run = ClassicRun(cls(**own), plan, folder)
            run.fit(corpus)

    run.summary = {"model": name, "run": str(folder), **run.summary}
    if evaluate and cluster.rank == 0:
        run.summary |= run.measure(corpus.test, beam=None)
        if isinstance(run, LanguageRun):
            baseline = run.trigram_perplexity(corpus.train, corpus.test)
            run.summary["trigram_perplexity"] = baseline
    return run


def lasting(source: str) -> str:
    """A file's whole path, so that the run finds it again from any folder."""
    return (
        source
        if source in NAMES or not Path(source).exists()
        else str(Path(source).resolve())
    )


def saved_plan(out: Location) -> Plan | None:
    """The plan to resume; None if the run was stopped before it made one."""
    folder = Path(out)
    if (folder / storage.PLAN).exists():
        return Plan.read(folder)
    if folders.has_work(folder):
        raise InputError(
            f"{folder} has no {storage.PLAN}, so it cannot resume. Train on from its "
            f"weights with --init {folder} and another --out."
        )
    say(
        f"There is nothing to resume in {folder}, so the run starts from the beginning."
    )
    return None


def choose_settings(
    cls: type[Any], given: Mapping[str, Any], earlier: Plan | None, resuming: bool
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The model's settings and the recipe's, once they are known to work."""
    neural = issubclass(cls, Translator)
    of_model, of_recipe = settings_of(cls), settings_of(Recipe) if neural else {}
    chosen = parse(given, of_recipe | of_model)
    values = {name: s.default for name, s in (of_recipe | of_model).items()}
    if earlier:
        values |= (earlier.recipe if resuming else {}) | earlier.settings
        if not resuming and chosen.keys() & {"tokenizer", "vocabulary"}:
            raise InputError("--init keeps the run's tokeniser, so it cannot be set.")
    values |= chosen
    own = {name: values[name] for name in of_model}
    recipe = {name: values[name] for name in of_recipe}
    if neural:
        Recipe(**recipe)
    with noise.seeded(0):
        checks.build(cls, *[checks.VOCABULARY] * neural, **own)
    return own, recipe


def refuse_neural_flags(
    name: str, given: dict[str, Any], device: str, cluster: Cluster
) -> None:
    flags = [f"--{flag}" for flag, value in given.items() if value is not None]
    flags += [f"--device {device}"] * (device != "cpu") + ["mpiexec"] * (
        cluster.size > 1
    )
    if flags:
        raise InputError(
            f"{name} has no tensors and takes no gradient steps, so it has no use for "
            f"{' or '.join(flags)}. Leave that out."
        )


def require_english_to_french(corpus: Corpus) -> None:
    source, target = corpus.langs
    if (source.lower()[:2], target.lower()[:2]) != ("en", "fr"):
        raise InputError(
            f"rules was written for English to French, and this is {source} to "
            f"{target}. Give --langs en fr, or train word-smt, which learns any pair."
        )


def introduce(corpus: Corpus) -> None:
    synthetic = " (synthetic)" if corpus.name == "toy" else ""
    unit = "pairs" if corpus.train[0][0] else "lines"
    languages = " to ".join(corpus.langs) + ", " if unit == "pairs" else ""
    say(
        f"Data: {corpus.name}{synthetic}, {languages}{len(corpus.train):,} {unit} to "
        f"train on, {len(corpus.val):,} to validate, {len(corpus.test):,} to test."
    )
    for note in corpus.notes:
        say(note)
