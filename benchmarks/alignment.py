"""Alignment error rate of the IBM models against the Hansards gold links.

    python benchmarks/alignment.py FOLDER

FOLDER holds train.en, train.fr, test.en-fr (three bars between the sides) and
test.gold. As is usual for aligners, which learn without links, the models also train
on the text of the test pairs. They never see the gold links.
"""

import argparse
from pathlib import Path

from tinyattn.models.classic.ibm import IBM
from tinyattn.models.classic.links import (
    alignment_error_rate,
    flip,
    parse_gold,
    symmetrise,
)

FILES = ("train.en", "train.fr", "test.en-fr", "test.gold")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help=f"holds {', '.join(FILES)}")
    folder = parser.parse_args().folder
    if missing := [name for name in FILES if not (folder / name).is_file()]:
        parser.error(f"{folder} lacks {', '.join(missing)}; name the Hansards' folder.")
    english, french, test, gold_lines = (
        (folder / name).read_text(encoding="utf-8").lower().splitlines()
        for name in FILES
    )
    texts = [line.split("|||") for line in test] + [*zip(english, french, strict=True)]
    pairs = [(en.split(), fr.split()) for en, fr in texts]
    gold = [parse_gold(line) for line in gold_lines]

    print(f"AER in %, trained on {len(pairs):,} pairs and scored on {len(gold):,}\n")
    print("| Model | P(English given French) | P(French given English) | Symmetrised |")
    print("|---|---|---|---|")
    for name, rounds in [("Model 1", (5, 0)), ("Model 2", (5, 5))]:
        forward = IBM(pairs).fit(*rounds).links()[: len(gold)]
        reverse = IBM([(fr, en) for en, fr in pairs]).fit(*rounds).links()[: len(gold)]
        backward = [flip(links) for links in reverse]
        both = [symmetrise(a, b) for a, b in zip(forward, backward, strict=True)]
        rates = [alignment_error_rate(x, gold) for x in (forward, backward, both)]
        print(f"| {name} | {' | '.join(f'{100 * rate:.1f}' for rate in rates)} |")


if __name__ == "__main__":
    main()
