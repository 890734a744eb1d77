# exercise: dpo
import numpy as np

import tinyattn as ta


def answer_log_p(logits, targets, mask):
    rows = []
    for row, ids, counts in zip(logits, targets, mask, strict=True):
        places = np.flatnonzero(counts)
        rows.append(ta.log(ta.softmax(row)[places, ids[places]]).sum())
    return ta.stack(rows)


def dpo_loss(chosen, rejected, reference_chosen, reference_rejected, beta):
    before = reference_rejected.numpy() - reference_chosen.numpy()
    z = beta * (rejected - chosen - before)
    top = np.maximum(z.numpy(), 0)
    return (top + ta.log(np.exp(-top) + ta.exp(z - top))).sum() / len(z)
