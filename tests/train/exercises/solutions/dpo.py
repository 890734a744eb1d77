import numpy as np

import tinyattn as ta


def answer_log_p(logits, targets, mask):
    wanted = np.arange(logits.shape[2]) == targets[:, :, None]
    return ((ta.log_softmax(logits) * wanted).sum(axis=2) * mask).sum(axis=1)


def dpo_loss(chosen, rejected, reference_chosen, reference_rejected, beta):
    good = chosen - reference_chosen.detach()
    bad = rejected - reference_rejected.detach()
    return -ta.log_softmax(beta * ta.stack([good, bad]), axis=0)[0].mean()


WRONG = [
    ("mask is not used", " * mask", ""),
    ("not log-probabilities", "ta.log_softmax(logits)", "logits"),
    ("prefers the rejected", "[good, bad]", "[bad, good]"),
    ("β is not used", "beta * ", ""),
    ("not frozen", "reference_rejected.detach()", "reference_rejected"),
    (
        "overflows",
        "ta.log_softmax(beta * ta.stack([good, bad]), axis=0)[0]",
        "ta.log(ta.sigmoid(beta * (good - bad)))",
    ),
]
