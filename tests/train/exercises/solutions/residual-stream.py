import numpy as np

import tinyattn as ta

NAME = "decoder.blocks.{}.residual_stream"


def logit_lens(model, ids):
    names = [NAME.format(n) for n in range(len(model.decoder.blocks))]
    with ta.watch(model, *names) as seen:
        model.decode(None, ids)
    x = ta.stack([call.output for [call] in seen.values()])
    normed = model.decoder.norm(x)
    return model.output(normed)


def patched(model, true, other, n, position):
    with ta.watch(model, NAME.format(n)) as seen:
        model.decode(None, true)
    [call] = seen[NAME.format(n)]
    chosen = np.arange(true.shape[1])[:, None] == position
    with ta.replace(model, NAME.format(n), lambda x: ta.where(chosen, call.output, x)):
        return model.output(model.decode(None, other)[0])


WRONG = [
    ("the last norm", "model.decoder.norm(x)", "x"),
    ("Every position", "ta.where(chosen, call.output, x)", "call.output"),
    ("changed places", "call.output, x)", "x, call.output)"),
    ("Nothing is patched", "decode(None, true)", "decode(None, other)"),
]
