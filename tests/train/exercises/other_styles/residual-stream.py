# exercise: residual-stream
import copy

import numpy as np

import tinyattn as ta


def logit_lens(model, ids):
    rows = []
    for count in range(len(model.decoder.blocks)):
        short = copy.deepcopy(model)
        del short.decoder.blocks[count + 1 :]
        rows.append(short.output(short.decode(None, ids)[0]).numpy())
    return np.array(rows)


def patched(model, true, other, n, position):
    def copy_down(x):
        both = x.numpy().copy()
        both[len(true) :, position] = both[: len(true), position]
        return both

    with ta.replace(model, f"decoder.blocks.{n}.residual_stream", copy_down):
        features, _, _ = model.decode(None, np.vstack([true, other]))
    return model.output(features[len(true) :])
