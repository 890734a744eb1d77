"""Checks of a whole model on a tiny padded batch: its gradients, and its twins."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

import tinyattn as ta
from tinyattn import Tensor, fused, noise, optim
from tinyattn.debug.gradcheck import Report
from tinyattn.models.hard import HardChoice
from tinyattn.models.translator import Ids, Translator, pad
from tinyattn.nest import Nest

from ..errors import InputError
from .settings import settings_of

M = TypeVar("M")

VOCABULARY = 12
SOURCE = pad([[4, 5, 6, 7, 8], [9, 4]])
TARGET = pad([[10, 4], [11, 6, 6]])

# What `tinyattn gradcheck` tries besides each model's defaults.
VARIANTS: dict[str, list[dict[str, Any]]] = {
    "sutskever": [{"reverse": False, "tied": False}],
    "cho": [{"gru": "pytorch"}],
    "bahdanau": [{"gru": "pytorch"}],
    "luong": [
        {"score": "dot", "input_feeding": False},
        {"score": "concat", "layers": 2},
        {"score": "location", "bidirectional": False, "reverse": True},
        {"attention": "local-m", "window": 1},
        {"attention": "local-p", "window": 2},
        {"attention": "local-p", "window": 2, "gaussian": "product"},
        {"attention": "hard"},
    ],
    "transformer": [
        {"norm": "post", "positions": "learned", "layers": 1},
        {"positions": "none", "layers": 1},
    ],
    "lm": [{"norm": "post", "positions": "learned"}],
}


def build(cls: Callable[..., M], /, *vocab_size: int, **settings: Any) -> M:
    """A model; settings that cannot work together are the user's to fix."""
    try:
        return cls(*vocab_size, **settings)
    except ValueError as error:
        raise InputError(str(error)) from None
    except TypeError as error:
        if "multiple values" not in str(error):
            raise
        raise InputError(
            f"{error}. **settings holds every setting of the parent class; to change "
            "a default, make it an argument of your own __init__ and pass that on."
        ) from None


def tiny(cls: type[Translator], settings: dict[str, Any]) -> Translator:
    """The model in miniature: the same code, with few enough weights to check."""
    full = {name: s.default for name, s in settings_of(cls).items()} | settings
    heads = min(full.get("heads", 2), 2)
    sizes = {"width": 4 * heads, "hidden": 6, "ffn": 6, "heads": heads}
    sizes["layers"] = min(full.get("layers", 1), 2)
    small = {name: size for name, size in sizes.items() if name in full}
    with noise.seeded(0):
        try:
            return build(cls, VOCABULARY, **full | small)
        except InputError:  # a user's own model may not bear shrinking
            return build(cls, VOCABULARY, **full)


def check_gradients(model: Translator, twins: bool = False) -> Report:
    with fused.enabled(twins):
        return ta.gradcheck(differentiable, model, SOURCE, TARGET, directions=2)


def differentiable(model: Translator, source: Ids, target: Ids) -> Nest:
    """The loss. Hard attention only estimates its gradient, so check its parts."""
    if isinstance(hard := getattr(model, "hard", None), HardChoice):
        return hard.terms(model, source, target, label_smoothing=0.1)
    return model.loss(source, target, label_smoothing=0.1)


def twins_agree(model: Translator) -> bool:
    """Whether a step with the twins is the plain code's step, in float64.

    If it is not, somebody has edited the plain code, and that edit must count.
    """
    parameters = [p for p in model.parameters() if p.requires_grad]
    for p in parameters:
        p.data = p.data.astype(np.float64)
    results = []
    for twins in (False, True):
        with fused.enabled(twins), noise.seeded(0):
            loss = model.loss(SOURCE, TARGET, label_smoothing=0.1)
            gradients = ta.grad(loss, parameters)
            weights = Tensor(np.linspace(-1, 1, 9))
            adam = optim.Adam([weights], lr=0.1)
            for _ in range(2):
                weights.grad = weights * weights
                adam.step()
        results.append([x.numpy() for x in [loss, weights, *gradients]])
    pairs = zip(*results, strict=True)
    return all(np.allclose(a, b, rtol=1e-8, atol=1e-10) for a, b in pairs)
