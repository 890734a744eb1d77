"""The one way to get a system: new, saved, published, or to be fine-tuned."""

from typing import Any

import numpy as np

from tinyattn import backend

from ..data import Corpus, Tokenizer, tokenizer_from_bytes, train_tokenizer
from ..data.memory import Memory
from ..data.tokenizers import unpacked
from ..errors import InputError
from ..published import generation, hub
from ..published.checkpoint import Checkpoint
from ..published.tokenizer import PublishedTokenizer
from ..store import storage
from ..store.folder import HIDDEN, read_model
from ..trainer import weights
from ..trainer.plan import Plan
from ..trainer.settings import Build
from .classic import Classic
from .system import System


def open_system(
    kind: Any,
    build: Build,
    plan: Plan,
    saved: storage.Arrays,
    corpus: Corpus | None = None,
    checkpoint: Checkpoint | None = None,
) -> System:
    """Build the model, and lay over it the published weights and then the saved ones.

    With nothing saved, a run starts from what `plan.init` names, or from random
    weights. A `checkpoint` is given to use a published model as it is.
    """
    system: System
    if issubclass(kind, Classic):
        if plan.device != "cpu":
            raise InputError(
                f"{plan.model} has no tensors, so it runs on the CPU only."
            )
        system = kind(build(**plan.settings), plan)
        if saved:
            system.model.load_state_dict(storage.section("weights", saved))
    else:
        system = neural_system(kind, build, plan, saved, corpus, checkpoint)
    if corpus:
        system.memory = Memory.of(corpus)
    elif text := storage.section("text", saved):
        system.memory = Memory.from_arrays({"hashes": np.zeros(0, int)} | text)
    return system


def neural_system(
    kind: Any,
    build: Build,
    plan: Plan,
    saved: storage.Arrays,
    corpus: Corpus | None,
    checkpoint: Checkpoint | None,
) -> System:
    backend.module_for(plan.device)
    parent = None
    if not saved and plan.init and not hub.is_published(plan.init):
        parent = read_model(plan.init)
        saved = parent.arrays
    state = storage.section("weights", saved)
    if kind.published:
        hub.require_libraries()
        if not (checkpoint or "tokenizer" in saved):
            checkpoint = published_base(plan)

    tokenizer: Tokenizer
    if checkpoint:
        tokenizer = checkpoint.tokenizer()
    elif corpus and plan.recipe and not saved:
        tokenizer = train_tokenizer(
            corpus, plan.recipe.tokenizer, plan.recipe.vocabulary
        )
    elif kind.published:
        tokenizer = PublishedTokenizer.from_state(
            unpacked(bytes(saved["tokenizer"]))[1]
        )
    else:
        tokenizer = tokenizer_from_bytes(bytes(saved.get("tokenizer", b"")))

    model: Any
    if checkpoint and build is checkpoint.build:
        frozen = not plan.recipe or bool(plan.recipe.lora)
        model = weights.prepared(checkpoint.model(plan.settings, frozen), plan)
    else:
        model = weights.new_model(build, len(tokenizer), plan, state)
        if checkpoint:  # a user's subclass
            published = weights.stored(checkpoint.model(checkpoint.settings, False))
            weights.load_what_fits(model, weights.adapters_of(model) | published)
    if isinstance(tokenizer, PublishedTokenizer):
        model.special = tokenizer.special
        tokenizer.fit_to(plan)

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

    system = kind(model.to(plan.device), plan, tokenizer, build)
    if checkpoint and not plan.recipe:
        system.name = checkpoint.name
        system.generation = generation.settings_in(checkpoint.generation())
    return system  # type: ignore[no-any-return]


def published_base(plan: Plan) -> Checkpoint:
    if plan.base["name"] == HIDDEN:
        raise InputError(
            "This file holds only adapters, and the run.json of its folder says where "
            "the rest of the model is. Name the run's folder."
        )
    return Checkpoint.recorded(plan.base)
