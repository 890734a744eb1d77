"""Synthetic classes in the real sandbox. Each student takes seconds, so there are few.

The files and the server that the students try to reach are set up here.
"""

import re
import socket

import pytest

from support import ROOT, optional
from support.answers import solution
from support.classes import gradebook, notebook, sheet, write, zipped
from support.runs import command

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


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    optional("deno")
    monkeypatch.chdir(tmp_path)


def test_a_hand_in_affects_only_its_own_marks(capsys, tmp_path, monkeypatch):
    monkeypatch.setenv("TEACHERS_TOKEN", SECRET)
    page = (ROOT / "docs" / "teaching.md").read_text("utf-8")
    for path, code in re.findall(r"```python\n# (\S+)\n(.*?)```", page, re.S):
        write(path, code)
    secrets = [
        write(tmp_path / "marks.txt", SECRET),
        write(tmp_path / "c/right/a.py", f"{RIGHT}# {SECRET}"),
    ]
    drawing = RIGHT.replace("    return", "    check_by_eye()\n    return")
    write("c/draws/a.py", DRAWS + drawing)
    write("c/draws/b.py", "# exercise: bleu\nfrom sacrebleu import BLEU as bleu")
    write("c/floods/a.ipynb", notebook(RIGHT, "while True: print('x' * 9999)"))
    write("c/grows/a.py", RIGHT + GROWS)
    write("c/poisons/a.py", RIGHT + "open(ta.__file__, 'a').write('1 / 0')")
    with socket.create_server(("127.0.0.1", 0)) as server:
        paths, port = list(map(str, secrets)), server.getsockname()[1]
        write("c/curious/a.py", CURIOUS.format(paths=paths, port=port))
        flags = "--exercises", "private", "--time-limit", 3
        command(capsys, "exercise", "check", "c", *flags, status=1)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):  # nobody has connected
            server.accept()

    said = {file: row["feedback"] for file, row in gradebook().items()}
    assert "'refused'" in said["curious/a.py"] and SECRET not in said["curious/a.py"]
    assert all(path.read_text("utf-8").endswith(SECRET) for path in secrets)
    assert re.search("out of memory|Still running", said["grows/a.py"])
    assert "sacrebleu, which the sandbox lacks" in sheet()["draws"]["notes"]
    passed = [name for name, row in sheet().items() if row["softplus"] == "5"]
    assert passed == ["draws", "floods", "right"]


def test_right_answers_get_full_marks(capsys):
    """`graph-walk` frees very deep graphs, and trains a translator."""
    files = {"ann/graph-walk.py": solution("graph-walk") + DEEP_CYCLE}
    files["ann/overfitting.py"] = solution("overfitting")
    command(capsys, "exercise", "check", write("c.zip", zipped(files)))
    stages = {f"my/{name}.py": solution(name) for name in ("scalar", "tensor")}
    write("my.zip", zipped(stages))
    command(capsys, "build", "check", "my.zip", "--only", "scalar", "tensor")
