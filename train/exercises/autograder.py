"""A folder that Gradescope takes as an autograder, with its own copy of tinyattn."""

import shlex
import shutil
from pathlib import Path

import tinyattn
from tinyattn import models

from ..errors import InputError

SETUP = """#!/usr/bin/env bash
set -e
apt-get update
apt-get install -y python3-venv
python3 -m venv /autograder/venv
/autograder/venv/bin/python -m pip install "numpy>=2" tqdm
"""
RUN = """#!/usr/bin/env bash
# Gradescope runs this for each submission. The exit code 1 only means lost marks.
cd "${{AUTOGRADER:-/autograder}}"
PYTHONPATH="$PWD/source" "${{PYTHON:-venv/bin/python}}" -m tinyattn {} \\
    --gradescope results/results.json
test $? -le 1
"""


def write_autograder(folder: Path, words: list[str], own: str | None = None) -> Path:
    """It will run `tinyattn WORDS`. `own` is a teacher's folder of exercises.

    Returns the zip of the folder.
    """
    archive = Path(f"{folder}.zip")
    for path in (folder, archive):
        if path.exists():
            raise InputError(f"{path} exists, and is left as it is. Change --out.")
    copied = {
        Path(tinyattn.__file__).parent: "tinyattn",
        Path(models.__file__).parent: "tinyattn/models",
        Path(__file__).parents[1]: "tinyattn/train",
    }
    if own:
        copied[Path(own).expanduser()] = "exercises"
        words = [*words, "--exercises", "source/exercises"]
    hidden = shutil.ignore_patterns("__pycache__", ".*")

    def ignore(parent: str, entries: list[str]) -> set[str]:
        """The new folder may be inside a copied one, and must not copy itself."""
        itself = {x for x in entries if Path(parent, x).resolve() == folder.resolve()}
        return hidden(parent, entries) | itself

    for source, name in copied.items():
        shutil.copytree(source, folder / name, ignore=ignore, dirs_exist_ok=True)
    scripts = {"setup.sh": SETUP, "run_autograder": RUN.format(shlex.join(words))}
    for name, text in scripts.items():
        (folder / name).write_bytes(text.encode())  # with Linux's line ends
        (folder / name).chmod(0o755)
    shutil.make_archive(str(folder), "zip", folder)
    return archive
