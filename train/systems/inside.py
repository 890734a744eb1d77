"""What happens inside a model as it reads one pair. `Run`'s methods ask for this."""

from typing import Any, NamedTuple

import numpy as np

import tinyattn as ta
from tinyattn import Tensor, nn
from tinyattn.debug.inside import Call
from tinyattn.mode import mode
from tinyattn.models import Translator, pad, search
from tinyattn.models.translator import reversal
from tinyattn.nest import leaves
from tinyattn.nn.module import contents

from ..errors import InputError
from ..pictures.view import Tree


class Reading(NamedTuple):
    """A pair as ids, and the tokens that label a map of it."""

    source: list[int]
    target: list[int]
    columns: list[str]  # what the model reads
    rows: list[str]  # what it predicts
    tree: Tree | None = None  # of the search, if there was one


class Steps(NamedTuple):
    """One attention layer's work, for H heads, T queries and S keys."""

    queries: np.ndarray  # (H, T, d), as the score gets them
    keys: np.ndarray  # (H, S, d)
    scores: np.ndarray  # (H, T, S), before any mask
    weights: np.ndarray  # (H, T, S)
    values: np.ndarray  # (H, S, d)
    context: np.ndarray  # (H, T, d): weights @ values
    mask: np.ndarray  # (H, T, S), True for "may attend"; a window is not in it


def encoder_states(model: Translator, source: list[int]) -> np.ndarray:
    if not isinstance(getattr(model, "encoder", None), nn.Module):
        raise InputError("This model has no `encoder`. ta.watch shows any other part.")
    with model.evaluating(), ta.watch(model, "encoder") as seen:
        search.start(model, [source])
    return in_source_order(model, leaves(seen["encoder"][0].output)[0].numpy())


def in_source_order(model: Translator, rows: np.ndarray) -> np.ndarray:
    """From (1, S, D) to (S, D). A model may have read its source backwards."""
    if getattr(model, "reverse", False):
        rows = rows[reversal(np.ones(rows.shape[:2], bool))]
    return np.asarray(rows[0])


def attention_steps(model: Translator, pair: Reading) -> dict[str, Steps]:
    kinds = nn.Attention | nn.MultiHeadAttention
    layers = {name: x for name, x in contents(model) if isinstance(x, kinds)}
    if not layers:
        raise InputError("This model has no attention layer. See its encoder_states.")
    # `read` is given the projected values, which `forward` is not.
    calls = {k: f"{k}.read" if hasattr(x, "read") else k for k, x in layers.items()}
    with ta.watch(model, *calls.values(), *(f"{k}.score" for k in layers)) as seen:
        search.force(model, pair.source, pair.target)
    return {k: joined(seen[call], seen[f"{k}.score"]) for k, call in calls.items()}


def joined(reads: list[Call], scorings: list[Call]) -> Steps:
    """A recurrent decoder calls its one head for each step. Put the steps together."""

    def by_head(x: Tensor) -> np.ndarray:
        return x.numpy().reshape(-1, *x.shape[-2:])  # the batch is one sentence

    def all_steps(xs: list[Tensor]) -> np.ndarray:
        return np.concatenate([by_head(x) for x in xs], axis=1)

    given = [*reads[0].inputs, *reads[0].keywords.values()]
    values = by_head(given[2] if reads[0].output[1].ndim == 4 else given[1])
    weights = all_steps([call.output[1] for call in reads])
    values = values.repeat(len(weights) // len(values), axis=0)  # heads may share them
    mask = np.ones(weights.shape, bool)  # one sentence has no padding
    if reads[0].output[1].ndim == 4 and len(reads) == 1 and len(given) > 3:
        mask &= True if given[3] is None else Tensor(given[3]).numpy()
    return Steps(
        queries=all_steps([call.inputs[0] for call in scorings]),
        keys=by_head(scorings[0].inputs[1]),
        scores=all_steps([call.output for call in scorings]),
        weights=weights,
        values=values,
        context=weights @ values,
        mask=mask,
    )


def input_gradients(model: Translator, pair: Reading, rows: list[int]) -> np.ndarray:
    """∂ log p(token t) / ∂ embedding of input token s, for t in rows: (rows, S, D)."""
    embedded: list[Tensor] = []

    def as_leaf(x: Tensor) -> Tensor:  # so that a frozen table has a gradient too
        embedded.append(Tensor(x, requires_grad=True))
        return embedded[-1]

    source, target = (pad([ids], special=model.special) for ids in pair[:2])
    with model.evaluating(), mode.set(grad=True):
        with ta.replace(model, "embedding", as_leaf):
            features, _ = model(source, target)
        log_p = ta.log_softmax(model.output(features[0]))  # (T, V)
        found = [ta.grad(log_p[t, target[0, t]], embedded[:1])[0] for t in rows]
    return np.stack([in_source_order(model, gradient.numpy()) for gradient in found])


def best_guesses(model: Any, ids: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest next token and its probability, for each stream: (1 + L, T)."""
    stack, guesses, probabilities = model.decoder, [], []
    names = [f"blocks.{n}.residual_stream" for n in range(len(stack.blocks))]
    with model.evaluating():
        with ta.watch(stack, "positions", *names) as seen:
            model.decode(None, np.array([ids]))
        for [call] in seen.values():
            x = stack.norm(call.output[0]) if stack.norm else call.output[0]
            p = ta.softmax(model.output(x)).numpy()  # (T, V)
            guesses.append(p.argmax(axis=1))
            probabilities.append(p.max(axis=1))
    return np.array(guesses), np.array(probabilities)


def chosen_rows(word: int | str | None, tokens: list[str]) -> list[int]:
    """The places of an output token that is given by its text or its index."""
    rows = list(range(len(tokens)))
    if isinstance(word, str):
        rows = [t for t in rows if word.casefold() == tokens[t].lstrip("▁").casefold()]
    elif word is not None:
        rows = [t for t in rows if word in (t, t - len(tokens))]
    if not rows:
        raise InputError(
            f"The output has no token {word!r}. Give one of {' '.join(tokens)}, or an "
            f"index from 0 to {len(tokens) - 1}."
        )
    return rows
