"""Build: the loss that learns from preferences.

A preference is a question with a chosen and a rejected answer. Direct preference
optimisation (Rafailov et al. 2023) gives each answer y a reward r, which says how much
likelier the model finds it than a frozen reference model does:

    r(y) = β (log p(y) - log p_ref(y))        loss = -log σ(r(chosen) - r(rejected))

σ is the sigmoid. `answer_log_p` gives log p(y) for each row of a batch. It adds up the
log-probabilities of the targets, at the positions where the mask is True.

    logits (B, T, V)     targets and mask (B, T)     log p (B,)

`dpo_loss` takes four such results, and gives the mean loss of the B preferences. No
gradient may reach the reference, even if it requires one: see `detach`. A long answer
can have a log p of -1000, so the difference of two rewards may be very large, with
either sign. Then nothing may overflow. Use tensor ops.
"""

import numpy as np

import tinyattn as ta


def answer_log_p(logits: ta.Tensor, targets: np.ndarray, mask: np.ndarray) -> ta.Tensor:
    raise NotImplementedError


def dpo_loss(
    chosen: ta.Tensor,
    rejected: ta.Tensor,
    reference_chosen: ta.Tensor,
    reference_rejected: ta.Tensor,
    beta: float,
) -> ta.Tensor:
    raise NotImplementedError
