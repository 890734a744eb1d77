# exercise: bleu
import math
from fractions import Fraction


def bleu(outputs, references):
    product = 1
    for n in (1, 2, 3, 4):
        hits = total = 0
        for output, reference in zip(outputs, references, strict=True):
            left = [reference[i : i + n] for i in range(len(reference) - n + 1)]
            for i in range(len(output) - n + 1):
                total += 1
                if output[i : i + n] in left:
                    left.remove(output[i : i + n])
                    hits += 1
        if not hits:
            return 0
        product *= Fraction(hits, total)
    c, r = sum(map(len, outputs)), sum(map(len, references))
    return 100 * min(1, math.e ** (1 - r / c)) * product**0.25
