import numpy as np


def training_batch(examples, end):
    T = max(len(prompt + answer) for prompt, answer in examples)
    ids = np.full((len(examples), T + 1), end)
    counts = np.zeros(ids.shape, bool)
    for row, (prompt, answer) in enumerate(examples):
        ids[row, : len(prompt + answer)] = prompt + answer
        counts[row, len(prompt) : len(prompt + answer) + 1] = True
    return ids[:, :-1], ids[:, 1:], counts[:, 1:]


WRONG = [
    ("padding counts", "len(prompt + answer) + 1] = True", "] = True"),
    ("prompt counts", "row, len(prompt) :", "row, :"),
    ("not in the targets", "counts[:, 1:]", "counts[:, :-1]"),
]
