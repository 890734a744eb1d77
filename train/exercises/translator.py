"""A real translator in miniature, to put a learner's piece into and train."""

from collections.abc import Callable, Iterable, Iterator
from itertools import product
from typing import Any

import numpy as np

from tinyattn import Tensor, optim
from tinyattn.mode import mode
from tinyattn.models import Transformer, Translator, greedy
from tinyattn.models.symbols import EOS, PAD

from ..data.batches import Example, arrays, target_tokens
from .properties import Failure

# A synthetic language, small enough to learn in a second or two.
ARTICLES = {"the": "le", "a": "un", "my": "mon"}
COLOURS = {"red": "rouge", "black": "noir", "white": "blanc"}
NOUNS = {"cat": "chat", "dog": "chien", "fox": "renard", "wolf": "loup"}
VERBS = {"sleeps": "dort", "eats": "mange", "runs": "court", "waits": "attend"}
FRENCH = ARTICLES | COLOURS | NOUNS | VERBS
WORDS = ["?"] * (EOS + 1) + [*FRENCH, *FRENCH.values()]
STEPS, BATCH, HELD_OUT, NEEDED = 60, 24, 20, 14


def small_translator(model: Callable[..., Any], **settings: Any) -> Any:
    """One of the neural models, such as `Bahdanau`, at the size for `train_briefly`."""
    sizes = (
        {"heads": 4, "ffn": 32, "layers": 1} if model is Transformer else {"hidden": 32}
    )
    return model(len(WORDS), **{"width": 32, "dropout": 0.0} | sizes | settings)


def train_briefly(
    model: Translator,
    backward: Callable[[Tensor], None] = Tensor.backward,
    search: Callable[[Translator, list[list[int]]], list[list[int]]] = greedy,
) -> str:
    """Fail unless the model learns to translate new sentences. Returns how it went."""
    random = np.random.default_rng(0)
    pairs = list(sentences())
    random.shuffle(pairs)
    held_out, pairs = pairs[:HELD_OUT], pairs[HELD_OUT:]

    optimizer = optim.Adam(model.parameters())
    losses = []
    with mode.set(fused=True):
        for step in range(1, STEPS + 1):
            batch = [pairs[i] for i in random.integers(len(pairs), size=BATCH)]
            loss = model.loss(*arrays(batch)) / target_tokens(batch)
            losses.append(loss.item())
            if not np.isfinite(losses[-1]):
                raise Failure(
                    f"The loss is {losses[-1]} at step {step}.",
                    "Training is in float32, where eˣ overflows at x = 89.",
                )
            optimizer.zero_grad()
            backward(loss)
            optim.clip_grad_norm(model.parameters(), 1.0)
            optimizer.lr = 0.02 * optim.trapezoid(step, 10, (step - 1) / STEPS)
            optimizer.step()
        with model.evaluating():
            outputs = search(model, [source for source, _ in held_out])

    right = sum(list(y) == t for y, (_, t) in zip(outputs, held_out, strict=True))
    english, french = (
        " ".join(WORDS[i] for i in ids) for ids in (held_out[0][0], outputs[0])
    )
    summary = (
        f"In {STEPS} steps on synthetic French, the loss went from {losses[0]:.2f} to "
        f"{losses[-1]:.2f}.\nIt gets {right} of {HELD_OUT} new sentences right.\n"
        f"{english} -> {french}"
    )
    if right < NEEDED:
        raise Failure(summary, f"A right piece gets at least {NEEDED}.")
    return summary


def train_steps(
    model: Translator, batches: Iterable[tuple[Any, Any]], rate: float = 0.01
) -> list[float]:
    """One step of Adam for each (source, target). Returns each loss per token."""
    optimizer, losses = optim.Adam(model.parameters(), rate), []
    with mode.set(fused=True):
        for source, target in batches:
            loss = model.loss(source, target) / (target != PAD).sum()
            optimizer.zero_grad()
            loss.backward()
            optim.clip_grad_norm(model.parameters(), 1.0)
            optimizer.step()
            losses.append(loss.item())
    return losses


def sentences() -> Iterator[Example]:
    """Such as "the black cat eats", whose colour goes after the noun in French."""
    colours = [[colour] for colour in COLOURS] + [[]]
    for article, colour, noun, verb in product(ARTICLES, colours, NOUNS, VERBS):
        english = [article, *colour, noun, verb]
        french = [FRENCH[word] for word in [article, noun, *colour, verb]]
        yield [WORDS.index(w) for w in english], [WORDS.index(w) for w in french]
