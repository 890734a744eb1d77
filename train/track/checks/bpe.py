from tinyattn.train.exercises import marks
from tinyattn.train.track.comparing import Comparing

MISTAKES = {
    "The pair is merged only at its first place.": (
        "merged[-1] += token",
        "return [*merged[:-1], merged[-1] + token, *tokens[len(merged) + 1 :]]",
    ),
    "Of pairs that are equally common, take the smallest.": (
        "(-pairs[pair], pair)",
        "-pairs[pair]",
    ),
    "Of pairs that are equally common, this takes the largest.": (
        "min(pairs, key=lambda pair: (-pairs",
        "max(pairs, key=lambda pair: (pairs",
    ),
    "A word that occurs twice must count twice.": (
        "in published.split_words(text)]",
        "in set(published.split_words(text))]",
    ),
    "Use `published.split_words`, which keeps each space with its word.": (
        "published.split_words(text)",
        "text.split()",
    ),
    "No token may reach across two words.": ("published.split_words(text)", "[text]"),
    "The pair with the lowest rank must be merged first, wherever it is.": (
        "min(known, key=lambda pair: self.ranks[pair])",
        "known[0]",
    ),
    "After a merge, there may be new pairs to merge.": (
        "while known :=",
        "if known :=",
    ),
    "A byte that is not in the vocabulary must be left out.": (
        " if token in self.ids]",
        "]",
    ),
    "Join the bytes first, and then decode them.": (
        'b"".join(self.vocabulary[i] for i in ids).decode(errors="replace")',
        '"".join(self.vocabulary[i].decode(errors="replace") for i in ids)',
    ),
    "Bytes that are no text must be replaced, and not left out.": (
        '.decode(errors="replace")',
        '.decode(errors="ignore")',
    ),
}
agrees = Comparing("bpe", MISTAKES)

MERGES = [(b"b", b"c"), (b"a", b"b"), (b" ", b"a"), (b"a", b"bc"), (b"a", b"a")]
MERGES += [(b"\xc3", b"\xa9"), (b"c", b" "), (b"ab", b"ab")]
VOCABULARY = [b"c", b"b", b"a", b" ", b"\xa9", b"\xc3", *(a + b for a, b in MERGES)]


def letters(random, choices, length):
    return "".join(random.choice(list(choices), length))


def merged(package, tokens, pair):
    result = package.bpe.merge(tokens, pair)
    return {"the result": repr(result), "tokens, after the call,": repr(tokens)}


@marks(2)
def merge(work, random, length=8):
    """merge joins a pair wherever it occurs, from left to right."""
    tokens = [letter.encode() for letter in letters(random, "aab", length)]
    for pair in [(b"a", b"b"), (b"a", b"a")]:
        agrees.trial(work, "merge", merged, tokens=tokens, pair=pair)
    for pair in [(b"a", b"bc"), (b"c", b"a")]:
        agrees.trial(
            work, "merge", merged, tokens=[b"ab", b"c", b"a", b"bc"], pair=pair
        )


def learned(package, text, count):
    return {"the result": repr(package.bpe.learn(text, count))}


@marks(3)
def learn(work, random, words=6, length=4, count=8):
    """learn merges the commonest pair, again and again."""
    choices = [letters(random, "abc", length + 1) for _ in range(3)]
    text = " ".join(random.choice(choices, words))
    agrees.trial(work, "learn", learned, text=text, count=count)


def called(package, vocabulary, merges, **given):
    [(name, argument)] = given.items()
    method = {"word": "split", "text": "encode", "ids": "decode"}[name]
    tokenizer = package.bpe.BPE(vocabulary, merges)
    return {"the result": repr(getattr(tokenizer, method)(argument))}


def compare(work, method, **given):
    table = {"vocabulary": VOCABULARY, "merges": MERGES}
    agrees.trial(work, f"BPE.{method}", called, **table, **given)


@marks(3)
def split(work, random, length=8):
    """split applies the merges in the order in which they were learned."""
    for word in [letters(random, "aabc", length), "abc", "abab", " é", "axb", "x"]:
        compare(work, "split", word=word)


@marks(1)
def encode(work, random):
    """encode gives the ids of each word's tokens."""
    for text in ["abc", "ac ab", " abc  é ", ""]:
        compare(work, "encode", text=text)


@marks(1)
def decode(work, random):
    """decode joins the bytes, and replaces those that are no text."""
    for ids in [[7, 0], [3, 5, 4, 3], [2, 5], []]:
        compare(work, "decode", ids=ids)
