import tinyattn as ta


def attend(scores, memory, mask):
    scores = ta.where(mask, scores, -float("inf"))
    powers = ta.exp(scores - scores.max(axis=1, keepdims=True))
    weights = powers / powers.sum(axis=1, keepdims=True)
    return (weights[:, :, None] * memory).sum(axis=1), weights


MASKED = 'scores = ta.where(mask, scores, -float("inf"))\n    powers = '
WRONG = [
    ("an ordinary score", '-float("inf")', "0"),
    ("round to 0", MASKED, "powers = mask * "),
    ("upside down", "where(mask", "where(~mask"),
]
BORROWED = """
import tinyattn as ta
def attend(scores, memory, mask):
    weights = ta.softmax(scores, mask=mask)
    return (weights[:, :, None] * memory).sum(axis=1), weights
"""
