"""Runs a block of the book, or grades a reader's work. In the page, Pyodide runs it.

Nothing here cleans up after the reader's code, because worker.js restores Python's
whole memory before each request.
"""

import ast
import importlib
import io
import json
import linecache
import os
import pkgutil
import re
import runpy
import shutil
import signal
import sys
import traceback
from dataclasses import replace
from pathlib import Path

import numpy as np

from tinyattn.train.exercises import grader
from tinyattn.train.exercises.catalog import exercises
from tinyattn.train.exercises.code import MINE, Code
from tinyattn.train.exercises.report import Grade, listed
from tinyattn.train.track import marking, stages

MOST_PRINTED = 20_000  # characters, so that an endless loop cannot fill the page
FOLDER = Path("/home/pyodide/work")  # the current folder of the reader's code
PAGE = 100  # the file descriptor on which worker.js listens

namespace = {"__name__": "__main__"}  # shared by the blocks of one chapter
own = {}  # the reader's code: for each file name in a traceback, its name and its text
files = {}  # a copy of FOLDER. Files are not in Python's memory, but this copy is


def run_block(code, names, filename="<block>"):
    """As in a notebook, the last line's value is printed. A picture is returned."""
    body = ast.parse(code, filename).body
    ends_in_value = body and isinstance(body[-1], ast.Expr)
    last = body.pop() if ends_in_value else None
    exec(compile(ast.Module(body, []), filename, "exec"), names)
    if not last:
        return None
    value = eval(compile(ast.Expression(last.value), filename, "eval"), names)
    if hasattr(value, "svg"):
        return value
    if value is not None:
        print(repr(value))
    return None


def register(filename, name, code):
    """So that a traceback, and Stop, can show the reader's line."""
    own[filename] = name, code
    linecache.cache[filename] = len(code), None, code.splitlines(True), filename
    return filename


def run(code, name, interactive=False):
    """If `interactive`, attention is given as the viewer's page, and not as SVG."""
    picture = run_block(code, namespace, register(f"<{name}>", name, code))
    if interactive and hasattr(picture, "html"):
        return {"viewer": picture.html()}
    return {"pictures": [picture.svg()] if picture else []}


def write_modules(folder, modules):
    for name, code in modules.items():
        (folder / f"{name}.py").write_text(code, "utf-8")
        register(str(folder / f"{name}.py"), name, code)


def saved_pictures():
    return [file.read_text("utf-8") for file in sorted(FOLDER.glob("*.svg"))]


def run_file(code, name="your file", modules=None):
    """An exercise, as `python FILE` would run it, beside the reader's `modules`."""
    write_modules(FOLDER, modules or {})
    run_block(code, namespace, register(f"{name}.py", name, code))
    return {"pictures": saved_pictures()}


def references(work):
    """Ours stands in for each stage that is not in the reader's work."""
    return {k: stage.reference for k, stage in stages.STAGES.items() if k not in work}


def run_stage(name, work):
    """A stage's demo, as `python -m my.NAME` would run it."""
    stages.start(folder := FOLDER / "my")
    for stage, code in references(work).items():
        (folder / f"{stage}.py").write_text(code, "utf-8")
    write_modules(folder, work)
    runpy.run_module(f"my.{name}", run_name="__main__", alter_sys=True)
    return {"pictures": saved_pictures()}


def grade(checks, code, seed):
    """As in the command line's sandbox, a file may import matplotlib."""
    marks = []
    for mark in grader.grade(checks, replace(code, optional=["matplotlib"]), seed):
        marks.append(mark)
        print(".", end="")  # a sign of progress
    return marks


def summary(module, marks, explained):
    """`explained` are the marks whose failures the reader is shown."""
    places = [blamed(module, mark) for mark in explained if not mark.marks]
    return {
        "marks": grader.total(marks),
        "out_of": sum(mark.out_of for mark in marks),
        "where": next(filter(None, places), None),
    }


def blamed(module, mark):
    """The line that the failure quotes, or else the `def` of the function called."""
    if quoted := re.search(r"^(?:(\w+)\.py, )?line (\d+): ", mark.message, re.M):
        filename = MINE + (quoted[1] or "")
        return place(filename, int(quoted[2])) if filename in own else None
    called = re.findall(r"^(\w+) was given", mark.input, re.M)
    _, code = own.get(MINE + module, ("", ""))
    if called and (found := re.search(rf"^def {called[-1]}\(", code, re.M)):
        return place(MINE + module, code.count("\n", 0, found.start()) + 1)
    return None


def check_exercise(name, code, seed, modules=None):
    answer = {**(modules or {}), "": code}
    for module, text in answer.items():
        register(MINE + module, module or name, text)
    marks = grade(exercises()[name].checks, Code(answer), seed)
    report = Grade(f"{name}.py", seed, name, marks)
    print(f"\n{report}")
    return {"passed": report.passed, **summary("", marks, marks)}


