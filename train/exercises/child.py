"""The process that runs a learner's code. process.py starts it, and talks to it.

It reads a job from each line of its input. It answers with READY, and then with a line
of JSON for each mark. Any other output tells why the process had to stop.
"""

import faulthandler
import json
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from .catalog import Checks
from .code import Code
from .grader import grade

READY = "Ready to run the learner's code.\n"
MEMORY = 2 * 2**30
NOBODY = 65534  # the user and the group that own nothing


def serve(set_alarm: Callable[[float], None] | None = None) -> None:
    """In the sandbox, which has no threads, `set_alarm(seconds)` arranges a SIGINT."""
    with open(os.dup(0)) as jobs, open(os.dup(1), "w") as results:

        def time_is_up(*_: object) -> None:
            print("Timeout", file=results, flush=True)
            faulthandler.dump_traceback(results, all_threads=False)
            os._exit(1)

        for job in map(json.loads, jobs):
            checks = Checks(Path(job["file"]))
            if not checks.file.exists():  # the sandbox cannot see a teacher's folder
                checks.file.parent.mkdir(parents=True, exist_ok=True)
                checks.file.write_text(job["checks"], "utf-8")
            assert checks.properties
            if job["as_nobody"] and os.geteuid() == 0:
                os.chown(".", NOBODY, NOBODY)
                os.setgroups([])
                os.setgid(NOBODY)
                os.setuid(NOBODY)
            for stream in (0, 1, 2):  # the learner's code gets none of the three
                os.dup2(os.open(os.devnull, os.O_RDWR), stream)
            print(READY, end="", file=results, flush=True)
            if set_alarm:
                signal.signal(signal.SIGINT, time_is_up)
                set_alarm(job["limit"])
            else:  # unlike a signal, this works on Windows, and in a call into C
                faulthandler.enable(results)
                faulthandler.dump_traceback_later(job["limit"], file=results, exit=True)
            for mark in grade(checks, Code(**job["code"]), job["seed"]):
                texts = [mark.message, mark.hint, mark.input, mark.printed]
                said = [mark.property, mark.marks, *(text[:20_000] for text in texts)]
                print(json.dumps(said), file=results, flush=True)
    os._exit(0)  # without waiting for any thread that the learner started


if __name__ == "__main__":
    if sys.platform == "linux":  # a list that keeps growing must not use all memory
        import resource

        if resource.getrlimit(resource.RLIMIT_DATA)[0] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (2 * MEMORY, 2 * MEMORY))
    serve()
