"""A synthetic English and French, so small that a translator learns it in seconds.

The build track and the book train on it, and it needs NumPy alone. A sentence has one
or more clauses. In French a colour comes after its noun, "the" and the colour agree
with the noun's gender, and "not" is two words around the verb:

    the black cow sees a cat and my dog does not sleep
    la vache noire voit un chat et mon chien ne dort pas
"""

import random
import re
import sys
import unicodedata
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator

import numpy as np

from tinyattn.models import pad
from tinyattn.models.symbols import BOS, EOS, PAD, UNK

from ..errors import InputError
from .formats.columns import Pair
from .scores import exact_match

__all__ = ["BOS", "EOS", "PAD", "WORDS", "batches", "decode", "encode", "report"]
__all__ += ["ENGLISH", "FRENCH", "held_out", "read", "sentences", "share_right"]

Translate = Callable[[np.ndarray], Iterable[Iterable[int]]]

MASCULINE = {"cat": "chat", "dog": "chien", "fox": "renard", "horse": "cheval"}
FEMININE = {"cow": "vache", "goat": "chèvre", "hen": "poule", "mouse": "souris"}
ARTICLES = {"the": ("le", "la"), "a": ("un", "une"), "my": ("mon", "ma")}
COLOURS = {
    "black": ("noir", "noire"),
    "white": ("blanc", "blanche"),
    "grey": ("gris", "grise"),
}
WITHOUT_OBJECT = {"sleep": "dort", "run": "court", "sing": "chante"}
WITH_OBJECT = {"see": "voit", "follow": "suit", "find": "trouve"}
JOINS = {"and": "et", "but": "mais", "when": "quand"}

NOUNS, VERBS = MASCULINE | FEMININE, WITHOUT_OBJECT | WITH_OBJECT
AGREEING, PLAIN = ARTICLES | COLOURS, NOUNS | VERBS | JOINS
ENGLISH = [*AGREEING, *PLAIN, *(f"{verb}s" for verb in VERBS), "does", "not"]
FRENCH = [word for forms in AGREEING.values() for word in forms]
FRENCH += [*PLAIN.values(), "ne", "pas"]
# A word's place in this list is its id.
WORDS = ["<pad>", "<unk>", "<bos>", "<eos>", *ENGLISH, *FRENCH]


def sentences(count: int, clauses: int = 3, seed: int = 0) -> list[Pair]:
    """Pairs to train on. They have from 1 to `clauses` clauses, all equally often."""
    draw = random.Random(seed)
    return [sentence(draw, draw.randint(1, clauses), False) for _ in range(count)]


def held_out(count: int, clauses: int) -> list[Pair]:
    """Pairs of exactly so many clauses, which `sentences` and `batches` never give."""
    draw = random.Random(clauses)
    return [sentence(draw, clauses, True) for _ in range(count)]


