"""Builds the book into static files. `make book` runs this.

    python docs/publish/site_builder.py [FOLDER]

Sphinx makes the pages, the search and the layout. Pyodide and the other libraries are
fetched once, with npm and pip. They become part of the site, so that it asks no other
host for them.
"""

import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
import zlib
from pathlib import Path

from sphinx.cmd.build import build_main

from chapters import CHAPTERS, ROOT
from notebooks import write_notebook
from pages import Pages
from runtime import PYODIDE_FILES, add_packages
from tinyattn.train.exercises.sandbox import DOWNLOAD_NUMPY, NUMPY, PYODIDE
from weights import models_json

HERE = Path(__file__).parent
CACHE = ROOT / "build/book"

KATEX = "katex@0.19.2"
SCRIPT_NAME = r'(?<=["`])[\w./]+\.js(?=["?])'  # in a string of JavaScript


def npm(*words):
    if not (program := shutil.which("npm")):
        sys.exit("The book needs npm, to fetch its libraries. Install Node.js.")
    return [program, "--silent", *map(str, words)]


def fetched(package):
    """The one file that npm or pip gives for it."""
    folder = CACHE / package
    if not any(folder.glob("*")):
        folder.mkdir(parents=True, exist_ok=True)
        command = DOWNLOAD_NUMPY if package == NUMPY else npm("pack", package)
        subprocess.run(command, cwd=folder, check=True)
    return next(folder.glob("*"))


def unpack(package, inside, wanted, folder):
    with tarfile.open(fetched(package)) as archive:
        for member in archive:
            name = Path(member.name.removeprefix(inside))
            if (
                member.isfile()
                and any(map(name.match, wanted))
                and ".." not in name.parts
            ):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(archive.extractfile(member).read())


def add_python(folder):
    unpack(PYODIDE, "package/", PYODIDE_FILES, folder)
    add_packages(folder, fetched(NUMPY))


def add_bundle(file, libraries, package):
    """A script and its libraries in one file. package-lock.json pins the versions."""
    modules, lock = ROOT / "node_modules", ROOT / "package-lock.json"
    installed = modules / ".package-lock.json"
    if not installed.exists() or installed.stat().st_mtime < lock.stat().st_mtime:
        subprocess.run(npm("ci"), cwd=ROOT, check=True)
    options = ["--bundle", "--minify", "--format=esm", "--log-level=warning"]
    bundle = ["esbuild", HERE / "static" / file.name, *options, f"--outfile={file}"]
    subprocess.run(npm("exec", "--no", "--", *bundle), cwd=ROOT, check=True)
    licence = (modules / package / "LICENSE").read_text("utf-8")
    with file.open("a", encoding="utf-8") as end:
        end.write(f"/* This file includes {libraries}.\n\n{licence}*/\n")


def add_source(path):
    """The project as a zip that pip can install."""
    folders = ["tinyattn", "models", "train", "tests", "docs", "benchmarks", ".github"]
    patterns = ["*.md", "*.cfg", "*.toml", "*.json", ".npmrc", "LICENSE", "Makefile"]
    patterns += [f"{folder}/**/*.*" for folder in folders]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(file for pattern in patterns for file in ROOT.glob(pattern)):
            if file.suffix != ".pyc":
                archive.write(file, "tinyattn-source" / file.relative_to(ROOT))


def versioned_static(folder):
    """A copy of static/, in which the scripts name each other with a checksum of all.

    Otherwise, a browser would mix scripts from its cache with those of a new release.
    """
    shutil.copytree(HERE / "static", folder)
    scripts = sorted(folder.rglob("*.js"))
    inputs = [*scripts, ROOT / "package-lock.json"]
    checksum = zlib.crc32(b"".join(file.read_bytes() for file in inputs))
    for file in scripts:
        text = re.sub(SCRIPT_NAME, rf"\g<0>?v={checksum}", file.read_text("utf-8"))
        file.write_text(text, "utf-8")
    return folder


def build(site):
    if site.exists() and any(site.iterdir()) and not (site / "tinyattn.zip").exists():
        sys.exit(f"{site} holds something other than the book. Name another folder.")
    pages = Pages()
    with tempfile.TemporaryDirectory() as scratch:
        source, html = Path(scratch, "source"), Path(scratch, "html")
        contents = {f"{name}.md": text.encode() for name, text in pages.texts.items()}
        contents |= {name: file.read_bytes() for name, file in pages.files.items()}
        for name, content in contents.items():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            (source / name).write_bytes(content)
        options = ["-q", "-W", "-j", "auto", "-c", HERE, "-d", Path(scratch, "trees")]
        static = versioned_static(Path(scratch, "static"))
        options += ["-D", f"html_static_path={static}"]
        if build_main([*map(str, [*options, source, html])]):
            sys.exit("The book has the faults that are listed above.")

        wanted = ["katex.min.*", "fonts/*.woff2", "package/LICENSE"]
        unpack(KATEX, "package/dist/", wanted, html / "_static/katex")
        add_bundle(
            html / "_static/editor.js", "CodeMirror and Lezer", "@codemirror/view"
        )
        add_bundle(html / "_static/sha256.js", "noble-hashes", "@noble/hashes")
        (html / "_static/models.json").write_text(models_json(), "utf-8")
        add_python(html / "python")
        add_source(html / "tinyattn.zip")
        for chapter in CHAPTERS:
            write_notebook(chapter, html / f"book/{chapter.stem}.ipynb")
        (html / ".nojekyll").touch()  # or GitHub Pages would hide the folder _static
        shutil.rmtree(site, ignore_errors=True)
        shutil.copytree(html, site)
    print(f"To read the book, run: python -m http.server -d {site}")


if __name__ == "__main__":
    build(Path(sys.argv[1] if sys.argv[1:] else "site"))
