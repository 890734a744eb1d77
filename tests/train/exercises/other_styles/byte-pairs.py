# exercise: byte-pairs
import itertools


def learn_merges(words, count):
    merges = []
    while len(merges) < count:
        pairs = []
        for word, times in words.items():
            pairs += list(itertools.pairwise(split(word, merges))) * times
        if not pairs:
            break
        merges.append(list(max(sorted(set(pairs)), key=pairs.count)))
    return merges


def split(word, merges):
    text = "".join(f"<{letter}>" for letter in word)
    for a, b in merges:
        text = text.replace(f"<{a}><{b}>", f"<{a}{b}>")
    return tuple(text[1:-1].split("><")) if word else ()
