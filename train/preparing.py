"""What `fit` does before the first step: the examples, the optimiser and the checks."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tinyattn import optim
from tinyattn.models import Translator

from .console import listing, say
from .data import Corpus, Tokenizer
from .data.batches import Example, target_tokens
from .data.lines import RUNNING, UNITS
from .data.tokenizers import SpacedWordTokenizer, WordTokenizer
from .errors import InputError
from .store import optimizer_state
from .systems.language import Language
from .systems.neural import Neural
from .systems.pretrained import TextToText
from .trainer import checks, twins
from .trainer.cluster import Cluster
from .trainer.plan import Plan
from .trainer.recipe import Recipe, groups
from .trainer.settings import PLAIN
from .trainer.sharding import Stepper
from .trainer.twins import Code

BY_WORDS = WordTokenizer, SpacedWordTokenizer
MOST_SPOILED = 0.05  # the share of pairs that may have letters that the model lacks


def introduce(corpus: Corpus) -> None:
    train, val, test = corpus.sizes()
    size = f"{train:,} {UNITS.get(corpus.form, 'lines')}"
    if corpus.train[0][0] and not corpus.form:
        size = f"{' to '.join(corpus.langs)}, {train:,} pairs"
    rest = f"{val:,} to validate, {test:,} to test"
    if corpus.val == corpus.test:
        rest = f"{val:,} held out" if val else "too few to hold any out"
    say(f"Data: {corpus.title}, {size} to train on, {rest}.")
    say(*corpus.notes)


def usable_examples(system: Neural, corpus: Corpus, is_new: bool) -> list[Example]:
    tokenizer = system.tokenizer
    if isinstance(system, Language):
        system.adopt(corpus)
    if system.plan.init and is_new and not isinstance(tokenizer, BY_WORDS):
        check_letters(corpus, tokenizer)
    if isinstance(system, TextToText) and not tokenizer.prefix:
        say(
            f"The model has no task for {' to '.join(corpus.langs)}, so it learns a "
            f"new one. The --langs that it knows: {system.tokenizer.describe_pairs()}."
        )
    train, most = system.examples(corpus.train), tokenizer.most_tokens
    if not train:
        raise InputError(f"Every pair has over {most} tokens. Split them up.")
    if (dropped := len(corpus.train) - len(train)) > 0:
        say(f"Pairs dropped for having over {most} tokens: {dropped:,}.")
    special = system.model.special
    lacking = (target.count(i) for _, target in train for i in special.not_drawn)
    if unknown := sum(lacking):
        share = unknown / target_tokens(train)
        say(f"The vocabulary lacks {share:.1%} of the target tokens.")
    return train


def check_letters(corpus: Corpus, tokenizer: Tokenizer) -> None:
    """Fine-tuning keeps the tokeniser, so it cannot teach a model new letters."""
    texts = [source + target for source, target in corpus.texts()]
    texts = texts[0].splitlines() if corpus.form == RUNNING else texts
    letters = set().union(*texts)
    lacking = {letter for letter in letters if tokenizer.unknown_words(letter)}
    spoiled = [x for text in texts if (x := sorted(lacking & set(text)))]
    counts = Counter(letter for found in spoiled for letter in found)
    share = len(spoiled) / len(texts)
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
        say(f"{problem}, so it learns <unk> in their place.")


def own_optimizer(make: Callable[[Any], Any], model: Translator) -> Any:
    """What the user's function makes, once it is known to fit."""
    ours = set(model.parameters())
    wants_parameters = optim.Optimizer in getattr(make, "__mro__", ())
    optimizer = None if wants_parameters else make(model)
    held = optimizer.parameters if isinstance(optimizer, optim.Optimizer) else ours
    can_step = hasattr(optimizer, "step") and hasattr(optimizer, "lr")
    if not (can_step and ours >= {*held}):
        raise InputError(
            "optimizer= must make an optimiser, with .step() and .lr, for the model "
            "that it is given: lambda model: optim.Adam(model.parameters())."
        )
    try:
        optimizer_state.by_name(optimizer, model)
    except (TypeError, ValueError):
        raise InputError("Your optimiser's state_dict() must hold arrays.") from None
    return optimizer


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


def stepper_for(
    system: Neural, own: dict[str, Any], earlier: Plan | None, cluster: Cluster
) -> Stepper:
    """Take up the user's `own` functions, check the code, and say what will run."""
    if not (count := system.count_parameters()):
        raise InputError("Every parameter is frozen, so there is nothing to train.")
    optimizer, functions = None, {"schedule": "a function"} if "schedule" in own else {}
    if "optimizer" in own:
        optimizer = own_optimizer(own["optimizer"], system.model)
        functions["optimizer"] = description(optimizer)
    system.plan = plan = replace(system.plan, functions=functions)
    if earlier:
        plan.require_same(earlier)
    code = checked_code(system, with_gradients=not earlier and cluster.rank == 0)
    model, recipe = system.model.train(), plan.recipe or Recipe()
    which = "" if all(p.requires_grad for p in model.parameters()) else "trainable "
    fused = "fused twins on (--plain turns them off)"
    say(
        f"Training {plan.model} ({count:,} {which}parameters, "
        f"{len(system.tokenizer):,} tokens) for {plan.budget} on {plan.device}, "
        f"workers: {plan.workers * cluster.size}, "
        f"{fused if code is Code.FUSED else 'plain code'}."
    )
    return Stepper(model, recipe, plan.workers, plan.seed, code, cluster, optimizer)


def checked_code(system: Neural, with_gradients: bool) -> Code:
    """Check a miniature of the model, because a bug would waste the whole run."""
    miniature = system.miniature
    if set(miniature.parameters()) & set(system.model.parameters()):
        raise InputError("The model's function must build a new model at each call.")
    code = twins.for_training(miniature)
    if system.plan.plain and code is not Code.WATCHED:
        code = Code.PLAIN
    if not system.may_fuse(code):
        system.code = code  # for the validations
    if with_gradients and code is Code.WATCHED:  # it would stop hundreds of times
        say("So the gradient check is left out. To run it: tinyattn gradcheck")
    elif with_gradients:
        checks.check_first(miniature)
        if system.plan.device != "cpu":
            say(
                "This check, and that of the twins, ran on the CPU. To check the GPU: "
                "tinyattn gradcheck --fused --device cuda"
            )
    return code
