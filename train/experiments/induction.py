"""Which heads let GPT-2 copy a sequence, and what is lost without them?

They are called induction heads (Olsson et al. 2022).
Show a model some random tokens twice. Nothing can predict the first copy. In the
second, the next token is the one that followed this token the first time, and an
induction head looks exactly there. Find those heads, silence them, and the loss rises.
"""

from argparse import ArgumentParser
from typing import Any

import numpy as np

from tinyattn import nn, noise
from tinyattn.models import LanguageModel, Translator
from tinyattn.train import InputError, load
from tinyattn.train.console import say
from tinyattn.train.experiments.kit import Args, Report, charts, main
from tinyattn.train.experiments.kit.silencing import Head, silenced

USUAL = "hf:openai-community/gpt2"
LENGTH, SEQUENCES = 30, 8  # tokens in each copy; sequences to search and to test on
SHARES = [0.02, 0.04, 0.08, 0.12]  # of the heads, to be silenced together
CONTROLS = 3  # draws of as many other heads


def flags(parser: ArgumentParser) -> None:
    about = f"a published language model, or a run of lm (default: {USUAL})"
    parser.add_argument("--run", metavar="RUN", help=about)


def repeated(model: Translator, random: np.random.Generator) -> np.ndarray:
    """(B, 2 LENGTH). No token comes twice in one copy, if there are enough."""
    tokens = np.arange(4, len(model.embedding.weight) - 1)
    few = len(tokens) < LENGTH
    rows = [random.choice(tokens, LENGTH, replace=few) for _ in range(SEQUENCES)]
    return np.tile(rows, 2)


def read(model: Translator, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean loss at each position, and each head's induction score."""
    with model.evaluating():
        features, maps = model(ids[:, :0], ids)
        losses = [  # one row at a time, because a row has V logits at each position
            nn.cross_entropy(model.output(row), gold, reduction="none").numpy()
            for row, gold in zip(features, ids, strict=True)
        ]
    # Position t reads token t - 1. Token t stood before at position t - LENGTH + 1.
    t = np.arange(LENGTH + 1, 2 * LENGTH)
    weights = np.stack([a.numpy() for a in maps.values()])  # (layers, B, H, T, T)
    return np.mean(losses, axis=0), weights[..., t, t - LENGTH + 1].mean(axis=(1, 3))


def measure(args: Args, report: Report) -> None:
    name = args.run or ("an untrained model" if args.quick else USUAL)
    with noise.seeded(0):
        tiny = LanguageModel(12, width=8, ffn=6, heads=2, layers=2)
    model = tiny if args.quick and not args.run else load(name).model
    if not isinstance(model, LanguageModel):
        raise InputError(f"{name} is no language model. Name one, such as {USUAL}.")
    random = np.random.default_rng(0)
    _, scores = read(model, repeated(model, random))
    ranked = sorted(np.ndindex(scores.shape), key=lambda place: -scores[place])
    heads = [("decoder", layer, number) for layer, number in ranked]
    test = repeated(model, random)

    def losses(without: list[Head]) -> np.ndarray:
        with silenced(model, without):
            return read(model, test)[0]

    def second(by_position: np.ndarray) -> float:
        return float(by_position[LENGTH + 1 :].mean())

    say(f"Silencing some of {len(heads)} heads...")
    whole = losses([])
    rows: list[Any] = [[0, second(whole), second(whole)]]
    for count in sorted({max(1, round(share * len(heads))) for share in SHARES}):
        draws = [random.permutation(range(count, len(heads))) for _ in range(CONTROLS)]
        others = [losses([heads[i] for i in draw[:count]]) for draw in draws]
        without = losses(heads[:count])
        rows.append([count, second(without), list(map(second, others))])

    title = f"The heads of {name} that look most at the token to be copied"
    best = [[a + 1, b + 1, scores[a, b]] for a, b in ranked[:5]]
    report.rows(title, ["Layer", "Head", "Mean weight on it"], best, ".2f")
    columns = ["Heads silenced", "The best induction heads", "Other heads, at random"]
    report.rows("The loss per token on the second copy", columns, rows, ".2f")
    last = dict(zip(columns[1:], rows[-1][1:], strict=True))
    report.rank(f"loss with {count} silenced", last, form=".2f")
    report.note(
        f"On the first copy the loss is {whole[:LENGTH].mean():.2f}. The heads are "
        f"found on {SEQUENCES} sequences of {LENGTH} random tokens, and the loss is "
        f"measured on {SEQUENCES} others. ± is over {CONTROLS} draws of heads."
    )

    left, right = report.panels(2, (9.5, 3.6), width_ratios=[2, 3])
    layers, numbers = (range(1, n + 1) for n in scores.shape)
    image = charts.heat(left, scores, layers, numbers)
    left.set(xlabel="head", ylabel="layer", title="Weight on the token to be copied")
    report.figure.colorbar(image, ax=left)
    x = range(1, 2 * LENGTH + 1)
    right.plot(x, whole, charts.BLUE, label="every head")
    right.plot(x, without, charts.ORANGE, label=f"without {count} induction heads")
    right.plot(x, np.mean(others, axis=0), "#999999", label=f"without {count} others")
    right.axvline(LENGTH + 0.5, color="black", linewidth=0.6)
    right.set(xlabel="position", ylabel="loss", ylim=(0, None))
    right.set_title("Random tokens, and then the same again")
    right.legend(frameon=False, loc="lower left", fontsize="small")


if __name__ == "__main__":
    main()
