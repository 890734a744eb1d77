"""Setting a neural model up for the loop: tokeniser, weights, defaults and checks."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from tinyattn import backend, optim
from tinyattn.models import Bahdanau, Translator
from tinyattn.models.search import length_limit
from tinyattn.models.symbols import Special

from ..console import listing, say
from ..data import Corpus, Tokenizer, tokenizer_from_bytes, train_tokenizer
from ..data.batches import Example, as_examples, make_batches, target_tokens
from ..data.memory import Memory
from ..data.tokenizers import WordTokenizer
from ..errors import InputError
from ..pictures import plots
from ..store import storage
from ..store.plan import Budget, Plan
from . import checks, machine, optimizer_state
from .job import Job
from .loop import Loop, Trainee
from .recipe import Recipe
from .settings import PLAIN
from .sharding import Stepper
from .step import groups
from .weights import (
    adapters_of,
    count_parameters,
    load_what_fits,
    new_model,
    ready_for_search,
)

R = TypeVar("R", bound=Trainee)
Start: TypeAlias = Callable[[Job, Corpus, Any], tuple[Translator, Tokenizer]]

SMALL_CORPUS = 25_000  # pairs
MOST_SPOILED = 0.05  # the share of pairs that may have letters that the model lacks


def check_job(job: Job) -> None:
    """Try the settings on a tiny vocabulary, so that no time is spent on the data."""
    backend.module_for(job.device)
    Recipe(**job.plan.recipe)
    if not count_parameters(new_model(job.build, checks.VOCABULARY, job.plan)):
        raise InputError("Every parameter is frozen, so there is nothing to train.")


def train(job: Job, corpus: Corpus, make_run: Callable[..., R], start: Start) -> R:
    """Train a new run, or go on with the one in the folder."""
    cluster, first = job.cluster, job.cluster.rank == 0
    tell = say if first else lambda message: None
    saved = cluster.from_first(last_save(job.folder) if first else None)
    model, tokenizer = start(job, corpus, saved and saved[0])
    if job.plan.init and not saved and not isinstance(tokenizer, WordTokenizer):
        check_letters(corpus, tokenizer, tell)
    examples = usable_examples(corpus, tokenizer, model.special, tell)
    optimizer = own_optimizer(job, model)
    plan = completed_plan(job, model, examples, optimizer)
    run = make_run(job.build, model, tokenizer, plan, job.folder)
    run.memory = Memory.of(corpus)

    miniature = checks.tiny(job.build, plan.settings)
    if set(miniature.parameters()) & set(model.parameters()):
        raise InputError("The model's function must build a new model at each call.")
    if first:
        plan.write(job.folder)
        if not saved:
            checks.check_first(miniature, job.device)
    twins = not plan.plain and checks.twins_agree(miniature)
    run.twins = twins and checks.search_twins_agree(miniature)
    if not (plan.plain or twins):
        tell("The plain code and its fused twins differ, so the plain code trains.")

    parameters = count_parameters(model)
    which = "" if all(p.requires_grad for p in model.parameters()) else "trainable "
    code = "fused twins on (--plain turns them off)" if twins else "plain code"
    tell(
        f"Training {plan.model} ({parameters:,} {which}parameters, {len(tokenizer):,} "
        f"tokens) for {plan.budget} on {job.device}, "
        f"workers: {plan.workers * cluster.size}, {code}."
    )
    with machine.working(plan.workers) as workers:
        recipe = Recipe(**plan.recipe)
        stepper = Stepper(model, recipe, workers, plan.seed, twins, cluster, optimizer)
        loop = Loop(job, run, stepper, examples, corpus.val)
        if saved:
            try:
                loop.restore(*saved)
            except (LookupError, ValueError) as error:
                if isinstance(error, InputError):
                    raise
                raise storage.damaged(
                    job.folder / storage.RESUME, repr(error)
                ) from None
            tell(f"Going on from step {loop.done.steps:,}.")
            if loop.spent() >= 1:
                tell("The budget is spent. A larger one would extend the run.")
        loop.go()

    if first:
        best, _ = storage.read(job.folder / storage.MODEL)
        run.load_weights(storage.section("weights", best))
        title = f"{plan.model} on {corpus.title}"
        curve = plots.learning_curve(loop.done.log, title, loop.measure)
        plots.save(curve, job.folder / "curve.png")
    ready_for_search(model).zero_grad()
    costs = {
        k: getattr(loop.done, k) for k in ("steps", "target_tokens", "train_seconds")
    }
    run.summary = {"parameters": parameters, **costs}
    return run


def last_save(folder: Path) -> tuple[storage.Arrays, dict[str, Any]] | None:
    path = folder / storage.RESUME
    return storage.read(path) if path.exists() else None


def starting_point(
    job: Job, corpus: Corpus, saved: storage.Arrays | None
) -> tuple[Translator, Tokenizer]:
    """The last save, or the run to fine-tune, or a new tokeniser and random weights."""
    plan, from_parent = job.plan, False
    if not saved and plan.init:
        saved, record = storage.read(Path(plan.init))
        from_parent = record["plan"]["model"] != plan.model
    if saved:
        tokenizer = tokenizer_from_bytes(bytes(saved.get("tokenizer", b"")))
    else:
        kind, size = plan.recipe["tokenizer"], plan.recipe["vocabulary"]
        tokenizer = train_tokenizer(corpus, kind, size)
    state = storage.section("weights", saved or {})
    model = new_model(job.build, len(tokenizer), plan, state)
    state = adapters_of(model) | state
    if saved and from_parent:
        load_what_fits(model, state)
    elif saved:
        try:
            model.load_state_dict(state)
        except ValueError as error:
            raise InputError(f"The saved weights do not fit. {error}") from None
    return model.to(job.device), tokenizer


def check_letters(
    corpus: Corpus, tokenizer: Tokenizer, tell: Callable[[str], None]
) -> None:
    """Fine-tuning keeps the tokeniser, so it cannot teach a model new letters."""
    letters = set().union(*(source + target for source, target in corpus.train))
    lacking = {letter for letter in letters if tokenizer.unknown_words(letter)}
    spoiled = [x for s, t in corpus.train if (x := sorted(lacking & set(s + t)))]
    counts = Counter(letter for found in spoiled for letter in found)
    share = len(spoiled) / len(corpus.train)
    problem = (
        f"The model's tokeniser lacks {listing([x for x, _ in counts.most_common()])} "
        f"(in {share:.1%} of the training examples)"
    )
    if share > MOST_SPOILED:
        raise InputError(
            f"{problem}, and fine-tuning cannot add letters. Replace them in the data, "
            "start from a model that has them, or train a new model without --init."
        )
    if spoiled:
        tell(f"{problem}, so it learns <unk> in their place.")


def usable_examples(
    corpus: Corpus, tokenizer: Tokenizer, special: Special, tell: Callable[[str], None]
) -> list[Example]:
    train, most = as_examples(corpus.train, tokenizer), tokenizer.most_tokens
    if not train:
        raise InputError(f"Every pair has over {most} tokens. Split them up.")
    if dropped := len(corpus.train) - len(train):
        tell(f"Pairs dropped for having over {most} tokens: {dropped:,}.")
    if long := sum(
        len(target) > length_limit(source) for source, target in train if source
    ):
        tell(
            f"Targets that search cannot finish: {long:,}. It stops at twice the "
            "source's tokens, plus 10."
        )
    lacking = (target.count(i) for _, target in train for i in special.not_drawn)
    if unknown := sum(lacking):
        share = unknown / target_tokens(train)
        tell(f"The vocabulary lacks {share:.1%} of the target tokens.")
    return train


def own_optimizer(job: Job, model: Translator) -> Any:
    """What the user's function makes, once it is known to fit. None without one."""
    if not job.optimizer:
        return None
    ours = set(model.parameters())
    wants_parameters = optim.Optimizer in getattr(job.optimizer, "__mro__", ())
    optimizer = None if wants_parameters else job.optimizer(model)
    held = optimizer.parameters if isinstance(optimizer, optim.Optimizer) else ours
    if not (
        hasattr(optimizer, "step") and hasattr(optimizer, "lr") and ours >= {*held}
    ):
        raise InputError(
            "optimizer= must make an optimiser, with .step() and .lr, for the model "
            "that it is given: lambda model: optim.Adam(model.parameters())."
        )
    try:
        optimizer_state.by_name(optimizer, model)
    except (TypeError, ValueError):
        raise InputError("Your optimiser's state_dict() must hold arrays.") from None
    return optimizer


