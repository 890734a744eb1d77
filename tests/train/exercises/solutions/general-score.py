def general_score(queries, memory, W):
    return queries @ W @ memory.swapaxes(1, 2)


WRONG = [
    ("W is transposed", "@ W @", "@ W.T @"),
    ("divided by √D", "(1, 2)", "(1, 2) / len(W) ** 0.5"),
    ("row is for one query", "queries @ W @ memory", "memory @ W.T @ queries"),
]
BORROWED = """
from tinyattn.nn.scores import General
def general_score(queries, memory, W):
    score = General(1)
    vars(score.W).update(weight=W)
    return score(queries, score.keys(memory))
"""
