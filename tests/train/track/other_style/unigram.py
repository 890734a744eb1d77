from functools import cache
from itertools import groupby

from tinyattn.train.track.published import normalize


def best_split(word, scores):
    @cache
    def best_from(i):
        if i == len(word):
            return 0, ()
        options = [(scores.get(word[i], -100), i + 1)]
        options += [(s, i + len(x)) for x, s in scores.items() if word.startswith(x, i)]
        return max(
            (s + best_from(j)[0], (word[i:j], *best_from(j)[1])) for s, j in options
        )

    return list(best_from(0)[1])


class Unigram:
    def __init__(self, vocabulary, scores):
        self.vocabulary, self.scores = vocabulary, scores
        self.ids = {piece: i for i, piece in enumerate(vocabulary)}

    def encode(self, text):
        splits = [best_split(f"▁{x}", self.scores) for x in normalize(text).split()]
        ids = [self.ids.get(piece, 2) for piece in sum(splits, [])]
        return [j for i, run in groupby(ids) for j in ([2] if i == 2 else run)]

    def decode(self, ids):
        text = ""
        for i in ids:
            if self.vocabulary[i] in self.scores:
                text += self.vocabulary[i].replace("▁", " ")
        return text[1:] if text.startswith(" ") else text
