# exercise: late-mask
import numpy as np

import tinyattn as ta


def attend(scores, memory, mask):
    contexts, weights = [], []
    for b, real in enumerate(mask):
        e = scores[b][real]
        powers = ta.exp(e - e.numpy().max())
        w = powers / powers.sum()
        contexts.append(w @ memory[b][real])
        weights.append(w @ ta.Tensor(np.eye(len(real))[real], dtype=w.dtype))
    return [ta.stack(contexts), ta.stack(weights)]
