"""Labels for tokens that are bytes, where one character may take several tokens."""

import re
from itertools import islice

SOME_BYTES = re.compile(r"⟨\d(–\d)?/\d⟩")
NOTE = "⟨1–2/3⟩ marks a token that holds only bytes 1 to 2 of the character's 3."


def labels_of_bytes(tokens: list[bytes]) -> list[str]:
    """The tokens e7 8c and ab become 猫⟨1–2/3⟩ and 猫⟨3/3⟩."""
    labels = [""] * len(tokens)
    token_of_each_byte = (i for i, token in enumerate(tokens) for _ in token)
    for letter in b"".join(tokens).decode("utf-8", "surrogateescape"):
        raw = letter.encode("utf-8", "surrogateescape")
        shown = raw.decode("utf-8", "backslashreplace")  # a stray byte is a number
        holders = list(islice(token_of_each_byte, len(raw)))
        for i in set(holders):
            first, count = holders.index(i) + 1, holders.count(i)
            held = f"{first}–{first + count - 1}" if count > 1 else first
            labels[i] += shown if count == len(raw) else f"{shown}⟨{held}/{len(raw)}⟩"
    return labels
