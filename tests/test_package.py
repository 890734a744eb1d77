import ast
import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from support import ROOT

FOLDERS = {
    "tinyattn": "tinyattn",
    "models": "tinyattn/models",
    "train": "tinyattn/train",
}


def imports(folder):
    for file in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((file, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    module = (
                        f"{node.module}.{alias.name}" if node.module else alias.name
                    )
                    yield file, "." * node.level + module


@pytest.mark.parametrize(
    ("folder", "above"),
    [("tinyattn", {"models", "train"}), ("models", {"train"}), ("train", set())],
)
def test_imports_run_one_way_and_never_by_a_bare_folder_name(folder, above):
    for file, module in imports(folder):
        assert module.split(".")[0] not in ("models", "train"), file
        first = module.removeprefix("tinyattn").lstrip(".").split(".")[0]
        assert first not in above or file.name == "__main__.py", file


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
    assert loaded - sys.stdlib_module_names <= {"tinyattn", "numpy"}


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
