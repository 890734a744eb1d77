"""Setting a neural model up for the loop: defaults, checks, tokeniser and weights."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from tinyattn.models.bahdanau import Bahdanau
from tinyattn.models.symbols import UNK
from tinyattn.models.translator import Translator

from ..console import say
from ..data import MAX_TOKENS, Corpus, tokenizer_from_bytes, train_tokenizer
from ..data.batches import Example, make_batches, target_tokens
from ..errors import InputError
from ..pictures import plots
from ..store import storage
from ..store.plan import Budget, Plan
from ..trainer import checks, machine
from ..trainer.cluster import Cluster
from ..trainer.loop import Loop
from ..trainer.recipe import Recipe
from ..trainer.step import Stepper
from . import neural
from .neural import NeuralRun

SMALL_CORPUS = 25_000  # pairs


def train_neural(
    cls: type[Translator],
    plan: Plan,
    corpus: Corpus,
    folder: Path,
    device: str,
    cluster: Cluster,
) -> NeuralRun:
    """Train a new run, or go on with the one in the folder."""
    first = cluster.rank == 0
    tell = say if first else lambda message: None
    recipe, saved = Recipe(**plan.recipe), None
    if first and (folder / storage.RESUME).exists():
        saved = storage.read(folder / storage.RESUME)
        if "progress" not in saved[1]:
            raise InputError(f"{folder / storage.RESUME} is damaged. Use --init.")
    saved = cluster.from_first(saved)
    run = starting_point(cls, plan, corpus, folder, saved and saved[0])
    run.model.to(device)

    train = usable_examples(run, corpus, tell)
    cores = max(1, machine.cores() // cluster.on_this_machine)
    fill_in_defaults(plan, run.model, train, cores if device == "cpu" else 1, cluster)
    if first:
        plan.write(folder)
        if not saved:
            check_first(cls, plan)
    run.twins = not plan.plain and checks.twins_agree(checks.tiny(cls, plan.settings))
    if not (plan.plain or run.twins):
        tell("The plain code and its fused twins differ, so the plain code trains.")

    parameters = count_parameters(run.model)
    code = "fused twins on (--plain turns them off)" if run.twins else "plain code"
    tell(
        f"Training {plan.model} ({parameters:,} parameters, {len(run.tokenizer):,} "
        f"tokens) for {plan.budget} on {device}, "
        f"workers: {plan.workers * cluster.size}, {code}."
    )
    with machine.working(plan.workers) as workers:
        stepper = Stepper(run.model, recipe, workers, plan.seed, run.twins, cluster)
        loop = Loop(run, stepper, train, corpus.val)
        if saved:
            loop.restore(*saved)
            tell(f"Going on from step {loop.progress.steps:,}.")
            if loop.spent() >= 1:
                tell("The budget is spent. A larger one would extend the run.")
        loop.go()

    done = loop.progress
    if first:
        best, _ = storage.read(folder / storage.MODEL)
        run.model.load_state_dict(storage.section("weights", best))
        title = f"{plan.model} on {corpus.title}"
        plots.save(plots.learning_curve(done.log, title), folder / "curve.png")
    run.model.eval()
    run.summary = {
        "parameters": parameters,
        "steps": done.steps,
        "target_tokens": done.target_tokens,
        "train_seconds": done.train_seconds,
    }
    return run


def starting_point(
    cls: type[Translator],
    plan: Plan,
    corpus: Corpus,
    folder: Path,
    saved: storage.Arrays | None,
) -> NeuralRun:
    """The last save, or the run to fine-tune, or a new tokeniser and random weights."""
    if not saved and plan.init:
        saved, _ = storage.read(Path(plan.init))
    if saved:
        tokenizer = tokenizer_from_bytes(saved["tokenizer"].tobytes())
    else:
        kind, size = plan.recipe["tokenizer"], plan.recipe["vocabulary"]
        tokenizer = train_tokenizer(corpus, kind, size)
    run = neural.new_run(cls, tokenizer, plan, folder)
    if saved:
        try:
            run.model.load_state_dict(storage.section("weights", saved))
        except ValueError as error:
            raise InputError(f"The saved weights do not fit. {error}") from None
    return run


def usable_examples(
    run: NeuralRun, corpus: Corpus, tell: Callable[[str], None]
) -> list[Example]:
    train = run.examples(corpus.train)
    if not train:
        raise InputError(f"Every pair has over {MAX_TOKENS} tokens. Split them up.")
    if dropped := len(corpus.train) - len(train):
        tell(f"Pairs dropped for having over {MAX_TOKENS} tokens: {dropped:,}.")
    if unknown := sum(target.count(UNK) for _, target in train):
        share = unknown / target_tokens(train)
        tell(f"The vocabulary lacks {share:.1%} of the target tokens.")
    return train


def fill_in_defaults(
    plan: Plan, model: Translator, train: list[Example], cores: int, cluster: Cluster
) -> None:
    """What the user left at 0 depends on the corpus and the machine."""
    if not plan.batch_tokens:
        plan.batch_tokens = usual_batch_tokens(len(train))
    if not plan.workers:
        tokens = min(plan.batch_tokens, target_tokens(train)) // cluster.size
        plan.workers = cluster.from_first(machine.default_workers(model, tokens, cores))
    if not plan.budget.amount:
        if plan.data == ["toy"]:  # about two minutes; bahdanau learns it soonest
            steps = 800 if isinstance(model, Bahdanau) else 1200
        else:
            twenty_epochs = 20 * len(make_batches(train, plan.batch_tokens))
            steps = min(max(twenty_epochs, 500), 4000)
        plan.budget = Budget("steps", steps)


def check_first(cls: type[Any], plan: Plan) -> None:
    """A wrong gradient would waste the whole run, and a miniature is soon checked."""
    report = checks.check_gradients(checks.tiny(cls, plan.settings))
    if report:
        worst = max(row.error for row in report.rows)
        say(
            f"Gradient check passed: all {len(report.rows)} parameters agree with "
            f"finite differences (largest error {worst:.0e})."
        )
    else:
        say(f"{report}\nTraining goes on, but with gradients that do not check out.")


def usual_batch_tokens(pairs: int) -> int:
    return 1024 if pairs < SMALL_CORPUS else 2048


def count_parameters(model: Translator) -> int:
    """The numbers that training learns."""
    return sum(p.size for p in model.parameters() if p.requires_grad)
