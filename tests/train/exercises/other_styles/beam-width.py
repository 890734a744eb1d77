# exercise: beam-width
import numpy as np

from tinyattn.models import beam_search


def measure(model, sources, width):
    best = [beam_search(model, [s], width, length_penalty=0)[0][0] for s in sources]
    return np.mean([[b.score, len(b.ids)] for b in best], axis=0)


ANSWER = "B"
EXPLANATION = """Every token adds a negative log probability, so short translations tend
to be likelier. A wider beam searches more thoroughly, and so it finds these short
ones, which greedy search misses."""
