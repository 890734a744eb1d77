"""Find the bug: an assistant that never stops.

An example for instruction tuning is a prompt and an answer, each a list of ids. The
model reads the prompt, the answer and then the token `end`. At each position, its
target is the next of these ids. The mask is True at the targets that count in the loss.

    inputs, targets and mask (B, T), where T is the longest prompt plus its answer

Like many published models, this one has no token for padding, so short rows are filled
up with `end`. A prompt may hold `end` too, after each earlier turn of a conversation.
A prompt is never empty, but an answer may be.

With the code below, the loss falls and the model learns to answer. But after its answer
it goes on writing for ever. There is one bug. Fix it with NumPy alone.
"""

import numpy as np


def training_batch(
    examples: list[tuple[list[int], list[int]]], end: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns (inputs, targets, mask)."""
    T = max(len(prompt + answer) for prompt, answer in examples)
    ids = np.full((len(examples), T + 1), end)
    is_answer = np.zeros(ids.shape, bool)
    for row, (prompt, answer) in enumerate(examples):
        ids[row, : len(prompt + answer)] = prompt + answer
        is_answer[row, len(prompt) :] = True
    counts = is_answer & (ids != end)  # the padding must not count
    return ids[:, :-1], ids[:, 1:], counts[:, 1:]
