"""Attention with no learning at all: Q = K = V = co-occurrence vectors.

A word's vector counts the common words found near it in Shakespeare's sonnets. Each
word attends mostly to itself, and a little to words with similar neighbour counts.

    tinyattn experiment sonnets --phrase "my heart and thine eyes"
    tinyattn experiment sonnets --text novel.txt --phrase "it was the best of times"
"""

import argparse
import math
import re
import unicodedata
from collections import Counter
from itertools import islice

import numpy as np

from tinyattn import Tensor, nn
from tinyattn.train import InputError
from tinyattn.train.command import SHARED
from tinyattn.train.data import named, normalize, toy
from tinyattn.train.data.formats.files import find_files
from tinyattn.train.data.formats.readers import one_language
from tinyattn.train.experiments.kit.harness import Cell, Experiment, Result, Table
from tinyattn.train.pictures.plots import Figure, as_typed, new_figure

PHRASE = "thy love is as fair"
COMMON, WINDOW, TEMPERATURE = 200, 3, 0.1
LONGEST_PHRASE, NEAREST = 50, 4


def flags(parser: argparse.ArgumentParser) -> None:
    about = f'the words that attend (default: "{PHRASE}", or how --text begins)'
    parser.add_argument("--phrase", metavar="TEXT", help=about)
    about = "a text to count in (default: the sonnets, downloaded on first use)"
    parser.add_argument("--text", metavar="FILE", help=about)
    parser.add_argument("--encoding", **SHARED["--encoding"])


def tokenize(text: str) -> list[str]:
    """Lower case. Apostrophes are deleted, and other punctuation separates words."""
    text = re.sub("['‘’]", "", normalize(text).lower())
    marks = {ord(c): " " for c in set(text) if unicodedata.category(c)[0] in "PS"}
    return text.translate(marks).split()


def count_neighbours(
    tokens: list[str], words: list[str], dimensions: list[str]
) -> np.ndarray:
    """How often each dimension's word is within WINDOW tokens of each word."""
    rows, columns = ({w: i for i, w in enumerate(x)} for x in (words, dimensions))
    row = np.array([rows.get(token, -1) for token in tokens])
    column = np.array([columns.get(token, -1) for token in tokens])
    counts = np.zeros((len(words), len(dimensions)))
    for gap in range(1, WINDOW + 1):
        for i, j in [(row[gap:], column[:-gap]), (row[:-gap], column[gap:])]:
            both = (i >= 0) & (j >= 0)  # other words only keep their places
            np.add.at(counts, (i[both], j[both]), 1)
    return counts


def unit(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))


def self_attention(x: np.ndarray, divisor: float) -> tuple[np.ndarray, np.ndarray]:
    """The blended vectors and the weights, softmax(X Xᵀ / divisor)."""
    q = k = v = Tensor(x)
    blended, weights = nn.attend(q @ k.mT / divisor, v)
    return blended.numpy(), weights.numpy()


def read(args: argparse.Namespace) -> tuple[str, list[str], list[str]]:
    """The text's name, its tokens, and the phrase's."""
    phrase = args.phrase
    if args.text is None and args.quick:
        name = "The toy corpus (synthetic)"
        text = " ".join(x.english for x in islice(toy.generate(seed=0), 300))
    else:
        name = args.text or "Shakespeare's sonnets"
        files = find_files(args.text, args.encoding) if args.text else named.sonnets()
        text = " ".join(
            s for f in files for _, (s,) in one_language(f).normalize().rows
        )
        phrase = PHRASE if phrase is None and not args.text else phrase
    tokens = tokenize(text)
    if len(tokens) < 2:
        raise InputError(f"{name} has too few words to count. Give a longer --text.")
    words = tokens[:5] if phrase is None else tokenize(phrase)
    if not 0 < len(words) <= LONGEST_PHRASE:
        raise InputError(
            f"The phrase has {len(words):,} words; give from 1 to {LONGEST_PHRASE}."
        )
    return name, tokens, words


