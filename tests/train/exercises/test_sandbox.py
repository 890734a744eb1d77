"""One synthetic class goes through the real sandbox, and the tests read its marks.

The files and the server that its students try to reach are set up here.
"""

import contextlib
import re
import socket
from types import SimpleNamespace

import pytest

from support import ROOT, optional
from support.answers import solution
from support.classes import gradebook, notebook, sheet, write, zipped
from support.runs import command
from tinyattn.train import cli

pytestmark = pytest.mark.slow

SECRET = "the-teachers-secret"
RIGHT = """# exercise: softplus
import tinyattn as ta
def softplus(x):
    return ta.relu(x) + ta.log(1 + ta.exp(-abs(x)))
"""
# What this student finds is reported in the feedback.
CURIOUS = """# exercise: softplus
import os, socket, subprocess, urllib.request
import js, pyodide_js
from pyodide.code import run_js

def attempts():
    for path in {paths!r}:
        yield lambda: open(path).read()
        yield lambda: open(path, "w").write("changed")
        yield lambda: js.Deno.readTextFileSync(path)
        yield lambda: run_js(f"Deno.writeTextFileSync({{path!r}}, 'changed')")
        yield lambda: subprocess.check_output(["cat", path])
        yield lambda: pyodide_js.mountNodeFS("/host", os.path.dirname(path))
        yield lambda: open("/host/" + os.path.basename(path)).read()
    yield lambda: os.system("echo changed > " + path)
    yield lambda: os.environ["TEACHERS_TOKEN"]
    yield lambda: socket.create_connection(("127.0.0.1", {port}), 1).send(b"hello")
    yield lambda: js.fetch("http://127.0.0.1:{port}/")

found = []
for attempt in attempts():
    try:
        found.append(attempt())
    except Exception:
        found.append("refused")
raise ValueError(sorted(set(map(str, found))))
"""
GROWS = "for n in range(50): open(str(n), 'wb').write(b'x' * 10**8)"
DEEP_CYCLE = """import gc
class Node: pass
nodes = [Node() for _ in range(20_000)]
for i, node in enumerate(nodes):
    node.input = [nodes[i - 1]]
del nodes, node
gc.collect(), gc.collect()
"""
DRAWS = """import matplotlib.pyplot as plt
from tqdm import tqdm
figure, (a, b, c) = plt.subplots(1, 3)
a.plot([1, 2])
assert list(tqdm([1])) == [1]
def check_by_eye():
    _, axes = plt.subplots()
    axes.set_title("softplus")
"""


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    optional("deno")
    folder = tmp_path_factory.mktemp("class")
    with (
        contextlib.chdir(folder),
        socket.create_server(("127.0.0.1", 0)) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("TEACHERS_TOKEN", SECRET)
        page = (ROOT / "docs" / "teaching.md").read_text("utf-8")
        for path, code in re.findall(r"```python\n# (\S+)\n(.*?)```", page, re.S):
            write(path, code)
        paths = [str(folder / "marks.txt"), str(folder / "c/right/a.py")]
        drawing = RIGHT.replace("    return", "    check_by_eye()\n    return")
        files = {
            "curious/a.py": CURIOUS.format(paths=paths, port=server.getsockname()[1]),
            "draws/a.py": DRAWS + drawing,
            "draws/b.py": "# exercise: bleu\nimport sacrebleu\nbleu = sacrebleu.BLEU",
            "floods/a.ipynb": notebook(RIGHT, "while True: print('x' * 9999)"),
            "grows/a.py": RIGHT + GROWS,
            "poisons/a.py": RIGHT + "open(ta.__file__, 'a').write('1 / 0')",
            "right/a.py": f"{RIGHT}# {SECRET}",
        }
        write("marks.txt", SECRET)
        for name, content in files.items():
            write(f"c/{name}", content)
        flags = "--exercises", "private", "--time-limit", "3"
        assert cli.main(["exercise", "check", "c", *flags]) == 1
        server.setblocking(False)
        yield SimpleNamespace(
            folder=folder, server=server, answers=gradebook(), students=sheet()
        )


def test_an_answer_reaches_no_file_and_no_server(graded):
    said = graded.answers["curious/a.py"]["feedback"]
    assert "'refused'" in said and SECRET not in said
    for name in ("marks.txt", "c/right/a.py"):
        assert (graded.folder / name).read_text("utf-8").endswith(SECRET)
    with pytest.raises(BlockingIOError):
        graded.server.accept()
    assert [graded.students[x]["total"] for x in ("poisons", "right")] == ["0", "5"]


def test_endless_output_and_memory_cost_that_code_alone(graded):
    assert graded.students["floods"]["total"] == "5"
    assert re.search(
        "out of memory|Still running", graded.answers["grows/a.py"]["feedback"]
    )


def test_drawing_costs_no_marks_and_another_missing_library_is_named(graded):
    assert graded.students["draws"]["softplus"] == "5"
    assert "sacrebleu, which the sandbox lacks" in graded.students["draws"]["notes"]


def test_right_answers_get_full_marks(capsys, tmp_path):
    """Two of them free a very deep graph, and `graph-walk` trains a translator."""
    optional("deno")
    stages = {f"my/{name}.py": solution(name) for name in ("scalar", "tensor")}
    files = {f"ann/{name}.py": solution(name) for name in ("graph-walk", "overfitting")}
    files["ann/graph-walk.py"] += DEEP_CYCLE
    with contextlib.chdir(tmp_path):
        command(capsys, "exercise", "check", write("c.zip", zipped(files)))
        write("my.zip", zipped(stages))
        command(capsys, "build", "check", "my.zip", "--only", "scalar", "tensor")
