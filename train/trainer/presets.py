"""What `--preset` stands for: plain lists of settings, which `--set` overrides."""

from collections import ChainMap
from typing import Any

from tinyattn.models import Bahdanau, Cho, LanguageModel, Luong, Sutskever, Transformer

from ..errors import InputError
from .plan import Budget
from .settings import Build

Settings = dict[str, Any]

# The recurrent papers divide the loss by the sentences, and their rates assume that.
RECURRENT: Settings = {"loss_per": "sentence", "label_smoothing": 0.0}
SGD = RECURRENT | {"optimizer": "sgd", "schedule": "halving", "clip": 5.0}
ADADELTA = RECURRENT | {"optimizer": "adadelta", "schedule": "constant", "lr": 1.0}

# Each change is on top of those before. `tinyattn experiment speedrun` weighs them.
SPEEDRUN: dict[str, Settings] = {
    "4,000 subwords": {"vocabulary": 4000},
    "decay, less dropout": {"weight_decay": 0.1, "dropout": 0.15, "warmup": 0.3},
    "faster embeddings": {"lr": 0.004, "embedding_lr": 3.0},
}

# With under ten minutes, Adam's Transformer has hardly begun to learn.
SHORT_MINUTES = 10
SHORT: Settings = {"optimizer": "muon", "lr": 0.007, "embedding_lr": 2.5}
SHORT |= {"weight_decay": 0.1, "warmup": 0.3}

# The first run is bahdanau on the toy corpus, whose few words need only a small model.
DEMO: Settings = {"width": 64, "hidden": 128, "dropout": 0.0, "weight_decay": 0.4}
DEMO |= {"optimizer": "muon", "lr": 0.008, "embedding_lr": 3.0, "warmup": 30}
DEMO |= {"validations": 5}

# For running text. They were chosen on the training part of `shakespeare`.
RUNNING_MODEL: Settings = {
    "layers": 3,
    "ffn": 384,
    "positions": "rotary",
    "dropout": 0.0,
}
RUNNING: Settings = {
    "optimizer": "muon",
    "lr": 0.005,
    "embedding_lr": 2.0,
    "weight_decay": 0.2,
    "warmup": 50,
}

PRESETS: dict[str, dict[type, Settings]] = {
    "speedrun": {Luong: dict(ChainMap(*reversed(SPEEDRUN.values())))},
    "paper": {
        Sutskever: SGD | {"lr": 0.7},
        Cho: ADADELTA | {"clip": 1.0},
        Bahdanau: ADADELTA | {"clip": 1.0},
        Luong: SGD | {"lr": 1.0},
        Transformer: {
            "optimizer": "adam",
            "schedule": "inverse-sqrt",
            "warmup": 4000,
            "lr": 0.0014,  # 1 / √(width × warmup), for the default width
            "clip": 0.0,
            "label_smoothing": 0.1,
            "average": 5,
        },
    },
}


def settings_for(preset: str, build: Build) -> Settings:
    """A subclass gets those of its parent."""
    if preset not in PRESETS:
        raise InputError(
            f"There is no preset {preset!r}. Choose {' or '.join(PRESETS)}."
        )
    lists = PRESETS[preset]
    if (parent := built_in_parent(build)) in lists:
        return lists[parent]
    names = ", ".join(cls.__name__.lower() for cls in lists)
    raise InputError(f"The preset {preset} is only for {names}. Change --model.")


def suited(build: Build, data: Any, budget: Budget | None, given: Settings) -> Settings:
    """The defaults that follow the data or the budget, unless the user has chosen how
    to learn."""
    if build is Bahdanau and data == ["toy"] and "optimizer" not in given:
        return DEMO
    is_short = budget and budget.unit == "minutes" and budget.amount < SHORT_MINUTES
    has_chosen = given.keys() & {"optimizer", "lr", "schedule"}
    suits = is_short and not has_chosen and built_in_parent(build) is Transformer
    return SHORT if suits else {}


def for_running_text(
    build: Build, given: Settings, is_new: bool, has_functions: bool
) -> Settings:
    """A model that exists already, or is the user's own, keeps its shape."""
    has_chosen = has_functions or given.get("optimizer", "muon") != "muon"
    shape = RUNNING_MODEL if is_new and build is LanguageModel else {}
    tokens = (
        {"vocabulary": 1000}
        if is_new and given.get("tokenizer") in (None, "subword")
        else {}
    )
    return {"label_smoothing": 0.0} | shape | tokens | ({} if has_chosen else RUNNING)


def built_in_parent(build: Build) -> Any:
    classes = getattr(build, "__mro__", ())
    return next((c for c in classes if c.__module__.startswith("tinyattn.")), None)
