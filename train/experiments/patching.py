"""With which heads does GPT-2 find the name that comes next?

"When Mary and John went to the store, John gave a drink to" goes on with Mary (Wang et
al. 2022). Give the model the sentence with three other names, and it has no reason to
prefer Mary to John. Now patch one head: at the last token, put back what it gave for
the true sentence. If Mary takes the lead again, that head carries the answer. The
patching itself is in examples/patch_heads.py.
"""

from argparse import ArgumentParser
from typing import Any

import numpy as np

from tinyattn.models import LanguageModel
from tinyattn.train import InputError, load
from tinyattn.train.examples.patch_heads import patched
from tinyattn.train.experiments.kit import Args, Report, charts, main

USUAL, PROMPTS = "hf:openai-community/gpt2", 8
FIND = "When {} and {} went to the store, {} gave a drink to"
CONFIRM = "After {} and {} had lunch at the school, {} handed a book to"
NAMES = {
    FIND: ["Mary", "John", "Tom", "Sarah", "Paul", "Anna", "James", "Kate"],
    CONFIRM: ["Alice", "Bob", "David", "Laura", "Mark", "Emma", "Peter", "Lisa"],
}


def flags(parser: ArgumentParser) -> None:
    about = f"a published language model, or a run of lm (default: {USUAL})"
    parser.add_argument("--run", metavar="RUN", help=about)


def prompts(ids: Any, text: str) -> list[np.ndarray]:
    """The ids of the true prompts, of the others, and of the right and wrong names."""
    token = {name: ids(f"to {name}")[len(ids("to")) :] for name in NAMES[text]}
    if len({x[0] for x in token.values() if len(x) == 1}) < len(token):
        raise InputError(f"The model needs one token for each of {', '.join(token)}.")
    random, rows = np.random.default_rng(0), []
    for i in range(PROMPTS):
        right, wrong, *others = random.choice(NAMES[text], 5, replace=False)
        pair = [right, wrong] if i % 2 else [wrong, right]  # so the order is no clue
        true, other = text.format(*pair, wrong), text.format(*others)
        rows.append([ids(true), ids(other), *token[right], *token[wrong]])
    return [np.array(column) for column in zip(*rows, strict=True)]


def measure(args: Args, report: Report) -> None:
    if args.quick and not args.run:  # an untrained model, with a number for each word
        words = " ".join([FIND, CONFIRM, *NAMES[FIND], *NAMES[CONFIRM]]).split()
        model: Any = LanguageModel(len(words), width=8, ffn=6, heads=2, layers=2)
        ids: Any = lambda text: [words.index(word) for word in text.split()]  # noqa: E731
    else:
        run = load(args.run or USUAL)
        model, ids = run.model, run.ids
    with model.evaluating():
        results = [patched(model, *prompts(ids, text)) for text in NAMES]
    (_, _, found), (_, _, again) = results
    strongest = sorted(np.ndindex(found.shape), key=lambda head: -abs(found[head]))[:6]
    rank = {head: int((abs(again) >= abs(again[head])).sum()) for head in strongest}
    rows = [[f"{a}.{b}", found[a, b], again[a, b], rank[a, b]] for a, b in strongest]
    title = "The heads that change the right name's lead most, as layer.head from 0"
    report.rows(title, ["Head", "Change", "On new prompts", "Rank there"], rows, "+.2f")

    panels, most = report.panels(2, (9.5, 3.8)), max(abs(found).max(), abs(again).max())
    for axes, text, (best, base, added) in zip(panels, NAMES, results, strict=True):
        shown = text.format("A", "B", "B")
        report.note(
            f'On {PROMPTS} prompts like "{shown}", the logit of A leads that of B by '
            f"{best:.2f}. With other names in the prompt, it leads by {base:.2f}."
        )
        layers, heads = map(range, added.shape)
        image = charts.heat(axes, added, layers, heads, cmap="RdBu")
        image.set_clim(-most, most)
        axes.set(xlabel="head", ylabel="layer")
        axes.set_title(shown, fontsize="medium")
    report.figure.colorbar(image, ax=panels, label="change in the right name's lead")


if __name__ == "__main__":
    main()
