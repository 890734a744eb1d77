import itertools

import numpy as np

from tinyattn import Tensor
from tinyattn.models import Cho, fused, search
from tinyattn.models.symbols import BOS, EOS
from tinyattn.train.exercises import expect, marks, small_translator, train_briefly

FORBIDDEN = [search, fused]


class Model:
    """Each part of its state spells out what a row has read: 1, 12, 120 and so on."""

    def __init__(self, random, V):
        self.V, self.seed, self.asked = V, random.integers(1000), []
        self.first = int(random.integers(1, 10))
        self.start = tuple(np.full(shape, self.first) for shape in (1, 1, (1, 2)))

    def log_p(self, read):
        return np.log(np.random.default_rng([self.seed, read]).dirichlet([3] * self.V))

    def __call__(self, state, tokens):
        h, c, wide = (np.asarray(state[i]) for i in range(3))
        assert len(h) == len(c) == len(wide) == len(tokens), (
            "The state must have a row for each token."
        )
        assert (h == c).all() and (h == wide.T).all(), (
            "The parts of one row's state come from different prefixes."
        )
        read = 10 * h + tokens
        self.asked.append((h, read))
        state = read, read.copy(), np.c_[read, read]
        return np.array([self.log_p(row) for row in read]), state

    def states(self, tokens):
        read = itertools.accumulate([self.first, BOS, *tokens], lambda h, v: 10 * h + v)
        return list(read)[1:-1]

    def score(self, tokens):
        pairs = zip(self.states(tokens), tokens, strict=True)
        return sum(self.log_p(h)[v] for h, v in pairs)

    def best(self, width, length):
        """The totals that a beam search finds."""
        kept = [()]
        for _ in range(length):
            longer = [(*tokens, v) for tokens in kept for v in range(self.V)]
            kept = sorted(longer, key=self.score, reverse=True)[:width]
        return [self.score(tokens) for tokens in kept]

    def hint(self, tokens):
        if set(self.states(tokens)) <= {h for _, read in self.asked for h in read}:
            return ""  # the model was asked the right questions
        if all((h == self.first).all() for h, _ in self.asked):
            return "The state is from before the last step, so a token is forgotten."
        if all(
            (now == np.resize(before, len(now))).all()
            for (_, before), (now, _) in itertools.pairwise(self.asked)
        ):
            return "A state stays in its row, while the prefixes change places."
        return "A prefix goes on from a state that is not its own."

    def __repr__(self):
        return f"a model of {self.V} tokens, whose state remembers all that it has read"


def run(work, model, width, length):
    found = work.beam_search(model, model.start, width, length)
    for tokens, total in found:
        expect(len(tokens), length, "the length")
        what = f"the log probability of {[int(v) for v in tokens]}"
        expect(total, model.score(tokens), what, hint=model.hint(tokens))
    totals = [total for _, total in found]
    expect(totals, model.best(width, length), "the list of log probabilities")


@marks(1)
def greedy(work, random, V=3, length=4):
    """With a width of 1, it still takes the likeliest token at each step."""
    run(work, Model(random, V + 1), 1, length)


@marks(4)
def honest(work, random, V=3, width=3, length=4):
    """Each sequence has the log probability that the model gives it."""
    run(work, Model(random, V + 1), width + 1, length + 1)


@marks(3)
def exhaustive(work, random, V=2, length=3):
    """A beam that is wide enough finds every sequence, the likeliest first."""
    run(work, Model(random, V + 1), (V + 1) ** length + 1, length)


@marks(2, last=True)
def translates(work, random):
    """Cho's translator, once trained, translates with it."""

    def translate(model, source):
        def step(state, tokens):
            log_p, state = search.step(model, tuple(map(Tensor, state)), tokens)
            stay = np.where(np.arange(log_p.shape[1]) == EOS, 0, -np.inf)
            ended = np.asarray(tokens)[:, None] == EOS
            return np.where(ended, stay, log_p.numpy()), tuple(map(Tensor.numpy, state))

        state = tuple(map(Tensor.numpy, search.start(model, [source])))
        tokens, _ = work.beam_search(step, state, 5, 6)[0]
        return [v for v in tokens if v != EOS]

    model = small_translator(Cho, hidden=64)
    return train_briefly(model, search=lambda m, xs: [translate(m, x) for x in xs])
