import itertools

import numpy as np

from tinyattn import Tensor
from tinyattn.models import Cho, fused, search
from tinyattn.models.symbols import BOS, EOS
from tinyattn.train.exercises import expect, marks, small_translator, train_briefly

FORBIDDEN = [search, fused]


class Model:
    """Both parts of its state spell out what a row has read: 1, 12, 120 and so on."""

    def __init__(self, random, V):
        self.V, self.seed, self.asked = V, random.integers(1000), []
        self.start = np.ones(1, int), np.ones(1, int)

    def log_p(self, read):
        chances = np.random.default_rng([self.seed, read]).dirichlet([3] * self.V)
        return np.log(chances).round(3)

    def __call__(self, state, tokens):
        h, c = map(np.asarray, state)
        assert len(h) == len(c) == len(tokens) and (h == c).all(), (
            "The parts of one row's state come from different prefixes."
        )
        assert not self.asked or h.min() >= min(self.asked[-1][1]), (
            "The state is from before the last step, so a token is forgotten."
        )
        read = 10 * h + tokens
        self.asked.append((h, read))
        return np.array([self.log_p(row) for row in read]), (read, read.copy())

    def score(self, tokens):
        read = itertools.accumulate([1, BOS, *tokens], lambda h, token: 10 * h + token)
        return sum(
            self.log_p(h)[v] for h, v in zip(list(read)[1:], tokens, strict=False)
        )

    def hint(self):
        if all(
            (now == np.resize(before, len(now))).all()
            for (_, before), (now, _) in itertools.pairwise(self.asked)
        ):
            return "A state stays in its row, while the prefixes change places."
        return "The states move, but a prefix goes on from a state that is not its own."

    def __repr__(self):
        return f"a model of {self.V} tokens, whose state remembers all that it has read"


def run(work, model, width, length):
    found = work.beam_search(model, model.start, width, length)
    for tokens, total in found:
        what = f"the log probability of {[int(v) for v in tokens]}"
        expect(total, model.score(tokens), what, hint=model.hint())
    return found


@marks(1)
def greedy(work, random, V=3, length=4):
    """With a width of 1, it still takes the likeliest token at each step."""
    model = Model(random, V + 1)
    [(tokens, _)] = run(work, model, 1, length)
    want = [model.log_p(read[0]).max() for _, read in model.asked]
    expect(model.score(tokens), sum(want), "the log probability")
    expect(len(tokens), length, "the length")


@marks(4)
def honest(work, random, V=3, width=3, length=5):
    """Each sequence has the log probability that the model gives it."""
    found = run(work, Model(random, V + 1), width + 1, length + 1)
    expect(len(found), width + 1, "the number of sequences")


@marks(3)
def exhaustive(work, random, V=2, length=3):
    """A beam that is wide enough finds every sequence, the likeliest first."""
    model = Model(random, V + 1)
    everything = list(itertools.product(range(V + 1), repeat=length))
    found = run(work, model, len(everything), length)
    want = sorted(map(model.score, everything), reverse=True)
    expect([total for _, total in found], want, "the log probabilities")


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
