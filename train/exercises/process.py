"""Grade a file in a process of its own, so that a hang or a crash costs only that file.

This keeps accidents apart. It is no sandbox: the code can do all that its user can.
"""

import faulthandler
import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import tinyattn

from .catalog import Exercise, read_code
from .grader import Mark, grade
from .submission import FILE, quote

MARKS, STACK = "marks.jsonl", "stack.txt"  # what the child leaves in its scratch folder
START_SECONDS = 60  # Python's own start is not counted against the learner
MEMORY = 4 * 2**30


def grade_apart(exercise: Exercise, file: Path, seed: int, limit: float) -> list[Mark]:
    """The marks earned before an endless loop or a crash are kept."""
    home = str(Path(tinyattn.__file__).resolve().parent.parent)
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([home, os.environ.get("PYTHONPATH", home)]),
        "PYTHONOPTIMIZE": "",  # or the checks' asserts would be skipped
        "PYTHONHASHSEED": "0",
        "PYTHONBREAKPOINT": "0",
        "MPLBACKEND": "agg",
        "OPENBLAS_NUM_THREADS": "1",
    }
    arguments = map(str, [exercise.folder, file.resolve(), seed, limit])
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        results, stack = Path(scratch, MARKS), Path(scratch, STACK)
        try:
            done = subprocess.run(
                [sys.executable, "-m", __name__, *arguments],
                cwd=scratch,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                timeout=limit + START_SECONDS,
            )
        except subprocess.TimeoutExpired:
            results.touch()
            dump = "Timeout"
        else:
            if not stack.exists():  # that is no fault of the learner's
                said = done.stderr.decode("utf-8", "replace")
                raise RuntimeError(f"The grading process did not start:\n{said}")
            dump = stack.read_text("utf-8", "replace")
        lines = results.read_text("utf-8").split("\n")[:-1]  # whole lines only

    marks = [Mark(**json.loads(line)) for line in lines]
    why = stopped(dump, read_code(file), limit)
    for p in exercise.properties[len(marks) :]:
        marks.append(Mark(p.title, p.marks, 0, *why))
        why = "This was not reached.", ""
    return marks


def stopped(dump: str, code: str, limit: float) -> tuple[str, str]:
    """Why the child ended early, and a hint. `dump` lists its innermost frame first."""
    frame = re.search(rf'File "{FILE}", line (\d+)', dump)
    line = quote(code, int(frame[1])) if frame else ""
    if dump.startswith("Timeout"):
        hint = "Is there an endless loop? If it is only slow, raise --time-limit."
        return f"{line}Still running after {limit:g} seconds.", hint
    return f"{line}Python itself stopped.", "It crashed, or something ended it."


def child(folder: str, file: str, seed: str, limit: str) -> None:
    if sys.platform == "linux":  # a list that grows for ever must not sink the machine
        import resource

        if resource.getrlimit(resource.RLIMIT_DATA)[0] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    with open(MARKS, "w", encoding="utf-8") as results, open(STACK, "wb") as stack:
        os.dup2(sys.stdout.fileno(), sys.stderr.fileno())  # nobody listens any more
        os.chdir(tempfile.mkdtemp(dir="."))  # for any files that the learner writes
        # Unlike a thread or a signal, this works everywhere and during a call into C.
        faulthandler.enable(stack)
        faulthandler.dump_traceback_later(float(limit), file=stack, exit=True)
        for mark in grade(Exercise(Path(folder)), read_code(Path(file)), int(seed)):
            print(json.dumps(asdict(mark)), file=results, flush=True)
    os._exit(0)  # without waiting for any thread that the learner started


if __name__ == "__main__":
    child(*sys.argv[1:])
