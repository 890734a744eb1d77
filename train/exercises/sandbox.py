"""A Python that has none of the machine's files, and no network.

It is Pyodide, which is Python compiled to WebAssembly, and it runs in Deno. Deno lets
it read one folder, which holds Pyodide, NumPy and a copy of tinyattn, and nothing more.
"""

import hashlib
import importlib.metadata
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from ..console import say
from ..data.download import cache_folder
from ..errors import InputError

PYODIDE = "pyodide@314.0.8"
NUMPY = "numpy==2.6.0rc1"  # the wheel must be for this Pyodide's Python and platform
DOWNLOAD_NUMPY = [sys.executable, "-m", "pip", "download", "-q", NUMPY, "--no-deps"]
DOWNLOAD_NUMPY += ["--only-binary", ":all:", "--python-version", "3.14"]
DOWNLOAD_NUMPY += ["--platform", "pyemscripten_2026_0_wasm32"]
SLOWER = 3  # than plain Python. The time limit is longer by this factor.
HERE = Path(__file__).parent


class Sandbox:
    """Making one fetches and prepares whatever is not in the cache yet."""

    def __init__(self) -> None:
        try:
            import deno
            import psutil
        except ImportError:
            raise InputError(
                "Several files, a folder or a zip are graded in a sandbox, which is "
                "not installed. To install it, run this in tinyattn's folder: pip "
                'install -e ".[class]". Or add --trust, to run the code as yourself.'
            ) from None
        self.deno, self.psutil = deno.find_deno_bin(), psutil
        self.folder = cache_folder().resolve() / "sandbox" / f"{PYODIDE}-{NUMPY}"
        make_once(self.folder, self.fetch)

        self.files = sources("tinyattn", "tinyattn.models", "tinyattn.train", "tqdm")
        for name in ("freeing.py", "sandbox.mjs"):
            self.files[name] = (HERE / name).read_bytes()
        self.library = hashlib.sha256(repr(self.files).encode()).hexdigest()[:16]
        make_once(self.folder / self.library, self.prepare)

        # An answer could import these if it were trusted.
        libraries = {*importlib.metadata.packages_distributions(), "matplotlib"}
        self.lacks = libraries - {"numpy", "tinyattn", "tqdm"}
        self.installed = sorted(self.lacks | sys.stdlib_module_names)

    def command(self, task: str = "grade", library: str = "") -> list[str]:
        """To be run in `self.folder`. Only our own preparations may write there."""
        library = library or self.library
        return [
            *(self.deno, "run", "--no-prompt", "--allow-read=."),
            *([] if task == "grade" else ["--allow-write=."]),
            *("--no-config", "--no-remote", "--no-npm", "--no-code-cache"),
            # No `eval`, and a stack of nearly 4 MB for deep graphs.
            "--v8-flags=--disallow-code-generation-from-strings,--stack-size=3900",
            *(f"{library}/sandbox.mjs", task, library),
        ]

    def memory_of(self, pid: int) -> int:
        with suppress(self.psutil.Error):  # it has ended
            return int(self.psutil.Process(pid).memory_info().rss)
        return 0

    def fetch(self, folder: Path) -> None:
        say(f"Fetching Pyodide and NumPy for the sandbox, once, into {self.folder}.")
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name)
            (scratch / "package.json").write_text("{}", "utf-8")
            run([self.deno, "install", f"npm:{PYODIDE}"], scratch)
            run(DOWNLOAD_NUMPY, scratch)
            shutil.copytree(
                scratch / "node_modules/pyodide", folder, dirs_exist_ok=True
            )
            with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
                wheel.extractall(folder / "numpy")

    def prepare(self, library: Path) -> None:
        """Save a started Python, and compile the modules that every answer needs."""
        write_files(library, self.files)
        for task in ("snapshot", "compile"):
            run(self.command(task, library.name), self.folder)


def run(command: list[str], folder: Path) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, input=b"")
    if done.returncode:
        raise InputError(
            f"{done.stderr.decode('utf-8', 'replace')[-600:]}\nThe sandbox could not "
            "be set up. Its first use needs a network. To run the code as yourself "
            "instead, add --trust."
        )


def make_once(folder: Path, fill: Callable[[Path], None]) -> None:
    """The folder appears whole or not at all, even if two commands make it at once."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=folder.parent))
        try:
            fill(draft)
            with suppress(OSError):  # the other command was faster
                draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def sources(*packages: str) -> dict[str, bytes]:
    """The Python files of these packages, by their paths when they are installed."""
    found = {}
    for package in packages:
        folder = Path(importlib.import_module(package).__file__ or "").parent
        for file in sorted(folder.rglob("*.py")):
            name = Path(*package.split("."), file.relative_to(folder))
            found[name.as_posix()] = file.read_bytes()
    return found


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
