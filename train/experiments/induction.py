"""Induction heads: how GPT-2 copies what it has just read (Olsson et al. 2022).

Show a model some random tokens twice. Nothing can predict the first copy. In the
second, the next token is the one that followed this token the first time, and an
induction head looks exactly there. Find those heads, silence them, and the loss rises.
"""

import argparse

import numpy as np

import tinyattn as ta
from tinyattn import fused, nn
from tinyattn.models import LanguageModel, Translator
from tinyattn.train import InputError, load
from tinyattn.train.console import say
from tinyattn.train.experiments.kit import charts
from tinyattn.train.experiments.kit.harness import Cell, Experiment, Result, Table
from tinyattn.train.experiments.kit.silencing import Head, silenced
from tinyattn.train.pictures.plots import Figure, new_figure
from tinyattn.train.trainer import checks

USUAL = "hf:openai-community/gpt2"
LENGTH, SEQUENCES = 30, 8  # tokens in each copy; sequences to search and to test on
SHARES = [0.02, 0.04, 0.08, 0.12]  # of the heads, to be silenced together
CONTROLS = 3  # draws of as many other heads


def flags(parser: argparse.ArgumentParser) -> None:
    about = f"a published language model, or a run of lm (default: {USUAL})"
    parser.add_argument("--run", metavar="RUN", help=about)


def repeated(model: Translator, random: np.random.Generator) -> np.ndarray:
    """(B, 2 LENGTH). No token comes twice in one copy, if there are enough."""
    tokens = np.arange(4, len(model.embedding.weight) - 1)
    rows = [
        random.choice(tokens, LENGTH, replace=len(tokens) < LENGTH)
        for _ in range(SEQUENCES)
    ]
    return np.tile(rows, 2)


def read(model: Translator, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean loss at each position, and each head's induction score."""
    with model.evaluating(), fused.enabled():
        features, maps = model(ids[:, :0], ids)
        losses = [
            nn.cross_entropy(model.output(row), gold, reduction="none").numpy()
            for row, gold in zip(features, ids, strict=True)
        ]
    # Position t reads token t - 1. Token t stood before at position t - LENGTH + 1.
    t = np.arange(LENGTH + 1, 2 * LENGTH)
    weights = ta.stack(list(maps.values())).numpy()  # (layers, B, H, T, T)
    return np.mean(losses, axis=0), weights[..., t, t - LENGTH + 1].mean(axis=(1, 3))


def measure(args: argparse.Namespace) -> Result:
    name = args.run or ("an untrained model" if args.quick else USUAL)
    untrained = args.quick and not args.run
    model = checks.tiny(LanguageModel, {}) if untrained else load(name).model
    if not isinstance(model, LanguageModel):
        raise InputError(f"{name} is no language model. Name one, such as {USUAL}.")
    random = np.random.default_rng(0)
    _, scores = read(model, repeated(model, random))
    ranked = sorted(np.ndindex(scores.shape), key=lambda place: -scores[place])
    heads = [Head("decoder", *place) for place in ranked]
    test = repeated(model, random)

    def losses(without: list[Head]) -> np.ndarray:
        with silenced(model, without):
            return read(model, test)[0]

    def second(by_position: np.ndarray) -> float:
        return float(by_position[LENGTH + 1 :].mean())

    say(f"Silencing some of {len(heads)} heads...")
    whole = losses([])
    rows: list[list[Cell]] = [[0, second(whole), second(whole)]]
    for count in sorted({max(1, round(share * len(heads))) for share in SHARES}):
        draws = [random.permutation(range(count, len(heads))) for _ in range(CONTROLS)]
        others = [losses([heads[i] for i in draw[:count]]) for draw in draws]
        without = losses(heads[:count])
        rows.append([count, second(without), list(map(second, others))])

    best: list[list[Cell]] = [
        [a + 1, b + 1, float(scores[a, b])] for a, b in ranked[:5]
    ]
    title = f"The heads of {name} that look most at the token to be copied"
    columns = ["Heads silenced", "The best induction heads", "Other heads, at random"]
    tables = [
        Table(title, ["Layer", "Head", "Mean weight on it"], best, ".2f"),
        Table("The loss per token on the second copy", columns, rows, ".2f"),
    ]
    notes = [
        f"On the first copy the loss is {whole[:LENGTH].mean():.2f}. The heads are "
        f"found on {SEQUENCES} sequences of {LENGTH} random tokens, and the loss is "
        f"measured on {SEQUENCES} others. ± is over {CONTROLS} draws of heads."
    ]
    curves = {
        "every head": whole,
        f"without {count} induction heads": without,
        f"without {count} others": np.mean(others, axis=0),
    }
    return Result(tables, draw(scores, curves), notes)


def draw(scores: np.ndarray, curves: dict[str, np.ndarray]) -> Figure:
    figure = new_figure(9.5, 3.6)
    left, right = figure.subplots(1, 2, width_ratios=[2, 3])
    layers, heads = scores.shape
    edges = 0.5, heads + 0.5, layers + 0.5, 0.5
    image = left.imshow(scores, "Blues", vmin=0, vmax=1, aspect="auto", extent=edges)
    left.set(xlabel="head", ylabel="layer", title="Weight on the token to be copied")
    figure.colorbar(image, ax=left)
    for name, colour in zip(
        curves, [charts.BLUE, charts.ORANGE, "#999999"], strict=True
    ):
        right.plot(range(1, 2 * LENGTH + 1), curves[name], color=colour, label=name)
    right.axvline(LENGTH + 0.5, color="black", linewidth=0.6)
    right.set(xlabel="position", ylabel="loss", ylim=(0, None))
    right.set_title("Random tokens, and then the same again")
    right.legend(frameon=False, loc="lower left", fontsize="small")
    return figure


EXPERIMENT = Experiment(
    "induction",
    "Which heads let GPT-2 copy a sequence, and what is lost without them?",
    measure,
    flags,
)

if __name__ == "__main__":
    raise SystemExit(EXPERIMENT.main())
