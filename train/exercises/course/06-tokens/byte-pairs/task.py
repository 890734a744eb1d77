"""Build: byte-pair encoding, which learns how to cut words into pieces.

At first every word is cut into its letters. Then, again and again, the pair of
neighbouring pieces that is most common in the text is merged into one piece (Sennrich
et al. 2016). Common words end as one piece, and rare words as several.

`learn_merges` gets each word with the number of times that it occurs. It returns the
merged pairs, in the order in which they were merged. It stops after `count` merges, or
when no word has two pieces left. If pairs are equally common, take the smallest, as
Python compares tuples. Every place counts, so "aaa" has the pair ("a", "a") twice.

A merge goes through a word from left to right, so it turns a, a, a into aa, a.
`split` cuts any word by applying the merges in their order. Do not use tinyattn.
"""

Pair = tuple[str, str]


def learn_merges(words: dict[str, int], count: int) -> list[Pair]:
    raise NotImplementedError


def split(word: str, merges: list[Pair]) -> list[str]:
    raise NotImplementedError
