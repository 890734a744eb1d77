import heapq
from typing import Any

import numpy as np

from tinyattn.train.data.practice import BOS, EOS

from .layers import log_softmax
from .tensor import Tensor


def next_log_p(model: Any, source: np.ndarray, prefixes: list[list[int]]) -> np.ndarray:
    rows = [model(source[None], np.array([p]))[0].data[0, -1] for p in prefixes]
    return log_softmax(Tensor(rows)).data


def beam_search(
    model: Any, source: np.ndarray, width: int, limit: int = 40
) -> list[tuple[float, list[int]]]:
    alive, finished = {(BOS,): 0.0}, {}
    for _ in range(limit):
        table = next_log_p(model, source, [list(p) for p in alive])
        totals = {
            (*prefix, word): alive[prefix] + float(log_p)
            for prefix, row in zip(alive, table, strict=True)
            for word, log_p in enumerate(row)
        }
        alive = {}
        for ids in heapq.nlargest(width - len(finished), totals, key=totals.get):
            (finished if ids[-1] == EOS else alive)[ids] = totals[ids]
        if not alive:
            break
    everything = (finished | alive).items()
    return sorted(((t / len(p[1:]), list(p[1:])) for p, t in everything), reverse=True)
