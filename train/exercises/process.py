"""Grading in another process, so that a hang or a crash costs only that answer.

This guards against accidents. It is not a sandbox: the code can do all that you can.
"""

import faulthandler
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import tinyattn

from ..errors import InputError
from .catalog import Checks
from .code import MINE, Code
from .grader import Grading, Mark, grade

STACK, ERRORS = "stack.txt", "errors.txt"  # what the child leaves in its folder
START_SECONDS = 60  # Python's own start is not counted against the learner
MEMORY = 4 * 2**30


@contextmanager
def apart(seed: int, limit: float) -> Iterator[Grading]:
    """A function that grades. Its process is replaced only after a hang or a crash."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        worker = Worker(Path(scratch), seed, limit)
        try:
            yield worker.grade
        finally:
            worker.stop()


class Worker:
    def __init__(self, folder: Path, seed: int, limit: float) -> None:
        self.folder, self.seed, self.limit = folder, seed, limit
        self.process: Any = None

    def start(self) -> None:
        home = str(Path(tinyattn.__file__).resolve().parent.parent)
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join([home, os.environ.get("PYTHONPATH", home)]),
            "PYTHONOPTIMIZE": "",  # or the checks' asserts would be skipped
            "PYTHONHASHSEED": "0",
            "PYTHONBREAKPOINT": "0",
            "MPLBACKEND": "agg",
            "OPENBLAS_NUM_THREADS": "1",
        }
        with (self.folder / ERRORS).open("wb") as errors:
            self.process = subprocess.Popen(
                [sys.executable, "-m", __name__, str(self.seed), str(self.limit)],
                cwd=self.folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
            )

    def stop(self) -> None:
        if self.process:
            with suppress(OSError), self.process:
                self.process.kill()
            self.process = None

    def grade(self, checks: Checks, code: Code) -> list[Mark]:
        """The marks earned before an endless loop or a crash are kept."""
        if not self.process:
            self.start()
        properties = checks.properties
        marks: list[Mark] = []
        guard = threading.Timer(self.limit + START_SECONDS, self.process.kill)
        guard.start()
        try:
            job = json.dumps({"file": str(checks.file), "code": vars(code)})
            with suppress(OSError):  # if it did not start, that is reported below
                self.process.stdin.write(job.encode() + b"\n")
                self.process.stdin.flush()
            for _ in properties:
                if not (line := self.process.stdout.readline()).endswith(b"\n"):
                    break
                if isinstance(said := json.loads(line), str):
                    raise InputError(said)
                marks.append(Mark(**said))
        finally:
            guard.cancel()
        if len(marks) < len(properties):
            self.stop()
            why = self.why_it_stopped(code)
            for p in properties[len(marks) :]:
                marks.append(Mark(p.title, p.marks, 0, *why))
                why = "This was not reached.", ""
        return marks

    def why_it_stopped(self, code: Code) -> tuple[str, str]:
        """A message and a hint. The stack lists its innermost frame first."""
        if not (self.folder / STACK).exists():  # the learner's code has not run yet
            said = (self.folder / ERRORS).read_text("utf-8", "replace")
            raise RuntimeError(f"The grading process did not start:\n{said}")
        stack = (self.folder / STACK).read_text("utf-8", "replace")
        frame = re.search(rf'File "({MINE}\w*)", line (\d+)', stack)
        line = code.quote(frame[1], int(frame[2])) if frame else ""
        if stack.startswith("Timeout"):
            hint = "Is there an endless loop? If it is only slow, raise --time-limit."
            return f"{line}Still running after {self.limit:g} seconds.", hint
        return f"{line}Python itself stopped.", "It crashed, or something ended it."


def child(seed: str, limit: str) -> None:
    """Read a job from each line, and answer with a line for each mark."""
    if sys.platform == "linux":  # a list that keeps growing must not use all memory
        import resource

        if resource.getrlimit(resource.RLIMIT_DATA)[0] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    with (
        open(os.dup(0)) as jobs,
        open(os.dup(1), "w") as results,
        open(STACK, "wb") as stack,
    ):
        for stream in (0, 1, 2):  # the learner's code gets none of the three
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        os.chdir(tempfile.mkdtemp(dir="."))  # for any files that the learner writes
        faulthandler.enable(stack)
        for job in map(json.loads, jobs):
            # Unlike a thread or a signal, this works everywhere, even in a call into C.
            faulthandler.dump_traceback_later(float(limit), file=stack, exit=True)
            checks, code = Checks(Path(job["file"])), Code(**job["code"])
            try:
                for mark in grade(checks, code, int(seed)):
                    print(json.dumps(asdict(mark)), file=results, flush=True)
            except InputError as error:  # the check is at fault
                print(json.dumps(str(error)), file=results, flush=True)
            faulthandler.cancel_dump_traceback_later()
    os._exit(0)  # without waiting for any thread that the learner started


if __name__ == "__main__":
    child(*sys.argv[1:])