def batches(
    steps: int, size: int = 32, clauses: int = 3, seed: int = 0
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """(source, target) for each step. A batch's sentences have equally many clauses."""
    draw = random.Random(seed)
    for _ in range(steps):
        n = draw.randint(1, clauses)
        english, french = zip(
            *(sentence(draw, n, False) for _ in range(size)), strict=True
        )
        yield encode(english), encode(french)


def words_of(text: str) -> list[str]:
    """In small letters, and without punctuation."""
    text = unicodedata.normalize("NFC", text).lower()
    return re.findall(r"<\w+>|\w+", re.sub("n['’]t", " not", text))


def read(typed: str, known: Collection[str] = ENGLISH) -> str:
    """A sentence as people type it, in the form that the models were trained on.

    It refuses a word that is not `known`.
    """
    words = words_of(typed)
    unknown = [word for word in dict.fromkeys(words) if word not in known]
    if unknown or not words:
        problem = f"The model does not know: {', '.join(unknown)}."
        problem = problem if unknown else "There is no word in this text."
        raise InputError(f"{problem} It knows only: {', '.join(known)}.")
    return " ".join(words)


def encode(texts: Iterable[str]) -> np.ndarray:
    """A row of ids for each text: its words, then EOS, then PAD up to the longest."""
    if isinstance(texts, str):
        raise InputError(f"encode takes a list of sentences: encode([{texts!r}]).")
    ids = {word: i for i, word in enumerate(WORDS)}
    rows = [words_of(text) for text in texts]
    if unknown := {word for row in rows for word in row} - ids.keys():
        # Not through `say`, which needs more than NumPy.
        print(f"Unknown words: {', '.join(sorted(unknown))}.", file=sys.stderr)
    return pad([[ids.get(word, UNK) for word in row] for row in rows])


def decode(ids: Iterable[int]) -> str:
    """One row of ids as text, up to its first EOS."""
    row = [*ids, EOS]
    return " ".join(WORDS[i] for i in row[: row.index(EOS)])


def share_right(translate: Translate, clauses: int, count: int = 50) -> float:
    """The share of held-out sentences that `translate`, from ids to ids, gets right."""
    english, french = zip(*held_out(count, clauses), strict=True)
    outputs = map(decode, translate(encode(english)))
    return sum(a == b for a, b in zip(outputs, french, strict=True)) / count


def report(
    translate: Translate,
    clauses: int = 3,
    count: int = 100,
) -> float:
    """Print the scores of `translate`, from ids to ids, on held-out sentences.

    Returns the BLEU of them all.
    """
    all_outputs: list[str] = []
    all_references: list[str] = []
    print("clauses   BLEU   exactly right")
    for n in range(1, clauses + 1):
        english, french = map(list, zip(*held_out(count, n), strict=True))
        outputs = [decode(row) for row in translate(encode(english))]
        right = exact_match(outputs, french)
        print(f"{n:7}  {bleu(outputs, french):5.1f}   {right:.0f}%")
        all_outputs += outputs
        all_references += french
    score = bleu(all_outputs, all_references)
    print(f"    all  {score:5.1f}")
    print(f"English:   {english[0]}\nmodel:     {outputs[0]}\nreference: {french[0]}")
    return score


def bleu(outputs: list[str], references: list[str]) -> float:
    """The same number as sacrebleu's, which the book's site does not have."""

    def grams(texts: list[str], n: int) -> Counter[tuple[int | str, ...]]:
        return Counter(
            (row, *words[i : i + n])
            for row, words in enumerate(map(str.split, texts))
            for i in range(len(words) - n + 1)
        )

    found = [(grams(outputs, n), grams(references, n)) for n in (1, 2, 3, 4)]
    matches = np.array([(got & wanted).total() for got, wanted in found])
    totals = np.array([got.total() for got, _ in found])
    if not (matches.any() and totals.all()):
        return 0.0
    # The first length with no match counts half a match, and the next a quarter.
    smoothed = np.where(matches, matches, 0.5 ** np.cumsum(matches == 0))
    brevity = min(0, 1 - grams(references, 1).total() / totals[0])
    return float(100 * np.exp(brevity + np.log(smoothed / totals).mean()))


def sentence(draw: random.Random, clauses: int, is_held_out: bool) -> Pair:
    """A checksum of its text sets one sentence in ten apart, whatever the seed."""
    while True:
        parts = [clause(draw)]
        for _ in range(clauses - 1):
            parts += [draw.choice([*JOINS.items()]), clause(draw)]
        english, french = (" ".join(side) for side in zip(*parts, strict=True))
        if (zlib.crc32(english.encode()) % 10 == 0) == is_held_out:
            return english, french


def clause(draw: random.Random) -> Pair:
    (english, french), verb = noun_phrase(draw), draw.choice([*VERBS])
    if draw.random() < 0.2:
        english, french = f"{english} does not {verb}", f"{french} ne {VERBS[verb]} pas"
    else:
        english, french = f"{english} {verb}s", f"{french} {VERBS[verb]}"
    if verb in WITHOUT_OBJECT:
        return english, french
    thing, chose = noun_phrase(draw)
    return f"{english} {thing}", f"{french} {chose}"


def noun_phrase(draw: random.Random) -> Pair:
    article, noun = draw.choice([*ARTICLES]), draw.choice([*NOUNS])
    gender = noun in FEMININE
    french = f"{ARTICLES[article][gender]} {NOUNS[noun]}"
    if draw.random() < 0.5:
        return f"{article} {noun}", french
    colour = draw.choice([*COLOURS])
    return f"{article} {colour} {noun}", f"{french} {COLOURS[colour][gender]}"
