"""How much there is to read, in code lines: no blanks, comments or docstrings.

python benchmarks/size.py
"""

import ast
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

CORE = "tinyattn/tensor.py tinyattn/autograd.py"
TEXTBOOK = """tinyattn/*.py tinyattn/ops/*.py tinyattn/nn/*.py tinyattn/optim/*.py
    models/*.py train/trainer/step.py"""
PUBLISHED = "models/pretrained/*.py"
SCRIPTS = "train/by_hand.py train/examples/*.py"
WHOLE = "tinyattn/**/*.py models/**/*.py train/**/*.py"
EXERCISES = "train/exercises/**/*.py train/track/**/*.py"
REFERENCE = "train/track/reference/*.py"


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


def main() -> None:
    whole = files(WHOLE) - files(EXERCISES)
    parts = {
        "The textbook": files(TEXTBOOK),
        "  its core: tensor and autograd": files(CORE),
        "The published models": files(PUBLISHED),
        "The toolbox": whole - files(f"{TEXTBOOK} {PUBLISHED} {SCRIPTS}"),
        "The scripts to copy": files(SCRIPTS),
        "All four": whole,
        "The exercises and the build track": files(EXERCISES),
        "  the track's reference": files(REFERENCE),
    }
    print(f"{'':36}Files  Code lines")
    for name, paths in parts.items():
        lines = sum(code_lines(path.read_text("utf-8")) for path in paths)
        print(f"{name:36}{len(paths):5}{lines:12,}")


if __name__ == "__main__":
    main()
