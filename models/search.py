"""From a model of the next token to whole sentences. It works for any `Translator`."""

from typing import NamedTuple

import numpy as np

import tinyattn as ta
from tinyattn import Tensor
from tinyattn.nest import Nest, map_nest

from .symbols import BOS, EOS, PAD
from .translator import Translator, pad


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
    # These two are never said. Search keeps no graph, so the array is ours to change.
    log_p.data[:, PAD] = log_p.data[:, BOS] = -np.inf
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


class Prefix(NamedTuple):
    """A translation that is still growing. Each has a row of the model's state."""

    sentence: int
    ids: list[int]  # from BOS on
    log_p: float


class Candidate(NamedTuple):
    """The prefix of that row, with one more token."""

    row: int
    token: int
    log_p: float  # of the two together


class Hypothesis(NamedTuple):
    """A finished translation."""

    ids: list[int]  # without BOS and EOS
    score: float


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
    live = [Prefix(i, [BOS], 0.0) for i in range(len(sources))]
    with model.evaluating():
        state = start(model, sources)
        while live:
            log_p, state = step(model, state, [prefix.ids[-1] for prefix in live])
            grown, rows = [], []
            for i, ranked in candidates(live, log_p, sources, beam).items():
                for row, token, total in ranked[: beam - len(finished[i])]:
                    ids = live[row].ids
                    if token == EOS:
                        score = total / len(ids) ** length_penalty
                        finished[i].append(Hypothesis(ids[1:], score))
                    else:
                        grown.append(Prefix(i, [*ids, token], total))
                        rows.append(row)
            live, state = grown, take_rows(state, rows)
    return [sorted(found, key=lambda h: -h.score) for found in finished]


def candidates(
    live: list[Prefix], log_p: Tensor, sources: list[list[int]], beam: int
) -> dict[int, list[Candidate]]:
    """For each sentence, the ways in which its prefixes can go on, the best first."""
    ending = log_p[:, EOS].numpy().tolist()
    likeliest = top(log_p, beam)
    found: dict[int, list[Candidate]] = {}
    for row, prefix in enumerate(live):
        must_end = len(prefix.ids) > length_limit(sources[prefix.sentence])
        choices = [(EOS, ending[row])] if must_end else likeliest[row]
        ways = found.setdefault(prefix.sentence, [])
        ways += [Candidate(row, token, prefix.log_p + more) for token, more in choices]
    return {i: sorted(ways, key=lambda way: -way.log_p) for i, ways in found.items()}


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
