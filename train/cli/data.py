"""Show how a source is understood."""

import argparse
import json
import re
import statistics
from typing import Any

from ..command import SOURCES, add_shared
from ..console import printable, say
from ..data import Pair, split_words
from ..data.conversations import spoken
from ..data.corpus import from_parts, reading_notes
from ..data.formats.columns import Part
from ..data.lines import CONVERSATIONS, PIECE, UNITS, read_text
from ..data.named import TEXTS
from ..data.sources import read_parts
from ..errors import InputError
from ..systems.language import refuse_langs

EXAMPLES = 5
ABOUT_FILES = "name", "form", "encoding", "columns"


def flags(parser: argparse.ArgumentParser) -> None:
    add = add_shared(parser, "--langs --encoding")
    add("sources", nargs="+", metavar="SOURCE", help=SOURCES)
    add("--pairs", action="store_true", help="print each pair as read")
    add("--model", choices=["lm"], help="read it as a language model does")
    add("--running", action="store_true", help="as running text, as block_size does")


def main(args: argparse.Namespace) -> None:
    """Print a summary, or with --pairs every pair in the order of the files."""
    if args.model or args.running or args.sources[0] in TEXTS:
        refuse_langs(args.langs)
        parts = read_text(args.sources, args.encoding, False, args.running)
    else:
        parts = read_parts(args.sources, args.langs, args.encoding)
    distinct = {id(part): part for part in parts.values()}  # val may also be test
    everything = [pair for part in distinct.values() for pair in part.pairs]
    if (first := next(iter(parts.values()))).form == CONVERSATIONS:
        everything = [(spoken(source), answer) for source, answer in everything]
    if args.pairs:
        notes = reading_notes(args.sources, parts)
        lines = map("\t".join, everything)
        text = json.dumps(everything) if args.json else "\n".join(lines)
    else:
        report = summarize(parts, everything)
        try:
            corpus = from_parts(args.sources, parts)
        except InputError as error:  # readable, but nothing to train on
            notes = [*reading_notes(args.sources, parts), str(error)]
        else:
            notes = corpus.notes
            hashes = corpus.hashes()
            report["splits"] = dict(zip(hashes, corpus.sizes(), strict=True))
            report |= {"hashes": hashes, "tokenized": corpus.tokenized}
        text = json.dumps(report | {"notes": notes}) if args.json else describe(report)
    say(*notes)
    if re.search(r"\((question|prompt)", str(first.columns), re.IGNORECASE):
        say("A language model reads these as conversations. --model lm shows how.")
    print(text)


def summarize(parts: dict[str, Part], pairs: list[Pair]) -> dict[str, Any]:
    sides = zip(*pairs, strict=True)
    lengths = [[len(split_words(sentence)) for sentence in side] for side in sides]
    examples = pairs[:: max(1, len(pairs) // EXAMPLES)][:EXAMPLES]
    return {
        "files": [
            {key: getattr(p, key) for key in ABOUT_FILES} for p in parts.values()
        ],
        "langs": next(iter(parts.values())).langs,
        "pairs": len(pairs),
        "characters": sum(len(target) for _, target in pairs),
        "words": [{"median": statistics.median_low(n), "max": max(n)} for n in lengths],
        "examples": [(s, t if s else t[:PIECE]) for s, t in examples],
    }


def describe(report: dict[str, Any]) -> str:
    files = report["files"]
    rows = [("read", name) for name in dict.fromkeys(file["name"] for file in files)]
    for key in "form", "encoding":
        rows.append((key, ", ".join(dict.fromkeys(file[key] for file in files))))
    rows.append(("columns", " -> ".join(files[0]["columns"])))
    is_text = not report["words"][0]["max"]  # a language model's, with no sources
    unit = UNITS.get(files[0]["form"], "lines" if is_text else "pairs")
    rows.append(("languages", " -> ".join(report["langs"]) * (unit == "pairs")))
    count = report["characters" if unit == "characters" else "pairs"]
    rows.append((unit, f"{count:,}"))
    for split, count in report.get("splits", {}).items():
        rows.append((f"  {split}", f"{count:,} (hash {report['hashes'][split]})"))
    rows.append(("tokenised", "yes" if report.get("tokenized") else "no"))
    sides = ("", "length" * (unit == "lines")) if is_text else ("source", "target")
    for side, n in zip(sides, report["words"], strict=True):
        rows.append((side, f"median {n['median']} words, longest {n['max']}"))
    lines = (f"{key:<11}{value}" for key, value in rows if key and value)
    table = "\n".join(printable(line).replace("\n", "\\n") for line in lines)
    examples = (f"{s}\n{t}".strip() for s, t in report["examples"])
    return "\n\n".join([table, *examples])
