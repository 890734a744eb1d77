"""From a model of the next token to whole sentences. It works for any `Translator`."""

from typing import NamedTuple

import numpy as np

import tinyattn as ta
from tinyattn import Tensor
from tinyattn.nest import Nest

from .translator import Ids, Translator, pad


def length_limit(model: Translator, source: list[int]) -> int:
    """The most tokens that a translation of this source may have."""
    return 2 * len(source) + model.spare_tokens


def start(model: Translator, sources: list[list[int]]) -> Nest:
    batch = pad(sources, special=model.special)
    return model.encode(batch, batch != model.special.pad)


def step(model: Translator, state: Nest, tokens: list[int]) -> tuple[Tensor, Nest]:
    """Read a token in each row. Returns log p of the next, (B, V), and the state."""
    return read(model, state, np.array(tokens)[:, None])


def read(model: Translator, state: Nest, ids: Ids) -> tuple[Tensor, Nest]:
    """`step`, for any number of tokens in each row."""
    features, state, _ = model.decode(state, ids)
    log_p = ta.log_softmax(model.output(features[:, -1]))
    for token in model.special.never:
        log_p.data[:, token] = -np.inf  # safe in place, because there is no graph
    return log_p, state


def greedy(model: Translator, sources: list[list[int]]) -> list[list[int]]:
    """Always take the likeliest next token."""
    outputs: list[list[int]] = [[] for _ in sources]
    unfinished = set(range(len(sources)))
    BOS, EOS = model.special.bos, model.special.eos
    with model.evaluating():
        state, tokens = start(model, sources), [BOS] * len(sources)
        while unfinished:
            log_p, state = step(model, state, tokens)
            tokens = log_p.argmax(axis=1).numpy().tolist()
            for i in list(unfinished):
                is_full = len(outputs[i]) == length_limit(model, sources[i])
                if tokens[i] == EOS or is_full:
                    unfinished.remove(i)
                else:
                    outputs[i].append(tokens[i])
    return outputs


class Prefix(NamedTuple):
    """A translation that is still growing."""

    ids: list[int]  # from BOS on
    log_p: float
    state: Nest  # the model's, before it reads the last of the ids


class Hypothesis(NamedTuple):
    """A finished translation."""

    ids: list[int]  # without BOS and EOS
    score: float


def beam_search_one(
    model: Translator, source: list[int], beam: int = 5, length_penalty: float = 1.0
) -> list[Hypothesis]:
    """Up to `beam` translations of one source, the best first.

    Extend each prefix by each token, and keep the likeliest. One that ends keeps its
    place in the beam, and the search goes on until all have ended. They are ranked by
    log p / length ** length_penalty, because log p alone favours short ones.

    `beam_search`, in fused/, finds the same for many sources at once.
    """
    finished: list[Hypothesis] = []
    limit = length_limit(model, source)
    BOS, EOS = model.special.bos, model.special.eos
    with model.evaluating():
        live = [Prefix([BOS], 0.0, start(model, [source]))]
        while live:
            candidates = []
            for ids, total, state in live:
                output, state = step(model, state, ids[-1:])
                log_p = output.numpy()[0]  # (V,)
                likeliest = np.argsort(-log_p, kind="stable")[:beam]
                tokens = [int(token) for token in likeliest if log_p[token] != -np.inf]
                for token in [EOS] if len(ids) > limit else tokens:
                    longer = Prefix([*ids, token], total + float(log_p[token]), state)
                    candidates.append(longer)
            candidates.sort(key=lambda prefix: -prefix.log_p)
            live = []
            for prefix in candidates[: beam - len(finished)]:
                if prefix.ids[-1] == EOS:
                    score = prefix.log_p / (len(prefix.ids) - 1) ** length_penalty
                    finished.append(Hypothesis(prefix.ids[1:-1], score))
                else:
                    live.append(prefix)
    return sorted(finished, key=lambda hypothesis: -hypothesis.score)


def force(
    model: Translator, source: list[int], target: list[int]
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Score a given translation: log p of each token and of EOS, and the attention."""
    sources, ids = (pad([x], special=model.special) for x in (source, target))
    with model.evaluating():
        features, maps = model(sources, ids)
        log_p = ta.log_softmax(model.output(features[0]))  # (T, V)
    picked = log_p[np.arange(len(log_p)), ids[0]]
    return picked.numpy(), {name: weights.numpy()[0] for name, weights in maps.items()}
