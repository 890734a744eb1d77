"""The one way to get a system: new, saved, published, or to be fine-tuned."""

from typing import Any

from tinyattn import backend

from ..data import Corpus, Tokenizer, tokenizer_from_bytes, train_tokenizer
from ..data.tokenizers import unpacked
from ..errors import InputError
from ..published import generation, hub
from ..published.checkpoint import Checkpoint
from ..published.tokenizer import PublishedTokenizer
from ..store.folder import read_model
from ..store.storage import Arrays, section
from ..trainer import weights
from ..trainer.plan import Plan
from ..trainer.settings import Build
from .catalog import kind_of
from .classic import Classic


def open_system(
    build: Build,
    plan: Plan,
    saved: Arrays,
    corpus: Corpus | None = None,
    checkpoint: Checkpoint | None = None,
) -> Any:
    """Build the model, and lay over it the published weights and then the saved ones.

    With nothing saved, a run starts from what `plan.init` names, or from random
    weights. A `checkpoint` is given to use a published model as it is.
    """
    kind: Any = kind_of(build, plan.settings)
    if issubclass(kind, Classic):
        if plan.device != "cpu":
            raise InputError(f"{plan.model} has no tensors; it runs on the CPU only.")
        model = build(**plan.settings)
        if saved:
            model.load_state_dict(section("weights", saved))
        return kind(model, plan)

    # Where the weights come from.
    backend.module_for(plan.device)
    parent = None
    if not saved and plan.init and not hub.is_published(plan.init):
        parent = read_model(plan.init)
        saved = parent.arrays
    if kind.published and not (checkpoint or "tokenizer" in saved):
        checkpoint = Checkpoint.recorded(plan.base)

    # The tokeniser.
    tokenizer: Tokenizer
    if checkpoint:
        tokenizer = checkpoint.tokenizer()
    elif corpus and (recipe := plan.recipe) and not saved:
        tokenizer = train_tokenizer(corpus, recipe.tokenizer, recipe.vocabulary)
    elif kind.published:
        hub.require_libraries()
        _, body = unpacked(bytes(saved["tokenizer"]))
        tokenizer = PublishedTokenizer.from_state(body)
    else:
        tokenizer = tokenizer_from_bytes(bytes(saved.get("tokenizer", b"")))

    # The model, with its published or random weights.
    state = section("weights", saved)
    if checkpoint and build is checkpoint.build:
        frozen = not plan.recipe or bool(plan.recipe.lora)
        model = weights.prepared(checkpoint.model(plan.settings, frozen), plan)
    else:
        model = weights.new_model(build, len(tokenizer), plan, state)
        if checkpoint:  # a user's subclass
            published = weights.stored(checkpoint.model(checkpoint.settings, False))
            weights.load_what_fits(model, weights.adapters_of(model) | published)

    # The saved weights.
    if parent:  # LoRA, or a subclass, may add to its weights
        state = weights.adapters_of(model) | state
    if checkpoint and state and state.keys() != weights.adapters_of(model).keys():
        raise InputError("The saved adapters do not fit this model.")
    if parent and parent.plan.model != plan.model and not checkpoint:
        weights.load_what_fits(model, state)
    elif saved:
        try:
            model.load_state_dict(state, strict=not checkpoint)
        except ValueError as error:
            raise InputError(f"The saved weights do not fit. {error}") from None

    if isinstance(tokenizer, PublishedTokenizer):
        model.special = tokenizer.special
        tokenizer.fit_to(plan)
    model.spare_tokens = plan.spare_tokens
    system = kind(model.to(plan.device), plan, tokenizer, build)
    if checkpoint and not plan.recipe:
        system.name = checkpoint.name
        system.generation = generation.settings_in(checkpoint.generation())
    return system
