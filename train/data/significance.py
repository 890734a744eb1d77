"""Could the gap between two systems' scores be luck?"""

import functools
import math
import statistics

import numpy as np

from .scores import bleu_metric, main_measure

SHUFFLES = 10_000


def sentences_p_value(
    a: list[str], b: list[str], references: list[str], tokenized: bool
) -> float:
    """Approximate randomisation (Riezler and Maxwell 2005).

    If two systems are equally good, swapping their outputs for some sentences should
    not matter. p is the share of random swaps that leave a gap at least as large.
    sacrebleu counts only larger gaps, so it finds any single difference significant.
    """
    metric = bleu_metric(a, references, tokenized)
    by_bleu = main_measure(references) == "bleu"

    def counts(output: str, reference: str) -> list[int]:
        found = metric.corpus_score([output], [[reference]])
        same = output == reference
        return [*found.counts, *found.totals, found.sys_len, found.ref_len, same]

    @functools.cache
    def score(*n: int) -> float:
        if not by_bleu:
            return float(n[-1])
        return metric.compute_bleu([*n[:4]], [*n[4:8]], n[8], n[9], "exp").score

    first, second = (np.array([*map(counts, x, references)]) for x in (a, b))
    totals, change = (first.sum(axis=0), second.sum(axis=0)), second - first

    def gap(swapped: np.ndarray) -> float:
        moved = swapped @ change
        one, other = totals[0] + moved, totals[1] - moved
        return abs(score(*one.tolist()) - score(*other.tolist()))

    random, real = np.random.default_rng(0), gap(np.zeros(len(a), int))
    gaps = (gap(random.integers(2, size=len(a))) for _ in range(SHUFFLES))
    return (1 + sum(found >= real for found in gaps)) / (1 + SHUFFLES)


def seeds_p_value(a: list[float], b: list[float]) -> float | None:
    """How often the luck of the seeds alone gives such a gap (Welch's t-test, 1947)."""
    if min(len(a), len(b)) < 2:
        return None
    gap = abs(statistics.fmean(a) - statistics.fmean(b))
    va, vb = statistics.variance(a) / len(a), statistics.variance(b) / len(b)
    if va + vb == 0:
        return float(gap == 0)
    freedom = (va + vb) ** 2 / (va**2 / (len(a) - 1) + vb**2 / (len(b) - 1))
    # With t = √freedom tan θ, Student's density is cos θ to the power freedom - 1.
    angles = (np.arange(100_000) + 0.5) / 100_000 * math.pi / 2
    density = np.cos(angles) ** (freedom - 1)
    beyond = angles > math.atan(gap / math.sqrt((va + vb) * freedom))
    return float(density[beyond].sum() / density.sum())
