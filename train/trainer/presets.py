"""What `--preset` stands for: plain lists of settings, which `--set` overrides."""

from typing import Any

from tinyattn.models import Bahdanau, Cho, Luong, Sutskever, Transformer

from ..errors import InputError
from .settings import Build

Settings = dict[str, Any]

# The recurrent papers divide the loss by the sentences, and their rates assume that.
RECURRENT: Settings = {"loss_per": "sentence", "label_smoothing": 0.0}
SGD = RECURRENT | {"optimizer": "sgd", "schedule": "halving", "clip": 5.0}
ADADELTA = RECURRENT | {"optimizer": "adadelta", "schedule": "constant", "lr": 1.0}

PRESETS: dict[str, dict[type, Settings]] = {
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
    for cls in getattr(build, "__mro__", ()):
        if cls in lists:
            return lists[cls]
        if cls.__module__.startswith("tinyattn."):
            break
    names = ", ".join(cls.__name__.lower() for cls in lists)
    raise InputError(f"The preset {preset} is only for {names}. Change --model.")
