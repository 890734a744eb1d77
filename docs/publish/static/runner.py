"""Runs a block of the book, or grades a reader's work. In the page, Pyodide runs it."""

import ast
import io
import json
import linecache
import shutil
import tempfile
import traceback
from base64 import b64encode
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from tinyattn.train.exercises import grader
from tinyattn.train.exercises.catalog import exercises
from tinyattn.train.exercises.code import Code
from tinyattn.train.exercises.report import Grade, listed
from tinyattn.train.track import marking, stages

MOST_PRINTED = 20_000  # letters, so that an endless loop cannot fill the page
namespace = {"__name__": "__main__"}  # shared by the blocks of one chapter


def run_block(code, names, title="<block>"):
    """As in a notebook, a picture on the last line is shown. Returns its SVG."""
    linecache.cache[title] = len(code), None, code.splitlines(True), title
    body = ast.parse(code, title).body
    last = body.pop().value if body and isinstance(body[-1], ast.Expr) else None
    exec(compile(ast.Module(body, []), title, "exec"), names)
    value = last and eval(compile(ast.Expression(last), title, "eval"), names)
    if hasattr(value, "svg"):
        return value.svg()
    if value is not None:
        print(repr(value))
    return None


def run(code, title):
    return {"pictures": [svg for svg in [run_block(code, namespace, title)] if svg]}


def run_file(code):
    """An exercise, as `python FILE` would run it. Shows the pictures that it saves."""
    run_block(code, {"__name__": "__main__"}, "<your file>")
    saved = sorted(Path().glob("*.svg"))
    pictures = [path.read_text("utf-8") for path in saved]
    for path in saved:
        path.unlink()
    return {"pictures": pictures}


def check_exercise(name, code, seed):
    marks = list(grader.grade(exercises()[name].checks, Code({"": code}), seed))
    grade = Grade(f"{name}.py", seed, name, marks)
    print(grade)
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
        if self.count < MOST_PRINTED:
            self.count += len(text)
            is_cut = self.count >= MOST_PRINTED
            self.show(text[:MOST_PRINTED] + "\n(The rest is not shown.)\n" * is_cut)
        return len(text)


def answer(request, show):
    """From the page's request to its answer, both JSON. `show` gets what is printed."""
    name, *arguments = json.loads(request)
    printing = Printing(show)
    try:
        with redirect_stdout(printing), redirect_stderr(printing):
            return json.dumps(globals()[name](*arguments))
    except BaseException as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename.startswith("<")]
        lines = traceback.format_list(own[-4:]) + traceback.format_exception_only(error)
        if isinstance(error, ModuleNotFoundError):
            lines.append(
                "The page has only NumPy and tinyattn. For more, install them."
            )
        return json.dumps({"error": "".join(lines)})
