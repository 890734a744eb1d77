"""`fit`: from a model's name and some data to a trained run."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from . import planning, preparing
from .console import Location
from .data import Corpus, Data, Given, as_data
from .data.named import NAMES
from .published import hub
from .recording import Progress, Recorder
from .store.folder import Folder, claim, latest, model_file
from .systems.catalog import find_model, recorded_model, saved_settings
from .systems.language import Language
from .systems.neural import Neural
from .systems.opening import open_system
from .systems.run import Run
from .trainer import machine
from .trainer.cluster import Cluster
from .trainer.loop import loop
from .trainer.plan import choose_budget, whole_number
from .trainer.settings import Build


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
    named = None if model is None else find_model(model)
    sources = None if data is None else as_data(data)
    own = given(optimizer=optimizer, schedule=schedule, callback=callback)
    flags = given(  # each is a field of the plan
        data=None if sources is None else recorded(sources),
        langs=None if langs is None else list(langs),
        encoding=encoding,
        budget=choose_budget(minutes=minutes, epochs=epochs, steps=steps),
        batch_tokens=whole_number("batch_tokens", batch_tokens),
        seed=whole_number("seed", seed),
        workers=whole_number("workers", workers),
        init=None if init is None else origin(init),
        plain=bool(plain),
        device=device,
    )

    # 1. The plan. Most mistakes are refused here, before the data is read.
    start, earlier = planning.first_plan(named, preset, flags), None
    asked_for = None if out is None else Folder(Path(out))
    if resume:
        asked_for = asked_for or cluster.on_first(lambda: latest(start))
        earlier = cluster.on_first(asked_for.plan_to_resume)
    start = earlier or start
    build = recorded_model(start, named)
    start = replace(start, settings=saved_settings(start, build))
    earlier = earlier and start
    plan, kind = planning.resolved(
        start, bool(earlier), build, flags, settings or {}, preset, own
    )

    # 2. The data.
    if not (sources or plan.data):  # the pairs are in the earlier run's folder
        home = (
            asked_for if asked_for and earlier else Folder(Path(flags["init"]).parent)
        )
        sources = cluster.on_first(home.pairs)
    corpus = kind.read_corpus(plan.data or sources or [], plan)
    hashes, languages = corpus.hashes(), list(corpus.langs)
    plan = replace(plan, hashes=hashes, tokenized=corpus.tokenized, languages=languages)
    if earlier:
        plan.require_same(earlier)

    with ExitStack() as held:
        # 3. The folder, and the system: as it was saved there, or a new one.
        folder = cluster.on_first(lambda: claim(asked_for, plan, resume, held))
        saved = cluster.on_first(folder.last_save)
        with cluster.first_speaks():
            preparing.introduce(corpus)
            system = open_system(kind, build, plan, saved[0] if saved else {}, corpus)
        run = Run(system, folder.path, folder)
        run.corpus, pairs = corpus, sources if isinstance(sources, dict) else None

        # 4. The training.
        if isinstance(system, Neural):
            with cluster.first_speaks():
                examples = preparing.usable_examples(system, corpus, not saved)
                stepper = preparing.stepper_for(system, examples, own, earlier, cluster)
            cluster.on_first(lambda: folder.write_plan(run.plan, pairs))
            recorder = Recorder(run, system, stepper, callback)
            with recorder.watching(saved):
                for event in loop(stepper, examples, run.plan, recorder.done, schedule):
                    if not recorder.goes_on_after(event):
                        break
        elif saved:  # counting is one piece of work, so all of it has been done
            run.summary = saved[1].get("summary", {})
        else:
            folder.write_plan(plan, pairs)
            count(run, corpus)

    run.summary = {"model": plan.model, "run": str(run.path), **run.summary}
    if evaluate and cluster.rank == 0:
        run.summary |= run.measure(corpus.test)
        if isinstance(system, Language) and not system.published:
            run.summary["trigram_perplexity"] = system.trigram_perplexity(corpus)
    return run


def count(run: Run, corpus: Corpus) -> None:
    """The training of a system that takes no gradient steps."""
    system: Any = run.system
    started = time.monotonic()
    words = system.learn(corpus)
    run.summary = {"parameters": system.count_parameters(), "steps": 0}
    run.summary |= {"target_tokens": words, "train_seconds": time.monotonic() - started}
    run.save(summary=run.summary)


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def recorded(data: Data) -> list[str]:
    """Files by their absolute paths, so that the run finds them from any folder."""
    names = [] if isinstance(data, dict) else data
    files = {name for name in names if name not in NAMES and Path(name).exists()}
    return [str(Path(name).resolve()) if name in files else name for name in names]


def origin(init: Location) -> str:
    if not hub.is_published(init):
        return str(model_file(Path(init)).resolve())
    return str(init if str(init).startswith(hub.PREFIX) else Path(init).resolve())
