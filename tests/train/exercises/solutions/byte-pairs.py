from collections import Counter


def learn_merges(words, count):
    merges = []
    for _ in range(count):
        seen = Counter()
        for word, times in words.items():
            pieces = split(word, merges)
            for i in range(1, len(pieces)):
                seen[pieces[i - 1], pieces[i]] += times
        if seen:
            merges.append(min(seen, key=lambda pair: (-seen[pair], pair)))
    return merges


def split(word, merges):
    pieces = list(word)
    for left, right in merges:
        merged = []
        for piece in pieces:
            if merged[-1:] == [left] and piece == right:
                merged[-1] += piece
            else:
                merged.append(piece)
        pieces = merged
    return pieces


WRONG = [
    ("as often as it occurs", "+= times", "+= 1"),
    ("last first", "right in merges:", "right in merges[::-1]:"),
]
