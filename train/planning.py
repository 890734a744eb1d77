"""From what the user gave to a whole plan. Every default that varies is chosen here.

Most are known before the data is read, so that a mistake is refused at once. The batch
size, the budget and the workers depend on the data: see `completed`.
"""

from dataclasses import asdict, replace
from typing import Any, NamedTuple

from tinyattn import backend
from tinyattn.models import Bahdanau

from .data import Corpus
from .data.batches import Example, make_batches, target_tokens
from .errors import InputError
from .published import hub
from .published.checkpoint import Checkpoint
from .store.folder import read_model
from .systems.catalog import code_of, kind_of, name_of
from .systems.language import Language
from .systems.neural import Neural
from .systems.system import System
from .trainer import checks, machine, presets, weights
from .trainer.cluster import Cluster, launched_ranks
from .trainer.plan import Budget, Plan
from .trainer.recipe import Recipe
from .trainer.settings import Build, Setting, construct, defaults, parse, settings_of

SMALL_CORPUS = 25_000  # pairs
TOKENIZER = "tokenizer", "vocabulary"
KEPT_BY_INIT = *TOKENIZER, "lora", "block_size"  # of the recipe
# Fine-tuning takes small steps, because a published model has much to lose.
FINE_TUNING = {"label_smoothing": 0.0, "validations": 2, "warmup": 0.15}
WHOLE_RATE, LORA_RATE = 1e-4, 1e-3
# The settings that each of the user's own functions makes useless.
REPLACES = {
    "optimizer": ["optimizer", "lr", "embedding_lr"],
    "schedule": ["schedule", "warmup"],
    "callback": [],
}


class Request(NamedTuple):
    """What was given to `fit`. The dicts hold nothing that was left out."""

    build: Build | None
    flags: dict[str, Any]  # each is a field of the plan
    settings: dict[str, Any]
    preset: str | None
    functions: dict[str, Any]  # optimizer, schedule and callback


def first_plan(asked: Request) -> Plan:
    """The model and the data. --init keeps its run's, and that run's settings too."""
    build, data, init = asked.build, asked.flags.get("data"), asked.flags.get("init")
    if init is None:
        usual = "luong" if asked.preset == "speedrun" else "bahdanau"
        old = Plan(name_of(build) if build else usual, data=["toy"])
    elif hub.is_published(init):
        checkpoint = Checkpoint(init)
        base = {"name": checkpoint.name, "revision": checkpoint.revision}
        old = Plan(checkpoint.kind, checkpoint.settings, ["toy"], base=base)
    else:
        old = read_model(init).plan
        if not old.holds_only_adapters:  # its weights replace the published ones
            old = replace(old, base={})
    plan = Plan(old.model, old.settings, data, recipe=old.recipe, base=old.base)
    if build and name_of(build) != old.model and (old.recipe or old.base):
        plan = replace(plan, model=name_of(build), settings=from_parent(build, old))
    if data is not None:
        return plan
    if old.data is None:
        raise InputError(f"{init} does not say where its data is. Give --data.")
    return replace(plan, data=old.data, langs=old.langs, encoding=old.encoding)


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


def recipe_settings(kind: type[System]) -> dict[str, Setting]:
    """What `--set` can change about the training of this kind of system."""
    known = settings_of(Recipe) if issubclass(kind, Neural) else {}
    if not issubclass(kind, Language):
        known = {name: x for name, x in known.items() if name != "block_size"}
    if not kind.published:
        return known
    return {
        name: setting._replace(default=FINE_TUNING.get(name, setting.default))
        for name, setting in known.items()
        if name not in TOKENIZER
    }


def resolved(asked: Request, start: Plan, build: Build, resuming: bool) -> Plan:
    """Each of these is laid over those before: the defaults, the run that is resumed or
    fine-tuned, a preset, and the flags and settings that were given."""
    of_model, chosen = settings_of(build), with_preset(asked, start, build, resuming)
    mine = {key: chosen.pop(key) for key in of_model if key in chosen}
    settings = start.settings | parse(mine, of_model)
    workers = start.workers if start.device == asked.flags["device"] else 0
    plan = replace(start, settings=settings, code=code_of(build), workers=workers)
    plan = replace(plan, **asked.flags)

    kind = kind_of(build, settings)
    known = recipe_settings(kind)
    chosen = parse(chosen, of_model | known)  # so that an error lists every setting
    if not known:
        refuse_steps(plan.model, asked)
        construct(build, **settings)
        return plan
    before = asdict(start.recipe) if start.recipe else {}
    kept = {key: x for key, x in before.items() if resuming or key in KEPT_BY_INIT}
    recipe = defaults(known) | kept | chosen
    check_init(plan, kept, recipe)
    if kind.published:
        recipe["lr"] = recipe["lr"] or (LORA_RATE if recipe["lora"] else WHOLE_RATE)
    plan = replace(plan, recipe=Recipe(**recipe))

    backend.module_for(plan.device)
    if not kind.published:  # try the settings on a tiny vocabulary
        weights.new_model(build, checks.VOCABULARY, plan)
    elif not plan.init:
        raise InputError(
            f"{plan.model} starts from published weights. Name them, as in --init "
            "hf:google-t5/t5-small. To start from nothing, train transformer or lm."
        )
    return plan


