"""Seeded random uses of the layers and losses that PyTorch has under the same names.

A case draws `(options, inputs)`. Arrays of floats among the inputs are differentiated.
"""

import numpy as np

from tinyattn import Tensor, nn


def pick(r, *choices):
    return choices[r.integers(len(choices))]


def some(r, **choices):
    """Each option is left at its default now and then."""
    return {key: pick(r, *xs) for key, xs in choices.items() if r.random() < 0.7}


def shape(r, least=0):
    return tuple(r.integers(2, 4, r.integers(least, 4)).tolist())


def normal(r, size):
    return np.asarray(r.standard_normal(size))


def fractions(r, size):
    return np.asarray(r.uniform(0.05, 0.95, size))


def activation(least=0, **choices):
    return lambda r: (some(r, **choices), [normal(r, shape(r, least))])


def rms_norm(r):
    size = shape(r, 1)
    last = pick(r, size[-1], size[-2:])
    options = some(r, eps=[0.1, None], elementwise_affine=[True, False])
    return {"normalized_shape": last} | options, [normal(r, size)]


def batch_norm(r):
    options = some(r, eps=[0.1], momentum=[0.5, None], affine=[True, False])
    options |= some(r, track_running_stats=[True, True, False])
    return {"num_features": 3} | options, [normal(r, pick(r, (4, 3), (2, 3, 3)))]


def embedding(r):
    options = {"num_embeddings": 4, "embedding_dim": 2}
    return options | some(r, padding_idx=[0, 2, -1]), [r.integers(4, size=(2, 5))]


def regression(first, second, *weights, **choices):
    def case(r):
        size = shape(r, 1)
        options = {"reduction": ["mean", "sum", "none"]} | choices
        options |= {name: [fractions(r, size[-1:])] for name in weights}
        return some(r, **options), [first(r, size), second(r, size)]

    return case


def classification(soft, **choices):
    def case(r):
        size = shape(r, 1)
        axis = min(len(size) - 1, 1)
        options = some(r, reduction=["mean", "sum", "none"], **choices)
        options |= some(r, weight=[fractions(r, size[axis])])
        if soft and r.random() < 0.3:
            return options, [normal(r, size), fractions(r, size)]
        ids = np.asarray(r.integers(size[axis], size=size[:axis] + size[axis + 1 :]))
        ids.flat[0] = 0  # so that not every target is ignored
        return options | some(r, ignore_index=[1]), [normal(r, size), ids]

    return case


CASES = {
    "Identity": activation(unused=[1]),
    "Flatten": activation(2, start_dim=[0, -2], end_dim=[1, -1]),
    "ReLU": activation(inplace=[False]),
    "LeakyReLU": activation(negative_slope=[0.3, 2]),
    "Tanh": activation(),
    "Sigmoid": activation(),
    "GELU": activation(approximate=["none", "tanh"]),
    "SiLU": activation(),
    "Softmax": activation(1, dim=[0, -1]),
    "RMSNorm": rms_norm,
    "BatchNorm1d": batch_norm,
    "Embedding": embedding,
    "MSELoss": regression(normal, normal),
    "L1Loss": regression(normal, normal),
    "BCELoss": regression(fractions, fractions, "weight"),
    "BCEWithLogitsLoss": regression(normal, fractions, "weight", "pos_weight"),
    "KLDivLoss": regression(
        normal,
        fractions,
        reduction=["sum", "none", "batchmean"],
        log_target=[True, False],
    ),
    "NLLLoss": classification(soft=False),
    "CrossEntropyLoss": classification(soft=True, label_smoothing=[0.2, 1]),
}


def drawn(name, seed, dtype=np.float64, device="cpu"):
    """Our layer with random parameters, its inputs, and the options that made it."""
    r = np.random.default_rng(seed)
    options, arrays = CASES[name](r)
    layer = getattr(nn, name)(**options)
    for p in layer.parameters():
        p.data = normal(r, p.shape)
    for x in layer._saved().values():
        x.data = x.data.astype(dtype) if x.dtype.kind == "f" else x.data

    def tensor(array):
        return Tensor(Tensor(array, dtype=dtype).to(device), requires_grad=True)

    inputs = [tensor(a) if a.dtype.kind == "f" else a for a in arrays]
    return layer.to(device), inputs, options
