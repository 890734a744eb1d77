"""From a model of the next token to whole sentences. It works for any `Translator`."""

from typing import NamedTuple

import numpy as np

import tinyattn as ta
from tinyattn import Tensor
from tinyattn.nest import Nest, map_nest

from .symbols import BOS, EOS, PAD
from .translator import Translator, pad


class Hypothesis(NamedTuple):
    ids: list[int]  # without BOS and EOS
    score: float


def length_limit(source: list[int]) -> int:
    """The most tokens that a translation may have: its own source decides."""
    return 2 * len(source) + 10


def start(model: Translator, sources: list[list[int]]) -> Nest:
    batch = pad(sources)
    return model.encode(batch, batch != PAD)


def step(model: Translator, state: Nest, tokens: list[int]) -> tuple[Tensor, Nest]:
    """Read a token in each row. Returns log p of the next, (B, V), and the state."""
    features, state, _ = model.decode(state, np.array(tokens)[:, None])
    log_p = ta.log_softmax(model.output(features[:, 0]))
    log_p.data[:, PAD] = log_p.data[:, BOS] = -np.inf  # never worth writing
    return log_p, state


def greedy(model: Translator, sources: list[list[int]]) -> list[list[int]]:
    """Always take the likeliest next token."""
    outputs: list[list[int]] = [[] for _ in sources]
    unfinished = set(range(len(sources)))
    with model.evaluating():
        state, tokens = start(model, sources), [BOS] * len(sources)
        while unfinished:
            log_p, state = step(model, state, tokens)
            tokens = log_p.argmax(axis=1).numpy().tolist()
            for i in list(unfinished):
                if tokens[i] == EOS or len(outputs[i]) == length_limit(sources[i]):
                    unfinished.remove(i)
                else:
                    outputs[i].append(tokens[i])
    return outputs


def beam_search(
    model: Translator,
    sources: list[list[int]],
    beam: int = 5,
    length_penalty: float = 1.0,
) -> list[list[Hypothesis]]:
    """Up to `beam` translations of each source, the best first.

    Extend each prefix by each token, and keep the likeliest. One that ends keeps its
    place in the beam, and the search goes on until all have ended. They are ranked by
    log p / length ** length_penalty, for log p alone favours the short.
    """
    finished: list[list[Hypothesis]] = [[] for _ in sources]
    # The prefixes still growing, as (sentence, ids, log p): one for each row of state.
    live = [(i, [BOS], 0.0) for i in range(len(sources))]
    with model.evaluating():
        state = start(model, sources)
        while live:
            log_p, state = step(model, state, [ids[-1] for _, ids, _ in live])
            ending = log_p[:, EOS].numpy().tolist()
            likeliest = top(log_p, beam)

            candidates: dict[int, list[tuple[float, int, int]]] = {}
            for row, (i, ids, total) in enumerate(live):
                must_end = len(ids) > length_limit(sources[i])
                for token, value in (
                    [(EOS, ending[row])] if must_end else likeliest[row]
                ):
                    candidates.setdefault(i, []).append((total + value, row, token))

            grown, rows = [], []
            for i, options in candidates.items():
                options.sort(key=lambda option: -option[0])
                for total, row, token in options[: beam - len(finished[i])]:
                    ids = live[row][1]
                    if token == EOS:
                        score = total / len(ids) ** length_penalty
                        finished[i].append(Hypothesis(ids[1:], score))
                    else:
                        grown.append((i, [*ids, token], total))
                        rows.append(row)
            live, state = grown, take_rows(state, rows)
    return [sorted(found, key=lambda h: -h.score) for found in finished]


def take_rows(state: Nest, rows: list[int]) -> Nest:
    """Each prefix goes on from the state of the prefix that it grew from."""
    index = np.array(rows, int)
    return map_nest(lambda x: x[index], state)


def top(log_p: Tensor, k: int) -> list[list[tuple[int, float]]]:
    """The k likeliest (token, log p) of each row. For small k this beats a sort."""
    xp, left = log_p.xp, log_p.data.copy()
    rows, tokens, values = xp.arange(len(left)), [], []
    for _ in range(min(k, left.shape[1])):
        tokens.append(left.argmax(axis=1))
        values.append(left[rows, tokens[-1]])
        left[rows, tokens[-1]] = -np.inf
    table = zip(xp.stack(tokens, 1).tolist(), xp.stack(values, 1).tolist(), strict=True)
    return [
        [pair for pair in zip(*row, strict=True) if pair[1] != -np.inf] for row in table
    ]


def force(
    model: Translator, source: list[int], target: list[int]
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Score a given translation: log p of each token and of EOS, and the attention."""
    ids = pad([target])
    with model.evaluating():
        features, maps = model(pad([source]), ids)
        log_p = ta.log_softmax(model.output(features[0]))  # (T, V)
    picked = log_p[np.arange(len(log_p)), ids[0]]
    return picked.numpy(), {name: weights.numpy()[0] for name, weights in maps.items()}
