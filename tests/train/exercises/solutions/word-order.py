import numpy as np

ANSWER = "c"
EXPLANATION = """
Attention takes a weighted sum over the source words, and a sum does not depend on
the order of its terms. Without positions the model sees only a bag of words, so it
cannot tell which animal follows which.
"""


def reversed_words(ids):
    turned = np.array(ids)
    for row in turned:
        row[row > 3] = row[row > 3][::-1]
    return turned


WRONG = [
    ("reversed with the words", "row > 3", "row > 0"),
    ("with its padding", "row > 3", "row >= 0"),
]
