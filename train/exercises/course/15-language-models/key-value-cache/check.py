import numpy as np

import tinyattn as ta
from tinyattn import Tensor, nn
from tinyattn.train.exercises import (
    expect,
    marks,
)

FORBIDDEN = [ta]


def all_at_once(words, Wq, Wk, Wv, lag=0):
    """Every word's output, as in training. With a lag, a word does not see itself."""
    q, k, v = (Tensor(words @ W.T) for W in (Wq, Wk, Wv))
    mask = np.tri(words.shape[1], k=-lag, dtype=bool)[None]
    return nn.scaled_dot_product_attention(q, k, v, mask)[0].numpy()


def compare(work, words, Wq, Wk, Wv):
    cache, want = None, all_at_once(words, Wq, Wk, Wv)
    mistakes = {
        "The scores are not divided by √d.": all_at_once(
            words, Wq * len(Wq) ** 0.5, Wk, Wv
        ),
        "The scores are divided by √D. It must be the keys' width, d.": all_at_once(
            words, Wq * (len(Wq) / Wq.shape[1]) ** 0.5, Wk, Wv
        ),
        "The word attends only to itself, and not to the cache.": words @ Wv.T,
        "The word does not attend to itself.": all_at_once(words, Wq, Wk, Wv, lag=1),
    }
    for t in range(words.shape[1]):
        output, cache = work.attend_next(words[:, t], cache, Wq, Wk, Wv)
        wrong = {hint: outputs[:, t] for hint, outputs in mistakes.items()}
        expect(output, want[:, t], f"the output of word {t}", wrong)
        so_far = words[:, : t + 1]
        expect(cache, (so_far @ Wk.T, so_far @ Wv.T), "the cache (K, V)")


@marks(2)
def first_word(work, random, B=2, D=3, d=2):
    """The first word attends to itself, and begins the cache."""
    compare(work, random.array(B, 1, D), *random.array(3, d, D))


@marks(4)
def sentence(work, random, T=3, D=3, d=2):
    """Word by word, it gives what a causal mask gives for the whole sentence."""
    compare(work, random.array(1, T + 1, D), *random.array(3, d, D) / 2)


@marks(2)
def batch(work, random, B=3, T=2, d=3):
    """Each sentence of a batch has its own cache."""
    compare(work, random.array(B + 1, T + 1, 2), *random.array(3, d, 2) / 2)


@marks(2)
def large_scores(work, random, B=2, T=2):
    """Large scores do not overflow."""
    compare(work, 50 * random.array(B + 1, T + 1, 2), *random.array(3, 2, 2))
