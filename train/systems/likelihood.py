"""From a text to numbers: how likely a language model finds it."""

import math
from typing import Any

import numpy as np

import tinyattn as ta
from tinyattn.models import search
from tinyattn.models.classic.ngram import NGram

from ..console import say
from ..data import Corpus, Pair
from ..data.batches import target_tokens
from ..data.conversations import Turns, checked
from .language import Language
from .writing import words_of

PART = 512  # tokens that are read at a time, which limits the memory


def logits(system: Language, ids: list[int]) -> np.ndarray:
    """(T, V). Past the block size, a row comes from the window that ends there."""
    model, size = system.model, system.window or len(ids)
    system.fitting(ids, "The text", slides=True)
    windows = np.lib.stride_tricks.sliding_window_view(ids, min(size, len(ids)))

    def read(rows: np.ndarray) -> np.ndarray:
        state, parts = search.start(model, [[]] * len(rows)), []
        for i in range(0, rows.shape[1], PART):
            features, state, _ = model.decode(state, rows[:, i : i + PART])
            parts.append(features)
        features = ta.concatenate(parts, axis=1)
        wanted = features[0] if rows is first else features[:, -1]
        return np.asarray(model.output(wanted).numpy())

    first, step = windows[:1], PART // size + 1
    later = [windows[i : i + step] for i in range(1, len(windows), step)]
    return np.concatenate(system.map_batches([first, *later], read))


def log_probs(system: Language, ids: list[int]) -> np.ndarray:
    """Of each token but the first."""
    if len(ids) < 2:
        return np.zeros(0)
    log_p = ta.log_softmax(ta.Tensor(logits(system, ids[:-1]))).numpy()
    return np.asarray(log_p[np.arange(len(log_p)), ids[1:]])


def score(system: Language, prompt: str | Turns, text: str) -> float:
    """log p that a prompt goes on with this text. It need not end there."""
    if isinstance(prompt, str):
        given = system.opening(prompt)
        more = system.tokenizer.continuation(prompt, text)
    else:
        system.prompt(prompt, chat=True)  # refuses what is no question
        given, (*more, _) = system.answered(checked(prompt), text)
    system.name_unknown_words([words_of(prompt), text])
    return float(log_probs(system, given + more)[len(given) - 1 :].sum())


def measure(system: Language, pairs: list[Pair]) -> dict[str, float]:
    """Bits per byte compare any two models, whatever their tokenisers."""
    examples = system.examples(pairs)
    if system.window and not pairs[0][0]:  # all but the first token, and no ends
        kept, ends, firsts = pairs, 0, examples[:1]
    else:
        kept = [pair for pair in pairs if system.examples([pair])]
        ends, firsts = len(kept), [] if pairs[0][0] else examples
        system.tell_left_out(len(kept), len(pairs))
    if not examples:
        return {"sentences": 0}
    unread = "".join(system.tokenizer.decode(given) for given, _ in firsts)
    text = "".join(text for _, text in kept)
    size = len(text.encode()) + ends - len(unread.encode())
    # An unknown token does not tell which text it stands for, so add that text.
    unknown = "".join(x for _, t in kept for x in system.tokenizer.unknown_words(t))
    if (share := len(unknown.encode()) / size) > 0.05:
        say(
            f"Warning: the model has no tokens for {min(share, 1):.0%} of this text. "
            "That lowers its loss and perplexity, so go by the bits per byte."
        )
    loss, tokens = system.loss(examples), target_tokens(examples)
    bits = loss * tokens / math.log(2) + 8 * len(unknown.encode())
    figures = {"tokens": tokens, "loss": loss, "bits_per_byte": bits / size}
    return {"sentences": len(examples)} | figures | {"perplexity": math.exp(loss)}


def closing_figures(
    system: Language, corpus: Corpus, found: dict[str, Any]
) -> dict[str, Any]:
    """What a training adds to the test split's figures, if it `found` any."""
    figures, is_scored = {}, "loss" in found
    if is_scored and corpus.val == corpus.test:
        figures["val_loss"] = found["loss"]
    elif (is_scored or not system.published) and (val := system.examples(corpus.val)):
        figures["val_loss"] = system.loss(val)
    if is_scored and not (system.published or corpus.form):
        figures["trigram_perplexity"] = trigram_perplexity(system, corpus)
    return figures


def trigram_perplexity(system: Language, corpus: Corpus) -> float:
    """A baseline with a fixed window, on the very same tokens."""
    seen, unseen = (
        [list(map(str, target)) for _, target in system.examples(pairs)]
        for pairs in (corpus.train, corpus.test)
    )
    return NGram(3).fit(seen).perplexity(unseen)
