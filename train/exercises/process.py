"""Grading in another process, so that a hang or a crash costs only that answer.

The process is a plain Python with the user's rights, or the one in sandbox.py. Nothing
that it says is trusted: it can only pass or fail the properties that it was asked for.
"""

import json
import os
import queue
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

import tinyattn

from ..errors import InputError
from . import child
from .catalog import Checks
from .code import MINE, Code, has_cells, imported
from .grader import Mark, total
from .sandbox import SLOWER, Sandbox

START_SECONDS = 120  # Python's own start is not counted against the learner
ENDLESS = "Is there an endless loop? If it is only slow, raise --time-limit."
ENVIRONMENT = {
    "PYTHONOPTIMIZE": "",  # or the checks' asserts would be skipped
    "PYTHONHASHSEED": "0",
    "PYTHONBREAKPOINT": "0",
    "MPLBACKEND": "agg",
    "OPENBLAS_NUM_THREADS": "1",
}


@dataclass(frozen=True)
class Conditions:
    """What is the same for every answer of one command."""

    seed: int
    limit: float  # in seconds
    sandbox: Sandbox | None = None
    as_nobody: bool = False  # whether to give up the rights of root
    cancelled: threading.Event = field(default_factory=threading.Event)


class Worker:
    """Grades one student's answers. Its process is started when it is needed."""

    def __init__(self, conditions: Conditions) -> None:
        self.conditions = conditions
        self.process: Any = None

    def grade(self, checks: Checks, code: Code) -> list[Mark]:
        is_used = self.process is not None
        marks = self.attempt(checks, code)
        failed = [mark for mark in marks if not mark.marks]
        if failed and is_used and not code.main and failed[0].hint != ENDLESS:
            self.close()  # the student's previous exercise may have changed the library
            marks = self.attempt(checks, code)
        if not (self.process or total(marks)) and has_cells(code.files[code.main]):
            # The cell that never ended may have nothing to do with this answer.
            again = self.attempt(checks, replace(code, only_definitions=True))
            marks = max(marks, again, key=total)
        return marks

    def caveat(self, code: Code) -> str:
        """What to tell the teacher about an answer that has lost marks."""
        sandbox = self.conditions.sandbox
        names = {name for text in code.files.values() for name in imported(text)}
        lacking = names & sandbox.lacks - {"matplotlib", *code.files} if sandbox else ()
        return f"it imports {min(lacking)}, which the sandbox lacks" if lacking else ""

    def start(self) -> None:
        self.scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        home = str(Path(tinyattn.__file__).resolve().parent.parent)
        path = os.pathsep.join([home, os.environ.get("PYTHONPATH", home)])
        command, folder = [sys.executable, "-m", child.__name__], self.scratch.name
        if sandbox := self.conditions.sandbox:
            command, folder = sandbox.command(), str(sandbox.folder)
        self.process = subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | ENVIRONMENT | {"PYTHONPATH": path},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,  # so that `close` also ends the processes it starts
        )
        self.lines: queue.Queue[str] = queue.Queue()
        in_background(read_lines, self.process.stdout, self.lines)

    def close(self) -> None:
        if self.process:
            with suppress(OSError):
                if sys.platform != "win32":
                    os.killpg(self.process.pid, signal.SIGKILL)
            self.process.kill()
            self.process.wait()
            with suppress(OSError):
                self.process.stdin.close()
            self.scratch.cleanup()
            self.process = None

    def attempt(self, checks: Checks, code: Code) -> list[Mark]:
        """The marks earned before an endless loop or a crash are kept."""
        sandbox = self.conditions.sandbox
        limit = self.conditions.limit * (SLOWER if sandbox else 1)
        self.begin(checks, code, limit)
        deadline = time.monotonic() + limit + 2  # by then it should have stopped itself
        marks: list[Mark] = []
        said = ""
        for p in checks.properties:
            while not (
                mark := as_mark(line := self.listen(deadline), p.title, p.marks)
            ):
                said += line
                if not line.endswith("\n"):
                    self.close()
                    why = why_it_stopped(said, code, limit)
                    for p in checks.properties[len(marks) :]:
                        marks.append(Mark(p.title, p.marks, 0, *why))
                        why = "This was not reached.", ""
                    return marks
            marks.append(mark)
        return marks

    def begin(self, checks: Checks, code: Code, limit: float) -> None:
        """Send the job, and wait until the learner's code is about to run."""
        is_used, sandbox = self.process is not None, self.conditions.sandbox
        if not is_used:
            self.start()
        file = checks.file
        job = {
            "file": f"/checks/{file.parent.name}/{file.name}" if sandbox else str(file),
            "checks": checks.text,
            "code": vars(code) | {"optional": sandbox.installed if sandbox else []},
            "seed": self.conditions.seed,
            "limit": limit,
            "as_nobody": self.conditions.as_nobody,
        }
        in_background(write_line, self.process.stdin, json.dumps(job))
        deadline, said = time.monotonic() + START_SECONDS, ""
        while (line := self.listen(deadline)) != child.READY and line.endswith("\n"):
            said = line.strip() or said
        if line != child.READY:
            self.close()
            if is_used:  # the previous answer has broken the process
                return self.begin(checks, code, limit)
            where = " in the sandbox, which has only NumPy" if sandbox else ""
            raise InputError(f"Could not start {file}{where}: {said or line}")
        return None

    def listen(self, deadline: float) -> str:
        """The next line. If there will be none, a text that has no line end."""
        sandbox = self.conditions.sandbox
        while time.monotonic() < deadline:
            if self.conditions.cancelled.is_set():
                raise KeyboardInterrupt
            if sandbox and sandbox.memory_of(self.process.pid) > child.MEMORY:
                return "Memory"
            with suppress(queue.Empty):
                return self.lines.get(timeout=0.1)
        return "Timeout"


def in_background(f: Any, *arguments: Any) -> None:
    """A pipe can block for ever, so only threads that nobody waits for use it."""
    threading.Thread(target=f, args=arguments, daemon=True).start()


def write_line(pipe: IO[bytes], line: str) -> None:
    with suppress(OSError, ValueError):  # the process has ended
        pipe.write(line.encode() + b"\n")
        pipe.flush()


def read_lines(pipe: IO[bytes], lines: "queue.Queue[str]") -> None:
    """Up to 20 MB in all, and then an empty text."""
    room = 20_000_000
    with pipe:
        while line := pipe.readline(room):
            room -= len(line)
            lines.put(line.decode("utf-8", "replace").replace("\r\n", "\n"))
    lines.put("")


def as_mark(line: str, title: str, out_of: int) -> Mark | None:
    with suppress(ValueError, TypeError, RecursionError):
        name, passed, *texts = json.loads(line)
        if name == title:
            return Mark(title, out_of, out_of if passed else 0, *map(str, texts))
    return None


def why_it_stopped(said: str, code: Code, limit: float) -> tuple[str, str]:
    """A message and a hint. `said` may hold a stack, with its innermost frame first."""
    frame = re.search(rf'File "({MINE}\w*)", line (\d{{1,9}})', said)
    line = code.quote(frame[1], int(frame[2])) if frame else ""
    if re.search("^Timeout", said, re.M):
        return f"{line}Still running after {limit:g} seconds.", ENDLESS
    if said.endswith("Memory"):
        return "It ran out of memory.", "Does something grow for ever?"
    return f"{line}Python itself stopped.", "It crashed, or something ended it."
