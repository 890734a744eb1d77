"""The files that make up Python in the page, and a list of them for download.js."""

import json
import zipfile
import zlib
from pathlib import Path

from chapters import ROOT

HERE = Path(__file__).parent
PYODIDE_FILES = [
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "pyodide-lock.json",
    "python_stdlib.zip",
]
RUNNER = [HERE / "static/runner.py", ROOT / "train/exercises/freeing.py"]
RUNNER += [HERE / "static/talking.py"]


def add_packages(folder, numpy_wheel):
    """`folder` already holds Pyodide's own files."""
    with zipfile.ZipFile(numpy_wheel) as wheel, new_zip(folder / "numpy.zip") as numpy:
        for name in filter(is_needed, wheel.namelist()):
            numpy.writestr(wheel.getinfo(name), wheel.read(name))
    with new_zip(folder / "tinyattn.zip") as archive:
        for part in ("tinyattn", "models", "train"):
            for file in sorted((ROOT / part).rglob("*.*")):
                name = file.relative_to(ROOT).as_posix().removeprefix("tinyattn/")
                if file.suffix != ".pyc":
                    archive.write(file, f"tinyattn/{name}")
        for file in RUNNER:
            archive.write(file, file.name)

    listed = {}
    for name in [*PYODIDE_FILES, "numpy.zip", "tinyattn.zip"]:
        content = (folder / name).read_bytes()
        listed[name] = {"size": len(content), "checksum": zlib.crc32(content)}
    (folder / "files.json").write_text(json.dumps(listed), "utf-8")


def is_needed(name):
    """NumPy's own tests, and its files for compilers and type checkers, are not."""
    endings = ("_tests", "_simd")
    is_test = "/tests/" in name or name.partition(".cpython")[0].endswith(endings)
    return not (is_test or name.endswith((".pyi", ".h", ".a")))


def new_zip(path):
    return zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED)