def measure(args: argparse.Namespace) -> Result:
    name, tokens, asked = read(args)
    common = [word for word, _ in Counter(tokens).most_common(COMMON)]  # ties: first
    words = list(dict.fromkeys(common + asked))
    vectors = unit(count_neighbours(tokens, words, common))
    phrase = [word for word in asked if vectors[words.index(word)].any()]
    if not phrase:
        raise InputError(
            "No word of the phrase is in the text, near a common word. Try --phrase "
            f'"{" ".join(common[:5])}".'
        )
    x, d = vectors[[words.index(word) for word in phrase]], len(common)
    blended, weights = self_attention(x, TEMPERATURE)
    _, flat = self_attention(x, math.sqrt(d))

    def nearest(vector: np.ndarray, itself: str) -> str:
        cosines = vectors[:d] @ unit(vector)
        best = [i for i in np.argsort(-cosines, kind="stable") if common[i] != itself]
        return ", ".join(f"{common[i]} {cosines[i]:.2f}" for i in best[:NEAREST])

    maps = {
        f"softmax(cosine / {TEMPERATURE})": weights,
        f"softmax(cosine / √{d})": flat,
    }
    sharp, level = (matrix(title, phrase, w) for title, w in maps.items())
    neighbours = Table(
        "The nearest other common words, by cosine",
        ["Word", "Its own vector", "Its blended vector"],
        [
            [word, nearest(own, word), nearest(blend, word)]
            for word, own, blend in zip(phrase, x, blended, strict=True)
        ],
    )
    notes = [
        f"{name}: {len(tokens):,} tokens. A word's vector counts the {d} commonest "
        f"words within ±{WINDOW} tokens of it, and is scaled to length 1.",
        why_flat(x @ x.T, d),
    ]
    if rare := [word for word in words[d:] if word in phrase]:
        notes.append(f"Rarer than those, but counted alike: {', '.join(rare)}.")
    if absent := [word for word in words if word in asked and word not in phrase]:
        notes.append(f"Left out, for the text gives no vector: {', '.join(absent)}.")
    return Result([sharp, neighbours, level], draw(phrase, maps), notes)


def why_flat(cosines: np.ndarray, d: int) -> str:
    gap = np.ptp(cosines)
    return (
        "√d is the divisor for vectors whose components have variance 1, and whose "
        "length is therefore about √d. These have length 1, and their cosines differ "
        f"by at most {gap:.3f}. Divided by √{d} = {math.sqrt(d):.1f}, that lets no "
        f"weight be more than {math.exp(gap / math.sqrt(d)):.3f} times another in its "
        f"row; divided by {TEMPERATURE}, {math.exp(gap / TEMPERATURE):,.0f} times."
    )


def matrix(title: str, phrase: list[str], weights: np.ndarray) -> Table:
    both = zip(phrase, weights.tolist(), strict=True)
    rows: list[list[Cell]] = [[word, *row] for word, row in both]
    return Table(
        f"{title}: each row attends to the columns", ["", *phrase], rows, ".3f"
    )


def draw(phrase: list[str], maps: dict[str, np.ndarray]) -> Figure:
    n, labels = len(phrase), as_typed("".join(phrase))
    side = min(max(0.55 * n, 2.8), 8)  # inches
    figure = new_figure(2 * side + 2.6, side + 1.1)
    panels = figure.subplots(1, 2)
    upright = n <= 14 and max(map(len, phrase)) <= 6
    for axes, (title, weights) in zip(panels, maps.items(), strict=True):
        image = axes.imshow(weights, cmap="Blues", vmin=0, vmax=1)
        axes.set_xticks(range(n), phrase, rotation=0 if upright else 90, **labels)
        axes.set_yticks(range(n), phrase, **labels)
        axes.set(title=title, xlabel="key", ylabel="query")
        axes.tick_params(length=0)
        for (i, j), weight in np.ndenumerate(weights) if n <= 14 else ():
            colour = "white" if weight > 0.6 else "black"
            axes.text(j, i, f"{weight:.3f}", ha="center", va="center", c=colour, size=9)
    figure.colorbar(image, ax=panels, label="attention weight", shrink=0.8)
    return figure


QUESTION = "What does attention do with no learning at all, on co-occurrence vectors?"
EXPERIMENT = Experiment("sonnets", QUESTION, measure, flags)

if __name__ == "__main__":
    raise SystemExit(EXPERIMENT.main())
