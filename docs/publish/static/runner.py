"""Runs a block of the book, or grades a reader's work. In the page, Pyodide runs it."""

import ast
import contextlib
import io
import json
import linecache
import shutil
import sys
import tempfile
import traceback
from base64 import b64encode
from pathlib import Path

from tinyattn.train.exercises import grader
from tinyattn.train.exercises.catalog import exercises
from tinyattn.train.exercises.code import Code
from tinyattn.train.exercises.report import Grade, listed
from tinyattn.train.track import marking, stages

MOST_PRINTED = 20_000  # characters, so that an endless loop cannot fill the page
namespace = {"__name__": "__main__"}  # shared by the blocks of one chapter


def run_block(code, names, title="<block>"):
    """As in a notebook, a picture on the last line is shown. Returns its SVG."""
    linecache.cache[title] = len(code), None, code.splitlines(True), title
    body = ast.parse(code, title).body
    ends_in_value = body and isinstance(body[-1], ast.Expr)
    last = body.pop() if ends_in_value else ast.parse("None").body[0]
    exec(compile(ast.Module(body, []), title, "exec"), names)
    value = eval(compile(ast.Expression(last.value), title, "eval"), names)
    if hasattr(value, "svg"):
        return value.svg()
    if value is not None:
        print(repr(value))
    return None


def run(code, title):
    svg = run_block(code, namespace, title)
    return {"pictures": [svg] if svg else []}


def run_file(code):
    """An exercise, as `python FILE` would run it. Shows the pictures that it saves."""
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        run_block(code, {"__name__": "__main__"}, "<your file>")
        return {
            "pictures": [x.read_text("utf-8") for x in sorted(Path().glob("*.svg"))]
        }


def check_exercise(name, code, seed):
    marks, checks = [], exercises()[name].checks
    for mark in grader.grade(checks, Code({"": code}), seed):
        marks.append(mark)
        print(".", end="")  # a sign of progress
    grade = Grade(f"{name}.py", seed, name, marks)
    print(f"\n{grade}")
    return {"passed": grade.passed}


def project_of(work):
    """The reference stands in for each stage that the reader has not begun."""
    others = {k: s.reference for k, s in stages.STAGES.items() if k not in work}
    return marking.Project(work, others)


def check_stage(name, work, seed):
    def grade(checks, code):
        return list(grader.grade(checks, code, seed))

    verdict = marking.verdict(project_of(work), stages.STAGES[name], grade)
    print(listed(verdict.evidence or verdict.marks))
    print(f"{name}.py: {verdict.status()}")
    if verdict.evidence:
        print(f"To use our {verdict.fault_in}.py instead, press Reset on its page.")
    return {"passed": verdict.passed}


def pack(work):
    """The folder that `tinyattn build check` grades, as a zip."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "my")
        stages.start(folder)
        for name, code in work.items():
            (folder / f"{name}.py").write_text(code, "utf-8")
            for earlier in set(stages.STAGES[name].earlier) - set(work):
                stages.skip(stages.STAGES[earlier], folder)
        archive = shutil.make_archive(str(folder), "zip", scratch, "my")
        return {"zip": b64encode(Path(archive).read_bytes()).decode()}


class Printing(io.TextIOBase):
    def __init__(self, show):
        self.show, self.count = show, 0

    def write(self, text):
        room = MOST_PRINTED - self.count
        self.count += len(text)
        if len(text) <= room:
            self.show(text)
        elif room >= 0:
            self.show(text[:room] + "\n(The rest is not shown.)\n")
        return len(text)


class NoKeyboard(io.TextIOBase):
    def readline(self):
        raise EOFError("input() does not work in the page. Put the value in the code.")


REQUESTS = {f.__name__: f for f in (run, run_file, check_exercise, check_stage, pack)}


def answer(request, show):
    """From the page's request to its answer, both JSON. `show` gets what is printed."""
    name, *arguments = json.loads(request)
    sys.stdin, sys.stdout = NoKeyboard(), Printing(show)
    sys.stderr = sys.stdout
    try:
        return json.dumps(REQUESTS[name](*arguments))
    except BaseException as error:
        report = traceback.TracebackException.from_exception(error)
        own = [frame for frame in report.stack if frame.filename.startswith("<")]
        lines = [*traceback.format_list(own[-4:]), *report.format_exception_only()]
        if isinstance(error, ModuleNotFoundError):
            lines.append("The page has only NumPy, tinyattn and Python's own library.")
        return json.dumps({"error": "".join(lines)})