def completed_plan(
    job: Job, model: Translator, train: list[Example], optimizer: Any
) -> Plan:
    """What the user left at 0 depends on the corpus and the machine."""
    plan, cluster = job.plan, job.cluster
    batch_tokens = plan.batch_tokens or usual_batch_tokens(len(train))
    cores = cluster.cores() if job.device == "cpu" else 1
    tokens = min(batch_tokens, target_tokens(train)) // cluster.size
    workers = cluster.from_first(machine.default_workers(model, tokens, cores))
    if plan.budget.amount:
        budget = plan.budget
    elif plan.data == ["toy"]:  # about two minutes; bahdanau learns it soonest
        budget = Budget("steps", 800 if isinstance(model, Bahdanau) else 1200)
    else:
        twenty_epochs = 20 * len(make_batches(train, batch_tokens))
        budget = Budget("steps", min(max(twenty_epochs, 500), 4000))

    functions = {"schedule": "a function"} if job.schedule else {}
    if optimizer:
        functions["optimizer"] = description(optimizer)
    plan = replace(plan, batch_tokens=batch_tokens, workers=plan.workers or workers)
    plan = replace(plan, budget=budget, functions=functions)
    if job.earlier:
        plan.require_same(job.earlier)
    return plan


def description(optimizer: Any) -> str:
    """Its class and settings, which must be the same when the run resumes."""
    parts = [vars(optimizer), *groups(optimizer)]
    if len(parts) > 2:
        parts[1:] = [{"parameters": len(g["params"])} | g for g in parts[1:]]
    items = [item for part in parts for item in part.items()]
    numbers = [f"{k}={v}" for k, v in items if is_plain(v) and not k.startswith("_")]
    return f"{type(optimizer).__name__}({', '.join(numbers)})"


def is_plain(value: Any) -> bool:
    parts = value if isinstance(value, tuple) else [value]
    return all(isinstance(part, PLAIN) for part in parts)


def usual_batch_tokens(pairs: int) -> int:
    return 1024 if pairs < SMALL_CORPUS else 2048
