"""Stage 14: byte-pair encoding, or BPE (Sennrich et al. 2016; Radford et al. 2019).

T5 loses every character that it does not know. But any text is a row of *bytes*, and
there are only 256 of those. "e" is one byte, "é" is two, and "猫" is three. So BPE
begins with a token for each byte. It finds the two tokens that are most often
neighbours, *merges* them into a new token, and repeats that many times.

A token is a `bytes` object, such as b"cat", and `+` joins two of them. A merge is a
tuple of two tokens. No token reaches across two words. `published.split_words` cuts a
text into words, and loses nothing: "the cat." gives "the", " cat" and ".".
"""

import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

from tinyattn.train.data import practice
from tinyattn.train.track import published

Pair = tuple[bytes, bytes]
BYTES = [bytes([number]) for number in range(256)]


def single_bytes(word: str) -> list[bytes]:
    # A token for each byte: "cat" gives [b"c", b"a", b"t"].
    return [BYTES[number] for number in word.encode()]


def merge(tokens: list[bytes], pair: Pair) -> list[bytes]:
    """A new list, in which the pair is one token wherever it occurs.

    Go from left to right, and use no token twice: with the pair (a, a), the tokens
    a a a become aa a.
    """
    merged: list[bytes] = []
    for token in tokens:
        if merged and (merged[-1], token) == pair:
            merged[-1] += token
        else:
            merged.append(token)
    return merged


def learn(text: str, count: int) -> list[Pair]:
    """The first `count` merges for this text, or fewer if no pair is left.

    Begin with the single bytes of each word. Count every two neighbours in every word,
    so that a a a has the pair (a, a) twice, and a word that occurs twice counts twice.
    Merge the commonest pair in all the words, and count again. Of pairs that are
    equally common, take the smallest, as Python's `min` would. `pairwise(tokens)` gives
    every two neighbours, and a `Counter` can count them.
    """
    words = [single_bytes(word) for word in published.split_words(text)]
    merges: list[Pair] = []
    for _ in range(count):
        pairs = Counter(pair for word in words for pair in pairwise(word))
        if not pairs:
            break
        merges.append(min(pairs, key=lambda pair: (-pairs[pair], pair)))
        words = [merge(word, merges[-1]) for word in words]
    return merges


class BPE:
    def __init__(self, vocabulary: list[bytes], merges: list[Pair]) -> None:
        self.vocabulary = vocabulary  # a token's place in this list is its id
        self.ids = {token: i for i, token in enumerate(vocabulary)}
        self.ranks = {pair: rank for rank, pair in enumerate(merges)}

    def split(self, word: str) -> list[bytes]:
        """The tokens of one word.

        Begin with its single bytes. Leave out any that is not in the vocabulary, since
        published ones can lack a few rare bytes. Of the word's pairs that have a rank,
        merge the one with the lowest, which was learned first. Repeat until no pair has
        a rank. Do not loop over all the merges: a published table has about 50,000.
        """
        tokens = [token for token in single_bytes(word) if token in self.ids]
        while known := [pair for pair in pairwise(tokens) if pair in self.ranks]:
            tokens = merge(tokens, min(known, key=lambda pair: self.ranks[pair]))
        return tokens

    def encode(self, text: str) -> list[int]:
        """The ids of the tokens of all the text's words, in one list."""
        words = published.split_words(text)
        return [self.ids[token] for word in words for token in self.split(word)]

    def decode(self, ids: list[int]) -> str:
        r"""The text again. A character may lie in several tokens, so join them first.

        `b"".join(tokens)` is a `bytes` object, and its method `decode` gives the text.
        A model can write bytes that are no text. With `errors="replace"`, that method
        turns them into the character "\ufffd".
        """
        return b"".join(self.vocabulary[i] for i in ids).decode(errors="replace")


def trained(text: str, count: int) -> BPE:
    merges = learn(text, count)
    return BPE(BYTES + [a + b for a, b in merges], merges)


def load(folder: Path) -> BPE:
    return BPE(*published.read_bpe(folder))


def demo() -> None:
    """Learn 40 merges, and compare with SmolLM2's. This downloads 2.1 MB once."""
    text = " ".join(english for english, _ in practice.sentences(100))
    folder = published.download(published.SMOLLM2, "tokenizer.json")
    for name, tokenizer in [("Yours", trained(text, 40)), ("SmolLM2", load(folder))]:
        for sentence in sys.argv[1:] or ["the black cat sleeps in a café 🙂"]:
            ids = tokenizer.encode(sentence)
            print(f"{name}:", *(tokenizer.vocabulary[i] for i in ids))
            print(len(ids), "tokens ->", tokenizer.decode(ids))


if __name__ == "__main__":
    demo()
