"""What does attention do with no learning at all, on co-occurrence vectors?

Here Q = K = V.
A word's vector counts the common words found near it in Shakespeare's sonnets. Each
word attends mostly to itself, and a little to words with similar neighbour counts.

    tinyattn experiment sonnets --phrase "my heart and thine eyes"
    tinyattn experiment sonnets --text novel.txt --phrase "it was the best of times"
"""

import re
import unicodedata
from argparse import ArgumentParser
from collections import Counter
from itertools import islice
from typing import Any

import numpy as np

from tinyattn import Tensor, nn
from tinyattn.train import InputError
from tinyattn.train.command import add_shared
from tinyattn.train.data import named, normalize, toy
from tinyattn.train.data.formats.files import find_files
from tinyattn.train.data.formats.readers import one_language
from tinyattn.train.experiments.kit import Args, Report, charts, main

PHRASE = "thy love is as fair"
COMMON, WINDOW, TEMPERATURE = 200, 3, 0.1
LONGEST_PHRASE, NEAREST = 50, 4


def flags(parser: ArgumentParser) -> None:
    add = add_shared(parser, "--encoding")
    about = f'the words that attend (default: "{PHRASE}", or how --text begins)'
    add("--phrase", metavar="TEXT", help=about)
    about = "a text to count in (default: the sonnets, downloaded on first use)"
    add("--text", metavar="FILE", help=about)


def tokenize(text: str) -> list[str]:
    """Lower case. Apostrophes are deleted, and other punctuation separates words."""
    text = re.sub("['‘’]", "", normalize(text).lower())
    marks = {ord(c): " " for c in set(text) if unicodedata.category(c)[0] in "PS"}
    return text.translate(marks).split()


def count_neighbours(tokens: list[str], words: list[str], d: int) -> np.ndarray:
    """How often each of the first d words is within WINDOW tokens of each word."""
    numbers = {word: i for i, word in enumerate(words)}
    ids = np.array([numbers.get(token, -1) for token in tokens])
    counts = np.zeros((len(words) + 1, len(words) + 1))  # the last is for other words
    for gap in range(1, WINDOW + 1):
        np.add.at(counts, (ids[gap:], ids[:-gap]), 1)
    return (counts + counts.T)[:-1, :d]


def unit(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))


def self_attention(x: np.ndarray, divisor: float) -> tuple[np.ndarray, np.ndarray]:
    """The blended vectors and the weights, softmax(X Xᵀ / divisor)."""
    q = k = v = Tensor(x)
    blended, weights = nn.attend(q @ k.mT / divisor, v)
    return blended.numpy(), weights.numpy()


def read(args: Args) -> tuple[str, list[str], list[str]]:
    """The text's name, its tokens, and the phrase's."""
    phrase = args.phrase
    if args.text is None and args.quick:
        name = "The toy corpus (synthetic)"
        text = " ".join(x.english for x in islice(toy.generate(seed=0), 300))
    else:
        name = args.text or "Shakespeare's sonnets"
        files = (
            find_files(args.text, args.encoding)
            if args.text
            else named.text_files("sonnets")
        )
        rows = [row for file in files for row in one_language(file).normalize().rows]
        text = " ".join(line for _, (line,) in rows)
        phrase = PHRASE if phrase is None and not args.text else phrase
    tokens = tokenize(text)
    if len(tokens) < 2:
        raise InputError(f"{name} has too few words to count. Give a longer --text.")
    words = tokens[:5] if phrase is None else tokenize(phrase)
    if not 0 < len(words) <= LONGEST_PHRASE:
        fix = f"give from 1 to {LONGEST_PHRASE}"
        raise InputError(f"The phrase has {len(words):,} words; {fix}.")
    return name, tokens, words


def measure(args: Args, report: Report) -> None:
    name, tokens, asked = read(args)
    common = [word for word, _ in Counter(tokens).most_common(COMMON)]  # ties: first
    words, d = list(dict.fromkeys(common + asked)), len(common)
    vectors = unit(count_neighbours(tokens, words, d))
    phrase = [word for word in asked if vectors[words.index(word)].any()]
    if not phrase:
        cause = "No word of the phrase is in the text, near a common word."
        raise InputError(f'{cause} Try --phrase "{" ".join(common[:5])}".')
    x = vectors[[words.index(word) for word in phrase]]
    blended, weights = self_attention(x, TEMPERATURE)
    _, flat = self_attention(x, np.sqrt(d))

    def nearest(vector: np.ndarray, itself: str) -> str:
        cosines = vectors[:d] @ unit(vector)
        best = [i for i in np.argsort(-cosines, kind="stable") if common[i] != itself]
        return ", ".join(f"{common[i]} {cosines[i]:.2f}" for i in best[:NEAREST])

    side = min(max(0.55 * len(phrase), 2.8), 8)  # inches
    panels = report.panels(2, (2 * side + 2.6, side + 1.1))
    show(report, panels[0], f"softmax(cosine / {TEMPERATURE})", phrase, weights)
    columns = {"Word": phrase, "Its own vector": map(nearest, x, phrase)}
    columns["Its blended vector"] = map(nearest, blended, phrase)
    report.table("The nearest other common words, by cosine", columns)
    image = show(report, panels[1], f"softmax(cosine / √{d})", phrase, flat)
    report.figure.colorbar(image, ax=panels, label="attention weight", shrink=0.8)

    gap = np.ptp(x @ x.T)
    report.note(
        f"{name}: {len(tokens):,} tokens. A word's vector counts the {d} commonest "
        f"words within ±{WINDOW} tokens of it, and is scaled to length 1.",
        "√d is the divisor for vectors whose components have variance 1, and whose "
        "length is therefore about √d. These have length 1, and their cosines differ "
        f"by at most {gap:.3f}. Divided by √{d} = {np.sqrt(d):.1f}, that lets no "
        f"weight be more than {np.exp(gap / np.sqrt(d)):.3f} times another in its "
        f"row; divided by {TEMPERATURE}, {np.exp(gap / TEMPERATURE):,.0f} times.",
    )
    if rare := [word for word in words[d:] if word in phrase]:
        report.note(f"Rarer than those, but counted alike: {', '.join(rare)}.")
    if absent := [word for word in words if word in asked and word not in phrase]:
        report.note(f"Left out, for the text gives no vector: {', '.join(absent)}.")


def show(report: Report, axes: Any, title: str, phrase: list[str], weights: Any) -> Any:
    """The weights, as a table and as a map."""
    rows = zip(phrase, *weights.T, strict=True)
    report.rows(f"{title}: each row attends to the columns", ["", *phrase], rows, ".3f")
    short = len(phrase) <= 14
    turn = 0 if short and max(map(len, phrase)) <= 6 else 90
    image = charts.heat(axes, weights, phrase, phrase, turn, aspect="equal")
    axes.set(title=title, xlabel="key", ylabel="query")
    for (i, j), weight in np.ndenumerate(weights) if short else ():
        colour = "white" if weight > 0.6 else "black"
        axes.text(j, i, f"{weight:.3f}", ha="center", va="center", c=colour, size=9)
    return image


if __name__ == "__main__":
    main()
