"""From what the user gave to a whole plan. Every default that varies is chosen here.

Most are known before the data is read, so that a mistake is refused at once. The batch
size, the budget and the workers depend on the data: see `completed`.
"""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from tinyattn import backend
from tinyattn.models import Bahdanau

from .data.batches import Example, make_batches, target_tokens
from .errors import InputError
from .published import hub
from .published.checkpoint import Checkpoint
from .store.folder import read_model
from .systems.catalog import code_of, kind_of, name_of
from .systems.neural import Neural
from .systems.system import System
from .trainer import checks, machine, presets, weights
from .trainer.cluster import Cluster, launched_ranks
from .trainer.plan import Budget, Plan
from .trainer.recipe import Recipe
from .trainer.settings import Build, Setting, construct, defaults, parse, settings_of

SMALL_CORPUS = 25_000  # pairs
TOKENIZER = "tokenizer", "vocabulary"
# Fine-tuning takes small steps, because a published model has much to lose.
FINE_TUNING = {"label_smoothing": 0.0, "validations": 2, "warmup": 0.15}
WHOLE_RATE, LORA_RATE = 1e-4, 1e-3
# The settings that each of the user's own functions makes useless.
REPLACES = {
    "optimizer": ["optimizer", "lr", "embedding_lr"],
    "schedule": ["schedule", "warmup"],
    "callback": [],
}


def first_plan(build: Build | None, preset: str | None, flags: dict[str, Any]) -> Plan:
    """The model and the data. --init keeps its run's, and that run's settings too."""
    if (init := flags.get("init")) is None:
        usual = "luong" if preset == "speedrun" else "bahdanau"
        return Plan(name_of(build) if build else usual, data=flags.get("data", ["toy"]))
    if hub.is_published(init):
        checkpoint = Checkpoint(init)
        base = {"name": checkpoint.name, "revision": checkpoint.revision}
        old = Plan(checkpoint.kind, checkpoint.settings, ["toy"], base=base)
    else:
        old = read_model(init).plan
        if not (old.recipe and old.recipe.lora):  # its weights replace the published
            old = replace(old, base={})
    if old.data is None and "data" not in flags:
        raise InputError(f"{init} does not say where its data is. Give --data.")
    name, settings = old.model, old.settings
    if build and name_of(build) != name and (old.recipe or old.base):
        name, settings = name_of(build), from_parent(build, old)
    plan = Plan(name, settings, flags.get("data"), recipe=old.recipe, base=old.base)
    if "data" in flags:
        return plan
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
    if not kind.published:
        return known
    return {
        name: setting._replace(default=FINE_TUNING.get(name, setting.default))
        for name, setting in known.items()
        if name not in TOKENIZER
    }


