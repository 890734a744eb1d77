from operator import itemgetter

import numpy as np

import tinyattn as ta
from tinyattn.models import Cho, search
from tinyattn.models.symbols import BOS, EOS, PAD
from tinyattn.nest import map_nest
from tinyattn.train.exercises import expect, marks, small_translator, train_briefly

FORBIDDEN = [ta]


def draw(random, K, V):
    return -abs(random.array(K)), -abs(random.array(K, V))


def verify(work, totals, log_p, ended, width):
    """Each candidate kept is a real one, and none that was left out is likelier."""
    prefixes, tokens, new = map(np.asarray, work.beam_step(totals, log_p, ended, width))
    assert prefixes.dtype.kind in "iu" and tokens.dtype.kind in "iu", (
        "Prefixes and tokens are indices, so they must be whole numbers."
    )
    kept = list(zip(prefixes.tolist(), tokens.tolist(), strict=True))
    assert set(kept) <= set(np.ndindex(log_p.shape)), (
        "There is no such prefix or token. If the candidates were laid in one row, how "
        "long was each prefix's stretch of it?"
    )
    assert np.isfinite(new).all(), "A candidate that cannot exist fills up the beam."
    assert all(v == PAD for k, v in kept if ended[k]), "A prefix that has ended grows."
    assert len(set(kept)) == len(kept), "A candidate is kept twice."

    def total(k, v):
        return totals[k] if ended[k] else totals[k] + log_p[k, v]

    mistakes = {
        "Only the last token's probability counts; the prefix's is forgotten.": (
            log_p[prefixes, tokens]
        ),
        "Logarithms are multiplied. It is the probabilities that multiply.": (
            totals[prefixes] * log_p[prefixes, tokens]
        ),
        "A prefix that has ended pays for its PAD.": (
            totals[prefixes] + log_p[prefixes, tokens]
        ),
    }
    hint = "These totals do not belong to these prefixes and tokens."
    expect(new, [total(k, v) for k, v in kept], "the new totals", mistakes, hint)

    possible = {(k, v) for k, v in np.ndindex(log_p.shape) if v == PAD or not ended[k]}
    missed = [k for k, v in possible - set(kept) if total(k, v) > min(new) + 1e-6]
    assert not any(ended[k] for k in missed), (
        "A prefix that has ended is dropped, though a less likely candidate is kept."
    )
    assert not missed or len(set(prefixes)) < len(kept) or len(kept) == 1, (
        "A likelier candidate is left out. Remember that any token may come next, and "
        "that one prefix may have several children."
    )
    assert not missed, "A likelier candidate is left out."
    assert len(kept) == min(width, len(possible)), "The beam has the wrong width."
    assert (np.diff(new) < 1e-6).all(), "The likeliest must come first."


@marks(2)
def first_step(work, random, V=5, width=3):
    """From one prefix, it keeps the likeliest tokens, the likeliest first."""
    verify(work, *draw(random, 1, V + width), np.zeros(1, bool), width)


@marks(3)
def all_compete(work, random, K=3, V=4):
    """The candidates of all the prefixes compete together."""
    totals, log_p = draw(random, K, V + 1)
    totals[1:] -= random.integers(3)  # often, the first prefix is far ahead
    verify(work, random.permutation(totals), log_p, np.zeros(K, bool), K)


@marks(2)
def ended(work, random, K=3, V=4):
    """A prefix that has ended competes once, as it is."""
    ended = random.permutation(np.arange(K + 1) == 0)
    totals, log_p = draw(random, K + 1, V + 1)
    verify(work, totals - 2 * ~ended, log_p, ended, K + 1)
    ended = random.random(K + 1) < 0.6
    log_p[ended] = random.choice([9.9, -np.inf])  # such a row means nothing
    verify(work, totals, log_p, ended, int(random.integers(1, K + 2)))


@marks(1)
def too_few(work, random, K=2, V=3):
    """If there are fewer candidates than the width, it keeps them all."""
    verify(work, *draw(random, K + 1, V), np.arange(K + 1) == K, (K + 1) * V + 1)


@marks(2, last=True)
def translates(work, random):
    """Cho's translator, once trained, translates with it."""

    def translate(model, source):
        state, totals, beam = search.start(model, [source]), np.zeros(1), [[BOS]]
        for _ in range(6):
            log_p, state = search.step(model, state, [ids[-1] for ids in beam])
            ended = np.array([EOS in ids for ids in beam])
            ks, vs, totals = work.beam_step(totals, log_p.numpy(), ended, 3)
            beam = [[*beam[k], v] for k, v in zip(ks, vs, strict=True)]
            state = map_nest(itemgetter(np.array(ks)), state)
            totals = np.asarray(totals)
        return [v for v in beam[0] if v > EOS]

    model = small_translator(Cho, hidden=64)
    return train_briefly(model, search=lambda m, xs: [translate(m, x) for x in xs])
