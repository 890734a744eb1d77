"""A folder that Gradescope takes as an autograder, with its own copy of tinyattn."""

import shlex
import shutil
from pathlib import Path

from ..errors import InputError
from .sandbox import sources, write_files

SETUP = """#!/usr/bin/env bash
set -e
apt-get update
apt-get install -y python3-venv
python3 -m venv /autograder/venv
/autograder/venv/bin/python -m pip install "numpy>=2" ipython matplotlib tqdm
"""
RUN = """#!/usr/bin/env bash
# Gradescope runs this for each submission, in a container that holds no other student's
# work. So no sandbox is needed: the answer runs as the user `nobody`.
cd "${{AUTOGRADER:-/autograder}}"
chmod -R a+rX source
mkdir -p results && chmod go-w results && rm -f results/results.json
PYTHONPATH="$PWD/source" "${{PYTHON:-venv/bin/python}}" -m tinyattn {} \\
    --trust --gradescope results/results.json
test -s results/results.json || echo \\
    '{{"score": 0, "output": "The autograder did not run. Tell your teacher."}}' \\
    > results/results.json
"""


def write_autograder(folder: Path, words: list[str], own: str | None = None) -> Path:
    """It will run `tinyattn WORDS`. `own` is a teacher's folder of exercises.

    Returns the zip of the folder.
    """
    archive = Path(f"{folder}.zip")
    for path in (folder, archive):
        if path.exists():
            raise InputError(f"{path} exists, and is left as it is. Change --out.")
    files = sources("tinyattn", "tinyattn.models", "tinyattn.train")
    if own:
        root = Path(own).expanduser().resolve()
        for file in root.rglob("*"):
            name = f"exercises/{root.name}/{file.relative_to(root).as_posix()}"
            if file.is_file() and "/." not in name and "/__pycache__/" not in name:
                files[name] = file.read_bytes()
        words = [*words, "--exercises", "source/exercises"]
    scripts = {"setup.sh": SETUP, "run_autograder": RUN.format(shlex.join(words))}
    write_files(folder, files | {name: text.encode() for name, text in scripts.items()})
    for name in scripts:
        (folder / name).chmod(0o755)
    shutil.make_archive(str(folder), "zip", folder)
    return archive
