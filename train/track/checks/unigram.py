from itertools import product

from tinyattn.train.exercises import marks
from tinyattn.train.track.comparing import Comparing

MISTAKES = {
    "An unknown character must cost UNKNOWN_SCORE.": ("last, UNKNOWN_SCORE", "last, 0"),
    "This is the split with the lowest score. A higher log p is better.": (
        "max(candidates",
        "min(candidates",
    ),
    "Only the last piece's score counts. The total before it is forgotten.": (
        "(total + score,",
        "(score,",
    ),
    "This is the split with the fewest pieces, but the scores must decide.": (
        "(total + score,",
        "(total - 1 + score / 1e4,",
    ),
    "Only a single character may be unknown, and not a longer piece.": (
        "last in scores or len(last) == 1",
        "True",
    ),
    'The sign "▁" is missing before each word.': ('"▁" + word', "word"),
    'This has the "_" of the keyboard in the place of "▁".': ('"▁" + w', '"_" + w'),
    "The text is not normalised.": ("published.normalize(text).split", "text.split"),
    'Use `split()`, and not `split(" ")`: any run of spaces ends a word.': (
        "(text).split():",
        '(text).split(" "):',
    ),
    "Unknown characters in a row must get only one UNK.": ("ids[-1:] != [UNK]", "True"),
    "The special tokens must be left out.": (" if piece in self.scores)", ")"),
    "A special token is one with no score. An ordinary piece may have a < too.": (
        "pieces if piece in self.scores",
        'pieces if "<" not in piece',
    ),
    "The space at the beginning must go.": ('.removeprefix(" ")', ""),
    "Only one space goes, and only at the beginning.": (
        '.removeprefix(" ")',
        ".strip()",
    ),
}
agrees = Comparing("unigram", MISTAKES)

# No two splits of a word have the same score here.
SCORES = {"▁": -2, "a": -3, "f": -4, "i": -5, "t": -6, "▁a": -4, "▁fi": -6, "it": -5}
SCORES |= {"▁fat": -16, "at": -7, "<": -9, "/s>": -9}
VOCABULARY = ["<pad>", "</s>", "<unk>", *SCORES]


class Total(int):
    """Splits can be equally good, so only scores are compared. The split is shown."""

    def __str__(self):
        return f"{self:d}, for the pieces {self.pieces}"


def split(package, word, scores):
    """The beginnings of the word are tried too, which tells more mistakes apart."""
    outcome = {"the total score": total_score(package, word, scores)}
    for start in (word[:n] for n in range(1, min(len(word), 8))):
        outcome[f"for {start!r}, the total score"] = total_score(package, start, scores)
    return outcome


def total_score(package, word, scores):
    pieces = package.unigram.best_split(word, scores)
    is_split = isinstance(pieces, list) and all(type(x) is str and x for x in pieces)
    assert is_split, f"It returned {pieces!r}, which is not a list of pieces."
    assert "".join(pieces) == word, f"The pieces {pieces} do not spell {word!r}."
    total = Total(sum(scores.get(piece, -100) for piece in pieces))
    total.pieces = pieces
    return total


def random_scores(random, letters, longest):
    pieces = [x for n in range(longest) for x in product(letters, repeat=n + 1)]
    kept = ["".join(x) for x in pieces if len(x) == 1 or random.random() < 0.6]
    return {piece: -int(random.integers(1, 6 * len(piece))) for piece in kept}


def random_word(random, letters, length):
    return "".join(random.choice(list(letters), length))


@marks(3)
def best(work, random, length=8, longest=3):
    """best_split finds the split with the highest total score."""
    scores, word = (
        random_scores(random, "ab", longest),
        random_word(random, "ab", length),
    )
    agrees.trial(work, "best_split", split, word=word, scores=scores)


@marks(1)
def unknown(work, random, length=7):
    """An unknown character is a piece of its own, with a very low score."""
    scores = random_scores(random, "ab", 2) | {"ax": -30, "xb": -40}
    word = random_word(random, "abxy", length)
    agrees.trial(work, "best_split", split, word=word, scores=scores)


@marks(1, last=True)
def long_word(work, random):
    """best_split is quick on a long word, because it does not try every split."""
    scores = {"a": -3, "b": -3, "ab": -5, "ba": -4, "ab" * 10: -9}
    for word in ["ab" * 45, "x" * 120]:  # like a line of Chinese, with its low total
        agrees.trial(work, "best_split", split, word=word, scores=scores)


def called(package, scores, text=None, ids=None, vocabulary=VOCABULARY):
    tokenizer = package.unigram.Unigram(vocabulary, scores)
    result = tokenizer.encode(text) if ids is None else tokenizer.decode(ids)
    return {"the result": repr(result)}


@marks(3)
def encode(work, random):
    """encode gives the ids of the words' best splits, and UNK for what is unknown."""
    texts = [
        "a",
        "a fit fat",
        " at  it\n\ta ",
        "ﬁt",
        "a it猫犬t",
        "猫犬 猫a犬",
        "</s>",
        "",
    ]
    for text in texts:
        given = {"vocabulary": VOCABULARY, "scores": SCORES, "text": text}
        agrees.trial(work, "Unigram.encode", called, **given)


@marks(2)
def decode(work, random):
    """decode gives the text, without special tokens."""
    for ids in [[4, 7], [8, 9, 7], [0, 8, 2, 7, 1], [3, 8, 3], [13, 14, 1], []]:
        given = {"vocabulary": VOCABULARY, "scores": SCORES, "ids": ids}
        agrees.trial(work, "Unigram.decode", called, **given)
