import tinyattn as ta


def additive_score(query, memory, W, U, v):
    return ta.tanh((query @ W.T)[:, None] + memory @ U.T) @ v


WRONG = [
    ("There is no tanh", "ta.tanh", ""),
    ("met the words'", "[:, None]", ""),
    ("(out, in)", ".T", ""),
    (
        "squashed apart",
        "ta.tanh((query @ W.T)[:, None] +",
        "ta.tanh(query @ W.T)[:, None] @ v + ta.tanh(",
    ),
]
BORROWED = """
from tinyattn.nn.scores import additive
def additive_score(query, memory, W, U, v):
    return additive((query @ W.T)[:, None], memory @ U.T, v)[:, 0]
"""