def with_preset(
    asked: Request, start: Plan, build: Build, resuming: bool
) -> dict[str, Any]:
    """The given settings, laid over a preset's or those that suit the job."""
    given = {key.replace("-", "_"): value for key, value in asked.settings.items()}
    for name, f in asked.functions.items():
        if not callable(f):
            raise InputError(f"{name}= takes a function, not {f!r:.60}.")
        for key in given.keys() & REPLACES[name] - settings_of(build).keys():
            raise InputError(f"Your {name}= replaces the setting {key}. Leave one out.")
    if asked.preset:
        return presets.settings_for(asked.preset, build) | given
    has_functions = bool(asked.functions.keys() - {"callback"})
    size = given.get("block_size", start.recipe and start.recipe.block_size)
    is_ours = kind_of(build, start.settings) is Language
    if is_ours and size not in (None, 0, "0") and not resuming:
        is_new = "init" not in asked.flags
        return presets.for_running_text(build, given, is_new, has_functions) | given
    if resuming or "init" in asked.flags or has_functions:
        return given
    return presets.suited(build, start.data, asked.flags.get("budget"), given) | given


def refuse_steps(model: str, asked: Request) -> None:
    flags = asked.flags
    names = [key for key in ("batch_tokens", "init", "seed", "workers") if key in flags]
    useless = [f"--{name.replace('_', '-')}" for name in names]
    useless += [f"--{flags['budget'].unit}"] if "budget" in flags else []
    useless += ["--plain"] * flags["plain"] + [f"{name}=" for name in asked.functions]
    useless += [f"--device {flags['device']}"] * (flags["device"] != "cpu")
    useless += ["mpiexec"] * (launched_ranks() > 1)
    if useless:
        raise InputError(
            f"{model} has no tensors and takes no gradient steps, so it has no use for "
            f"{' or '.join(useless)}. Leave that out."
        )


def check_init(plan: Plan, kept: dict[str, Any], recipe: dict[str, Any]) -> None:
    if plan.init and any(recipe.get(key) != kept.get(key) for key in TOKENIZER):
        raise InputError("--init keeps the run's tokeniser, so that cannot be set.")
    if recipe["lora"] and not plan.init:
        raise InputError("lora adapts a trained model. Name one with --init.")
    if (rank := kept.get("lora")) and recipe["lora"] != rank:
        raise InputError(f"That run has adapters of rank {rank}; lora cannot change.")


def with_corpus(plan: Plan, corpus: Corpus, new: Request | None) -> Plan:
    """Label smoothing helps a search, but spoils the answers that a model draws."""
    recipe, languages = plan.recipe, list(corpus.langs)
    if new and recipe and corpus.is_conversations:
        is_given = new.settings.keys() & {"label_smoothing", "label-smoothing"}
        recipe = recipe if is_given else replace(recipe, label_smoothing=0.0)
    plan = replace(plan, hashes=corpus.hashes(), tokenized=corpus.tokenized)
    return replace(plan, languages=languages, recipe=recipe)


def completed(system: Neural, examples: list[Example], cluster: Cluster) -> Plan:
    """The defaults that depend on the data and the machine."""
    plan, usual = system.plan, 1024 if len(examples) < SMALL_CORPUS else 2048
    batch_tokens = plan.batch_tokens or (256 if system.published else usual)
    if system.published and plan.template:  # with more passes, it forgets more
        steps = min(max(10 * len(make_batches(examples, batch_tokens)), 50), 300)
    elif system.published:
        steps = 300
    elif plan.data == ["toy"]:  # bahdanau learns it soonest, above all with Muon
        is_muon = plan.recipe and plan.recipe.optimizer == "muon"
        steps = (
            (500 if is_muon else 800) if isinstance(system.model, Bahdanau) else 1200
        )
    else:
        twenty_epochs = 20 * len(make_batches(examples, batch_tokens))
        steps = min(max(twenty_epochs, 500), 4000)
    budget = plan.budget if plan.budget.amount else Budget("steps", steps)
    cores = cluster.cores() if plan.device == "cpu" else 1
    tokens = min(batch_tokens, target_tokens(examples)) // cluster.size
    suitable = cluster.from_first(machine.default_workers(system.model, tokens, cores))
    workers = plan.workers or suitable
    plan = replace(plan, budget=budget, batch_tokens=batch_tokens, workers=workers)
    # A search must have room for the targets, apart from one stray in a thousand.
    excess = sorted(len(t) - 2 * len(s) if s else 0 for s, t in examples)
    excess = [0] if isinstance(system, Language) else excess
    system.model.spare_tokens = max(10, excess[len(excess) * 999 // 1000] + 1)
    return replace(plan, spare_tokens=system.model.spare_tokens)
