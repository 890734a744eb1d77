from collections import Counter

from tinyattn.train.track import published


def merge(tokens, pair):
    result, i = [], 0
    while i < len(tokens):
        width = 2 if tuple(tokens[i : i + 2]) == pair else 1
        result.append(b"".join(tokens[i : i + width]))
        i += width
    return result


def letters(word):
    raw = word.encode("utf-8")
    return [raw[i : i + 1] for i in range(len(raw))]


def learn(text, count):
    times = Counter(published.split_words(text))
    tokens, merges = {word: letters(word) for word in times}, []
    while len(merges) < count and any(len(x) > 1 for x in tokens.values()):
        counts = Counter()
        for word, row in tokens.items():
            for i in range(len(row) - 1):
                counts[row[i], row[i + 1]] += times[word]
        merges.append(max(sorted(counts), key=counts.get))
        tokens = {word: merge(row, merges[-1]) for word, row in tokens.items()}
    return merges


class BPE:
    def __init__(self, vocabulary, merges):
        self.vocabulary = vocabulary
        self.ids = {token: i for i, token in enumerate(vocabulary)}
        self.ranks = {pair: rank for rank, pair in enumerate(merges)}

    def split(self, word):
        tokens = list(filter(self.ids.__contains__, letters(word)))
        for pair in self.ranks:
            tokens = merge(tokens, pair)
        return tokens

    def encode(self, text):
        tokens = sum(map(self.split, published.split_words(text)), [])
        return list(map(self.ids.get, tokens))

    def decode(self, ids):
        raw = bytearray()
        for i in ids:
            raw += self.vocabulary[i]
        return raw.decode("utf-8", "replace")
