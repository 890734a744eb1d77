from itertools import islice

import numpy as np

from tinyattn.train.exercises import marks
from tinyattn.train.track.comparing import Comparing, Made, is_tensor

MISTAKES = {
    "The positions are not added.": (" + self.position(np.arange(T))", ""),
    "Each token sees the later ones, so it sees its own target.": (
        "causal_mask(T)",
        "True",
    ),
    "The last norm is left out.": ("self.norm(x)", "x"),
    "This reads the first ids of a long text, and not the last.": (
        "ids[-self.context :]",
        "ids[: self.context]",
    ),
    "These are the logits after the first id.": (".data[0, -1]", ".data[0, 0]"),
    "Each target is the id itself, but it must be the next one.": (
        "places + 1",
        "places",
    ),
    "The logits must be divided by the temperature.": (
        ") / temperature).data",
        ") * temperature).data",
    ),
    "This keeps the lowest logits: `argsort` puts the smallest first.": (
        "argsort(-logits)",
        "argsort(logits)",
    ),
    "Only the `top` highest logits may get any probability.": ("[:top]", ""),
    "The probabilities that are kept must sum to 1.": (
        "softmax(Tensor(logits[best]) / temperature).data",
        "softmax(Tensor(logits) / temperature).data[best]",
    ),
    "At a low temperature, exp overflows or gives 0. Your `softmax` avoids that.": (
        "softmax(Tensor(logits[best]) / temperature).data",
        "np.exp(logits[best] / temperature) / np.exp(logits[best] / temperature).sum()",
    ),
    "The caller's list must not change. Work on a copy.": ("list(prompt)", "prompt"),
    "`next_logits` must get the new ids too.": (
        "(next_logits(ids),",
        "(next_logits(prompt),",
    ),
}
agrees = Comparing("gpt", MISTAKES)
V = 7


def small(layers=1, context=3):
    return Made("gpt.GPT", V, 6, 2, layers, context)


@marks(2)
def model(work, random, B=2, T=3, layers=2):
    """GPT gives the right logits and gradients."""
    ids = random.integers(V, size=(B, T))
    agrees(work, "GPT.__call__", self=small(layers, context=4), ids=ids)


def array(y):
    assert not is_tensor(y), "The result must be an array. Take the tensor's `data`."
    return y


def after(package, self, ids):
    return {"the result": array(self.build(package)[0].next_logits(ids))}


@marks(1)
def next_logits(work, random, length=5):
    """next_logits reads the end of a text."""
    ids = random.permutation(V)[:length].tolist()
    agrees.trial(work, "GPT.next_logits", after, self=small(), ids=ids)


@marks(2)
def text_loss(work, random, B=2, context=3):
    """text_loss has the next id as each id's target."""
    text, starts = random.integers(V, size=context + 4), random.permutation(4)[:B]
    agrees(work, "text_loss", model=small(1, context), text=text, starts=starts)


def softened(package, logits, temperature, top):
    p = array(package.gpt.probabilities(logits, temperature, top))
    return {"the result": p, "logits, after the call,": logits}


@marks(2)
def probabilities(work, random, V=5, top=3):
    """probabilities is a softmax of the highest logits, at any temperature."""
    logits = (random.permutation(9)[: V + 1] - 4) / 2
    for temperature in (1, 0.5, 3, 0, 0.001):
        given = {"logits": logits, "temperature": temperature}
        agrees.trial(work, "probabilities", softened, **given, top=top)
        agrees.trial(work, "probabilities", softened, **given, top=50)


def favouring_the_sum(ids):
    """a function whose highest logit is at sum(ids) % 7"""
    return np.eye(V)[sum(ids) % V]


def first_ids(package, next_logits, prompt, temperature):
    ids = package.gpt.generate(next_logits, prompt, temperature)
    return {
        "the first four ids": [int(i) for i in islice(ids, 4)],
        "prompt, after the call,": prompt,
    }


@marks(2)
def greedy(work, random, length=3):
    """At a temperature of 0, generate continues the prompt with the likeliest ids."""
    prompt = random.integers(1, V, length).tolist()
    given = {"next_logits": favouring_the_sum, "prompt": prompt, "temperature": 0}
    agrees.trial(work, "generate", first_ids, **given)


@marks(1)
def sampling(work, random):
    """generate draws each id with its probability."""
    logits = np.log([3, 1, 9])
    for temperature, top, p in [(1, 2, [3, 0, 9]), (4, 3, np.exp(logits / 4))]:
        drawn = work.generate(lambda ids: logits.copy(), [0], temperature, top)
        shares = np.bincount(list(islice(drawn, 1000)), minlength=3) / 1000
        p = np.divide(p, sum(p))
        # Chance alone gives such a gap in fewer than one in a million tries.
        assert abs(shares - p).max() < 0.09 and not shares[p == 0].any(), (
            f"With the logits {logits.round(2)}, the shares of 1,000 ids were "
            f"{shares}. They should be near {p.round(2)}."
        )
