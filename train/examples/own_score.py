"""Your own attention score: the closer a key is to the query, the higher it scores.

python -m tinyattn.train.examples.own_score [STEPS]
"""

import sys

from tinyattn import Tensor, nn
from tinyattn.models import Luong
from tinyattn.train import fit


class Distance(nn.Score):
    """e = -a |q - k|², where the sharpness a is learned."""

    def __init__(self) -> None:
        self.sharpness = nn.Parameter(0.5)

    def forward(self, query: Tensor, keys: Tensor) -> Tensor:
        gaps = query[..., :, None, :] - keys[..., None, :, :]  # (..., T, S, D)
        return -self.sharpness * (gaps * gaps).sum(axis=-1)


def build(vocab_size: int) -> Luong:
    model = Luong(vocab_size, width=64, hidden=64, dropout=0.0)
    model.attention.score = Distance()
    return model


def main(steps: int = 400) -> None:
    # `fit` checks the new score's gradient before it trains. The toy is synthetic.
    run = fit(build, "toy", steps=steps, settings={"lr": 0.02, "warmup": 50})
    print(run.translate(["The black cat sleeps in the garden."]))
    print(f"Sharpness: {run.model.attention.score.sharpness.item():.2f}")
    print(f"BLEU: {run.summary['bleu']:.1f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