def check_stage(name, work, seed):
    for module, text in work.items():
        register(MINE + module, module, text)
    project = marking.Project(work, references(work))
    verdict = marking.verdict(
        project, stages.STAGES[name], lambda checks, code: grade(checks, code, seed)
    )
    explained = verdict.evidence or verdict.marks
    print(f"\n{listed(explained)}\n{name}.py: {verdict.status()}")
    if verdict.evidence:
        print(f"To use our {verdict.fault_in}.py instead, press Skip on its page.")
    return {
        "passed": verdict.passed,
        "status": verdict.status(),
        "fault_in": verdict.fault_in,
        **summary(name, verdict.marks, explained),
    }


def tell_page(**message):
    os.write(PAGE, json.dumps(message).encode())


class Printing(io.TextIOBase):
    count = 0

    def write(self, text):
        room = MOST_PRINTED - self.count
        self.count += len(text)
        if len(text) <= room:
            tell_page(printed=text)
        elif room >= 0:
            tell_page(printed=text[:room] + "\n(The rest is not shown.)\n")
        return len(text)


class NoKeyboard(io.TextIOBase):
    def readline(self):
        raise EOFError("input() does not work in the page. Put the value in the code.")


def place(filename, line):
    name, code = own[filename]
    text = "".join(code.split("\n")[line - 1 : line]).strip()
    return {"file": name, "line": line, "code": text}


def running_line(frame):
    """The innermost line of the reader's own code."""
    while frame and not (frame.f_code.co_filename in own and frame.f_lineno):
        frame = frame.f_back
    return frame and place(frame.f_code.co_filename, frame.f_lineno)


def report_lines():
    """Tell the page where the reader's code is, so that Stop can name the line."""

    def on_signal(_, frame):
        tell_page(where=running_line(frame), looking=True)

    signal.signal(signal.SIGUSR1, on_signal)

    # No signal arrives during one long call, so each line also reports its first run.
    monitoring, events, tool = sys.monitoring, sys.monitoring.events, 4  # a free id

    def on_start(code, _):
        if code.co_filename in own:
            monitoring.set_local_events(tool, code, events.LINE)
        return monitoring.DISABLE

    def on_line(code, line):
        tell_page(where=place(code.co_filename, line))
        return monitoring.DISABLE

    monitoring.use_tool_id(tool, "the page")
    monitoring.register_callback(tool, events.PY_START, on_start)
    monitoring.register_callback(tool, events.LINE, on_line)
    monitoring.set_events(tool, events.PY_START)


def failure(error):
    """A traceback of the reader's own lines only."""
    report = traceback.TracebackException.from_exception(error)
    frames = [frame for frame in report.stack if frame.filename in own]
    lines = [*traceback.format_list(frames[-4:]), *report.format_exception_only()]
    if isinstance(error, ModuleNotFoundError):
        lines.append("The page has only NumPy, tinyattn and Python's own library.")
    where = place(frames[-1].filename, frames[-1].lineno) if frames else None
    if isinstance(error, SyntaxError) and error.filename in own and error.lineno:
        where = place(error.filename, error.lineno)
    text = "".join(lines).replace(f"{FOLDER}/", "")
    return {"error": text, "message": str(error), "where": where}


def restore_folder():
    os.chdir("/")
    shutil.rmtree(FOLDER, ignore_errors=True)
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    FOLDER.mkdir(exist_ok=True)
    os.chdir(FOLDER)


def remember_folder():
    files.clear()
    files.update({x: x.read_bytes() for x in FOLDER.rglob("*") if x.is_file()})


def prepare():
    """What happens once, before worker.js saves the state of a fresh Python."""
    os.dup2(os.open("/dev/page", os.O_WRONLY), PAGE)

    # JavaScript keeps a list of the compiled modules, which a restore would not change.
    site_packages = Path(np.__file__).parents[1]
    for file in site_packages.glob("numpy/**/*.so"):
        name = file.relative_to(site_packages).as_posix().partition(".")[0]
        importlib.import_module(name.replace("/", "."))

    sys.modules.update(js=None, pyodide_js=None)  # nor would it keep their objects
    report_lines()
    sys.path.insert(0, str(FOLDER))
    sys.path.append(str(Path(__file__).parent))  # for talking.py


def answer(request):
    """From the page's request to its answer, both JSON."""
    try:
        try:
            name, *arguments = json.loads(request)
            sys.stdin, sys.stdout = NoKeyboard(), Printing()
            sys.stderr = sys.stdout
            restore_folder()
            function = pkgutil.resolve_name(name if "." in name else f"runner.{name}")
            result = function(*arguments)
        finally:
            # From here on, Stop interrupts nothing. It would interrupt `tell_page`.
            os.write(PAGE, b'{"finished": true}')
        remember_folder()
        return json.dumps(result)
    except BaseException as error:
        return json.dumps(failure(error))
