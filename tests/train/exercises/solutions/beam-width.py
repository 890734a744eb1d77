from tinyattn.models import beam_search

ANSWER = "b"
EXPLANATION = """
Every word multiplies the probability by a number below 1, so an unsure model gives
its highest probability to short translations. A narrow beam misses them, and a wide
beam finds them. That is why the score is usually divided by the length.
"""


def measure(model, sources, width):
    best = [found[0] for found in beam_search(model, sources, width, 0)]
    log_p = sum(translation.score for translation in best)
    return log_p / len(best), sum(len(x.ids) for x in best) / len(best)


WRONG = [
    ("penalty is not 0", "width, 0)", "width)"),
    ("takes the last", "found[0]", "found[-1]"),
]
