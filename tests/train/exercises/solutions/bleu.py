import math
from collections import Counter


def grams(words, n):
    return Counter(tuple(words[i : i + n]) for i in range(len(words) - n + 1))


def bleu(outputs, references):
    score = 100
    for n in range(1, 5):
        matches = total = 0
        for i, output in enumerate(outputs):
            matches += (grams(output, n) & grams(references[i], n)).total()
            total += grams(output, n).total()
        if matches == 0:
            return 0
        score *= (matches / total) ** 0.25
    ratio = sum(map(len, references)) / sum(map(len, outputs))
    return score * min(1, math.exp(1 - ratio))


CLIPPED = "(grams(output, n) & grams(references[i], n)).total()"
UNCLIPPED = (
    "sum(k for g, k in grams(output, n).items() if g in grams(references[i], n))"
)
WRONG = [
    ("more often than the reference", CLIPPED, UNCLIPPED),
    ("penalty for short outputs", " * min(1, math.exp(1 - ratio))", ""),
    ("from 0 to 100", "score = 100", "score = 1"),
]
