"""How much there is to read, in code lines: no blanks, comments or docstrings.

python benchmarks/size.py
"""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

CORE = "tinyattn/tensor.py tinyattn/autograd.py"
TRANSLATOR = f"""{CORE} tinyattn/backend.py tinyattn/mode.py tinyattn/nest.py
    tinyattn/noise.py tinyattn/ops/[a-z]*.py tinyattn/optim.py tinyattn/nn/module.py
    tinyattn/nn/layers.py tinyattn/nn/loss.py tinyattn/nn/cells.py
    tinyattn/nn/recurrent.py tinyattn/nn/scores.py tinyattn/nn/attention.py
    models/symbols.py models/translator.py models/search.py train/by_hand.py"""
WHOLE = "tinyattn/**/*.py models/**/*.py train/**/*.py"
EXERCISES = "train/exercises/**/*.py"


def code_lines(source: str) -> int:
    prose: set[int] = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            prose.update(range(node.lineno, node.end_lineno + 1))
    return sum(
        number not in prose and line.strip()[:1] not in ("", "#")
        for number, line in enumerate(source.split("\n"), 1)
    )


def files(patterns: str) -> set[Path]:
    return {file for pattern in patterns.split() for file in ROOT.glob(pattern)}


def reading_path() -> set[Path]:
    """The files that the course links to. Each counts whole, if only a part is read."""
    text = "".join(page.read_text("utf-8") for page in files("docs/course/*.md"))
    return {ROOT / name for name in re.findall(r"\(\.\./\.\./([\w/]+\.py)\)", text)}


def main() -> None:
    parts = {
        "The core: tensor and autograd": files(CORE),
        "From Tensor to a trained attention translator": files(TRANSLATOR),
        "The reading path: all nine chapters": reading_path(),
        "The whole, without the exercises": files(WHOLE) - files(EXERCISES),
        "The exercises": files(EXERCISES),
    }
    print(f"{'':46}Files  Code lines")
    for name, paths in parts.items():
        lines = sum(code_lines(path.read_text("utf-8")) for path in paths)
        print(f"{name:46}{len(paths):5}{lines:12,}")


if __name__ == "__main__":
    main()