def resolved(
    start: Plan,
    resuming: bool,
    build: Build,
    flags: dict[str, Any],
    given: Mapping[str, Any],
    preset: str | None,
    own: dict[str, Any],
) -> tuple[Plan, type[System]]:
    """Each of these is laid over those before: the defaults, the run that is resumed or
    fine-tuned, a preset, and the flags and settings that were given."""
    given = {key.replace("-", "_"): value for key, value in given.items()}
    of_model, chosen = settings_of(build), given
    for name, f in own.items():
        if not callable(f):
            raise InputError(f"{name}= takes a function, not {f!r:.60}.")
        for key in given.keys() & REPLACES[name] - of_model.keys():
            raise InputError(f"Your {name}= replaces the setting {key}. Leave one out.")
    if preset:
        chosen = presets.settings_for(preset, build) | given
    elif not (resuming or "init" in flags or own.keys() - {"callback"}):
        chosen = presets.for_budget(build, flags.get("budget"), given) | given

    mine = {key: value for key, value in chosen.items() if key in of_model}
    settings = start.settings | parse(mine, of_model)
    kind = kind_of(build, settings)
    known = recipe_settings(kind)
    rest = parse({k: x for k, x in chosen.items() if k not in mine}, of_model | known)
    fields: dict[str, Any] = {"settings": settings, "code": code_of(build)} | flags
    if start.device != flags["device"]:
        fields.setdefault("workers", 0)  # so they are chosen again
    if not known:
        refuse_steps(start.model, flags, own)
        construct(build, **settings)
        return replace(start, **fields), kind

    kept = asdict(start.recipe) if start.recipe else {}
    kept = (
        kept if resuming else {k: kept[k] for k in kept.keys() & {*TOKENIZER, "lora"}}
    )
    recipe = defaults(known) | kept | rest
    check_fine_tuning(start.model, kind, flags.get("init", start.init), kept, recipe)
    if kind.published:
        recipe["lr"] = recipe["lr"] or (LORA_RATE if recipe["lora"] else WHOLE_RATE)
    plan = replace(start, recipe=Recipe(**recipe), **fields)

    backend.module_for(plan.device)
    if not kind.published:  # try the settings on a tiny vocabulary
        model = weights.new_model(build, checks.VOCABULARY, plan)
        if not weights.count_parameters(model):
            raise InputError("Every parameter is frozen, so there is nothing to train.")
    return plan, kind


def refuse_steps(model: str, flags: dict[str, Any], own: dict[str, Any]) -> None:
    asked = flags.keys() & {"batch_tokens", "seed", "workers", "init"}
    useless = [f"--{name.replace('_', '-')}" for name in sorted(asked)]
    useless += [f"--{flags['budget'].unit}"] if "budget" in flags else []
    useless += ["--plain"] * flags["plain"] + [f"{name}=" for name in own]
    useless += [f"--device {flags['device']}"] * (flags["device"] != "cpu")
    useless += ["mpiexec"] * (launched_ranks() > 1)
    if useless:
        raise InputError(
            f"{model} has no tensors and takes no gradient steps, so it has no use for "
            f"{' or '.join(useless)}. Leave that out."
        )


def check_fine_tuning(
    model: str,
    kind: type[System],
    init: str | None,
    kept: dict[str, Any],
    recipe: dict[str, Any],
) -> None:
    if kind.published and not init:
        raise InputError(
            f"{model} starts from published weights. Name them, as in --init "
            "hf:google-t5/t5-small. To start from nothing, train transformer or lm."
        )
    if init and any(recipe.get(key) != kept.get(key) for key in TOKENIZER):
        raise InputError("--init keeps the run's tokeniser, so that cannot be set.")
    if recipe["lora"] and not init:
        raise InputError("lora adapts a trained model. Name one with --init.")
    if (rank := kept.get("lora")) and recipe["lora"] != rank:
        raise InputError(
            f"That run has adapters of rank {rank}, so lora cannot change."
        )


def completed(
    system: Neural, examples: list[Example], functions: dict[str, str], cluster: Cluster
) -> Plan:
    """The defaults that depend on the data and the machine."""
    plan, usual = system.plan, 1024 if len(examples) < SMALL_CORPUS else 2048
    batch_tokens = plan.batch_tokens or (256 if system.published else usual)
    if system.published:
        steps = 300
    elif plan.data == ["toy"]:  # about two minutes; bahdanau learns it soonest
        steps = 800 if isinstance(system.model, Bahdanau) else 1200
    else:
        twenty_epochs = 20 * len(make_batches(examples, batch_tokens))
        steps = min(max(twenty_epochs, 500), 4000)
    budget = plan.budget if plan.budget.amount else Budget("steps", steps)
    cores = cluster.cores() if plan.device == "cpu" else 1
    tokens = min(batch_tokens, target_tokens(examples)) // cluster.size
    workers = cluster.from_first(machine.default_workers(system.model, tokens, cores))
    numbers: Any = {"batch_tokens": batch_tokens, "workers": plan.workers or workers}
    return replace(plan, budget=budget, functions=functions, **numbers)
