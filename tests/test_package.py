import ast
import functools
import graphlib
import os
import re
import shutil
import subprocess
import sys
import zipfile
from importlib.util import resolve_name

import pytest

from support import ROOT
from support.runs import write_pairs

FOLDERS = {
    "tinyattn": "tinyattn",
    "models": "tinyattn/models",
    "train": "tinyattn/train",
}


# Each part may import only from the parts in its own row and the rows below it.
LAYERS = [
    "__main__",
    "train.cli",
    "train.track",
    "train.experiments train.exercises train.examples train.by_hand",
    "train train.fitting train.loading train.exporting train.comparison train.command",
    "train.planning train.preparing train.recording",
    "train.systems",
    "train.published",
    "train.store",
    "train.trainer train.pictures",
    "train.data",
    "train.console train.errors",
    "models",
    "",
]


def module_name(file):
    parts = file.relative_to(ROOT).with_suffix("").parts
    return ".".join([FOLDERS[parts[0]].replace("/", "."), *parts[1:]])


def packages_of(module):
    return [module[:i] for i, letter in enumerate(module) if letter == "."]


@functools.cache
def import_graph():
    """Every import counts, also one in a function or under TYPE_CHECKING."""
    files = [file for folder in FOLDERS for file in (ROOT / folder).rglob("*.py")]
    names = {file: module_name(file).removesuffix(".__init__") for file in files}
    graph = {name: set() for name in names.values()}
    for file, name in names.items():
        package = module_name(file).rpartition(".")[0]
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                found = {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                inner = [f"{base}.{alias.name}" for alias in node.names]
                found = {module if module in graph else base for module in inner}
            else:
                continue
            assert not {m.split(".")[0] for m in found} & {"models", "train"}, file
            graph[name] |= found & graph.keys()
            # Importing a.b.c runs a/b/__init__.py too, unless that has begun already.
            above = {parent for module in found for parent in packages_of(module)}
            graph[name] |= (above & graph.keys()) - {name, *packages_of(name)}
    return graph


def layer(module):
    parts = module.split(".")[1:]
    for name in (".".join(parts[:2]), ".".join(parts[:1])):
        for i, row in enumerate(LAYERS):
            if name in row.split():
                return i
    return len(LAYERS) - 1


def test_imports_run_one_way():
    for module, imported in import_graph().items():
        assert not [other for other in imported if layer(other) < layer(module)], module


# The one circle: a method calls a function, and the function makes a Tensor.
DECLARED = {
    "tinyattn.tensor": {"tinyattn.autograd", "tinyattn.ops"},
    "tinyattn.extras.methods": {"tinyattn"},
}


def test_there_is_no_import_circle_but_the_declared_one():
    graph = import_graph()
    rest = {name: graph[name] - DECLARED.get(name, set()) for name in graph}
    graphlib.TopologicalSorter(rest).prepare()  # or a CycleError, which names the files
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(graph).prepare()


def test_no_file_hides_an_import_of_our_own_files():
    for file in [file for folder in FOLDERS for file in (ROOT / folder).rglob("*.py")]:
        tree = ast.parse(file.read_text("utf-8"))
        for node in set(ast.walk(tree)) - set(tree.body):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not re.search(r"from \.|tinyattn", ast.unparse(node)), file


ECHO = """
from .bahdanau import Bahdanau

class Echo(Bahdanau):
    pass
"""


def test_a_new_model_is_one_file_and_its_name_in_another(tmp_path):
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "setup.cfg", tmp_path)
    (tmp_path / "models/echo.py").write_text(ECHO, "utf-8")
    with (tmp_path / "train/systems/catalog.py").open("a", encoding="utf-8") as catalog:
        catalog.write('from tinyattn.models.echo import Echo\nMODELS["echo"] = Echo\n')
    write_pairs(tmp_path / "a.tsv")

    def tinyattn(words):
        return python("-m", "tinyattn", *words.split(), cwd=tmp_path)

    assert "BLEU" in tinyattn("train --model echo --data a.tsv --out run --steps 1")
    assert "| echo " in tinyattn("compare run")


def python(*args, cwd, **environment):
    done = subprocess.run(
        [sys.executable, *map(str, args)],
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_engine_and_the_models_need_numpy_alone():
    code = (
        "import sys, numpy.random; before = set(sys.modules); import tinyattn.models;"
        "print(*{m.split('.')[0] for m in set(sys.modules) - before})"
    )
    loaded = set(python("-c", code, cwd=ROOT).split())
    pythons = {*sys.stdlib_module_names, "_missing_stdlib_info"}  # 3.15 omits that one
    assert loaded - pythons <= {"tinyattn", "numpy"}


def test_the_wheel_holds_every_module_and_no_solution_and_runs_elsewhere(tmp_path):
    source = tmp_path / "source"
    for folder in [*FOLDERS, "tests/train/exercises"]:
        shutil.copytree(ROOT / folder, source / folder)
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    python(
        "-c", "from setuptools import build_meta as b; b.build_wheel('..')", cwd=source
    )

    wheel = zipfile.ZipFile(next(tmp_path.glob("*.whl")))
    expected = {
        f"{installed}/{file.relative_to(ROOT / folder).as_posix()}"
        for folder, installed in FOLDERS.items()
        for file in (ROOT / folder).rglob("*")
        if file.is_file() and "__pycache__" not in file.parts and file.name[0] != "."
    }
    assert {name for name in wheel.namelist() if ".dist-info" not in name} == expected

    solutions = ROOT / "tests/train/exercises/solutions"
    shipped = "".join(wheel.read(name).decode("utf-8", "replace") for name in expected)
    for file in solutions.glob("*.py"):
        functions = re.findall(
            r"^def .*\n((?:    .*\n|\n(?=    ))+)", file.read_text("utf-8"), re.M
        )
        assert not all(body in shipped for body in functions), file

    wheel.extractall(tmp_path / "site")
    site = {"cwd": tmp_path, "PYTHONPATH": str(tmp_path / "site")}
    where = python("-c", "import tinyattn.train as t; print(t.__file__)", **site)
    assert where.startswith(str(tmp_path / "site"))
    assert "hold" in python("-m", "tinyattn", "gradcheck", "--model", "cho", **site)

    exercise = "-m", "tinyattn", "exercise"
    python(*exercise, "start", "shared-node", **site)
    mine = tmp_path / "shared-node.py"
    mine.write_text(mine.read_text("utf-8").replace("[x] =", "[x] +="), "utf-8")
    assert "passed, 10 of 10" in python(*exercise, "check", mine.name, **site)
