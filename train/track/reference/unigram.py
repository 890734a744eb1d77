"""Stage 13: T5's tokeniser, the unigram model (Kudo 2018).

A *tokeniser* cuts text into pieces, and gives each piece its id. T5 has 32,000 pieces,
and a probability p for each. A word can be split in many ways, such as "un|tied" and
"unti|ed". The probability of a split is the product of its pieces' probabilities, and
we want the likeliest split. A piece's *score* is its log p, so we add the scores up.

A word of n letters has 2ⁿ⁻¹ splits, which are too many to try. But the best split of a
word is some last piece, after the *best* split of all that comes before that piece. So
find the best split of the first letter, then of the first two letters, and so on. This
is the *Viterbi algorithm*.
"""

import sys

from tinyattn.train.track import published

UNK = 2  # the id of a character that T5 does not know
UNKNOWN_SCORE = -100.0  # the score of such a character, which is below all others


def best_split(word: str, scores: dict[str, float]) -> list[str]:
    """The pieces that spell the word and have the highest total score.

    A piece is a key of `scores`. A single character that is not a key may be a piece
    too, with UNKNOWN_SCORE, so every word has a split. If several splits are equally
    good, return any of them.
    """
    best: list[tuple[float, list[str]]] = [(0.0, [])]  # for word[:0], word[:1], ...
    for end in range(1, len(word) + 1):
        candidates = []
        for start, (total, pieces) in enumerate(best):
            last = word[start:end]
            if last in scores or len(last) == 1:
                score = scores.get(last, UNKNOWN_SCORE)
                candidates.append((total + score, [*pieces, last]))
        best.append(max(candidates, key=lambda candidate: candidate[0]))
    return best[-1][1]


class Unigram:
    def __init__(self, vocabulary: list[str], scores: dict[str, float]) -> None:
        # A piece's place in the vocabulary is its id. Special tokens, such as "</s>",
        # are in the vocabulary too, but they have no score.
        self.vocabulary, self.scores = vocabulary, scores
        self.ids = {piece: i for i, piece in enumerate(vocabulary)}

    def encode(self, text: str) -> list[int]:
        """The ids of a text, with no EOS.

        The words are `published.normalize(text).split()`. Put "▁" before each word, and
        then find its best split. That sign stands for a space; copy it from here, as it
        is not the "_" of your keyboard. An unknown character gets the id UNK, and
        several of them in a row get only one UNK.
        """
        ids: list[int] = []
        for word in published.normalize(text).split():
            for piece in best_split("▁" + word, self.scores):
                if piece in self.ids:
                    ids.append(self.ids[piece])
                elif ids[-1:] != [UNK]:
                    ids.append(UNK)
        return ids

    def decode(self, ids: list[int]) -> str:
        """Join the pieces, and turn each "▁" into a space. Leave out special tokens.

        If the text then begins with a space, remove that one space.
        """
        pieces = [self.vocabulary[i] for i in ids]
        text = "".join(piece for piece in pieces if piece in self.scores)
        return text.replace("▁", " ").removeprefix(" ")


def demo() -> None:
    """Cut a sentence, or your own, with T5's vocabulary. This downloads 1.4 MB once.

    From now on, the demo of stage 12 uses your tokeniser too.
    """
    folder = published.download(published.T5_SMALL, "tokenizer.json")
    tokenizer = Unigram(*published.read_unigram(folder))
    for text in sys.argv[1:] or ["Tokenisers split unusual words, but not 猫."]:
        ids = tokenizer.encode(text)
        print(*(tokenizer.vocabulary[i] for i in ids))
        print(ids, "->", tokenizer.decode(ids))


if __name__ == "__main__":
    demo()
