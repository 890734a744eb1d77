"""`fit`: from a model's name and some data to a trained run."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from . import planning, preparing
from .console import Location
from .data import Data, Given, as_data
from .data.memory import Memory
from .data.named import NAMES
from .published import hub
from .recording import Progress, Recorder
from .store.folder import Folder, claim, latest, model_file
from .systems import likelihood
from .systems.catalog import find_model, judged, kind_of, recorded_model
from .systems.language import Language
from .systems.neural import Neural
from .systems.opening import open_system
from .systems.run import Run
from .systems.translating import Search
from .trainer import machine
from .trainer.cluster import Cluster
from .trainer.loop import loop
from .trainer.plan import choose_budget, whole_number
from .trainer.settings import Build, given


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
    # 1. The plan. Most mistakes are refused here, before the data is read.
    cluster, sources = Cluster(), None if data is None else as_data(data)
    flags = given(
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
    named = None if model is None else find_model(model)
    own = given(optimizer=optimizer, schedule=schedule, callback=callback)
    asked = planning.Request(named, flags, dict(settings or {}), preset, own)
    start, earlier = planning.first_plan(asked), None
    folder = None if out is None else Folder(Path(out))
    if resume:
        folder = folder or cluster.on_first(lambda: latest(start))
        earlier = cluster.on_first(folder.plan_to_resume)
    build = recorded_model(earlier or start, named)
    start = judged(earlier or start, build)
    plan = planning.resolved(asked, start, build, resuming=bool(earlier))

    # 2. The data. Pairs that came from Python are in the earlier run's folder.
    if not (sources or plan.data):
        home = folder if folder and earlier else Folder(Path(flags["init"]).parent)
        sources = cluster.on_first(home.pairs)
    corpus = kind_of(build, plan.settings).read_corpus(plan.data or sources or [], plan)
    plan = planning.with_corpus(plan, corpus, None if earlier else asked)
    if earlier:
        plan.require_same(start)

    with ExitStack() as held:
        # 3. The folder, and the system: as it was saved there, or a new one.
        place = cluster.on_first(lambda: claim(folder, plan, resume, held))
        saved = cluster.on_first(place.last_save)
        with cluster.first_speaks():
            preparing.introduce(corpus)
            system = open_system(build, plan, saved[0] if saved else {}, corpus)
            if isinstance(system, Neural):
                examples = preparing.usable_examples(system, corpus, not saved)
                system.plan = planning.completed(system, examples, cluster)
                stepper = preparing.stepper_for(system, own, earlier and start, cluster)
        cluster.on_first(lambda: place.write_plan(system.plan, sources))
        run = Run(system, place.path, place)
        run.corpus, system.memory = corpus, Memory.of(corpus)

        # 4. The training: gradient steps, or else counting, which is one piece of work.
        if isinstance(system, Neural):
            recorder = Recorder(run, stepper, callback)
            with recorder.watching(saved):
                for event in loop(stepper, examples, run.plan, recorder.done, schedule):
                    if not recorder.goes_on_after(*event):
                        break
        elif saved:
            run.summary = saved[1].get("summary", {})
        else:
            run.summary = system.train(corpus)
            run.save_model(summary=run.summary)

    # 5. The scores on the test split.
    run.summary = {"model": plan.model, "run": str(run.path), **run.summary}
    if evaluate and cluster.rank == 0 and corpus.test:
        run.summary |= run.measure(corpus.test, Search())
    if isinstance(system, Language) and cluster.rank == 0:
        run.summary |= likelihood.closing_figures(system, corpus, run.summary)
    return run


def recorded(data: Data) -> list[str]:
    """Files by their absolute paths, so that the run finds them from any folder."""
    names = [] if isinstance(data, dict) else data
    files = {name for name in names if name not in NAMES and Path(name).exists()}
    return [str(Path(name).resolve()) if name in files else name for name in names]


def origin(init: Location) -> str:
    if not hub.is_published(init):
        return str(model_file(Path(init)).resolve())
    return str(init if str(init).startswith(hub.PREFIX) else Path(init).resolve())
