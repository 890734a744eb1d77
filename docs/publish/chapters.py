"""The book's chapters and their blocks of code.

    python docs/publish/chapters.py [CHAPTER.md ...]

This runs the chapters, and writes what each block printed and drew back into them.
"""

import io
import re
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
from static.runner import run_block

ROOT = Path(__file__).resolve().parents[2]
CHAPTERS = sorted(ROOT.glob("docs/book/[0-9]*.md"))

# A block may be followed by what it prints, and then by the picture that it draws.
BLOCK = re.compile(
    r"^```python\n(?P<code>(?s:.*?))^```\n"
    r"(?:```text\n(?P<printed>(?s:.*?))^```\n)?"
    r"(?P<image>\n!\[.*\]\((?P<figure>figures/.+)\)\n)?",
    re.M,
)
INSTALLED = "# This needs the installed package"
QUOTED = re.compile(r"# From ([\w/]+\.py)\n")
REFERENCE = "train/track/reference/"


def runs_in_page(code):
    """A quotation from the library is only there to be read."""
    quoted = QUOTED.match(code)
    return quoted[1].startswith(REFERENCE) if quoted else not code.startswith(INSTALLED)


def outside_code(change, text):
    """The text, with each part between its blocks changed."""
    parts = re.split(r"(^```(?s:.*?)^```\n)", text, flags=re.M)
    parts[::2] = map(change, parts[::2])
    return "".join(parts)


def results(text):
    """For each block that needs no download: the block, what it prints, and its SVG."""
    names = {"__name__": "__main__"}
    with np.printoptions():  # put back afterwards
        for block in BLOCK.finditer(text):
            code = block["code"]
            if runs_in_page(code) or (code.startswith(INSTALLED) and "hf:" not in code):
                with (
                    redirect_stdout(io.StringIO()) as printed,
                    redirect_stderr(printed),
                ):
                    picture = run_block(code, names)
                svg = picture and picture.svg()
                yield block, re.sub(r" +\n", "\n", printed.getvalue()), svg


def refresh(chapter):
    text = chapter.read_text("utf-8")
    for block, printed, svg in reversed(list(results(text))):
        if svg and not block["figure"]:
            sys.exit(
                f"A block of {chapter} draws. Add ![...](figures/NAME.svg) after it."
            )
        if svg:
            (chapter.parent / block["figure"]).write_text(svg + "\n", "utf-8")
        new = f"```python\n{block['code']}```\n"
        if printed:
            new += f"```text\n{printed}```\n"
        new += block["image"] or ""
        text = text[: block.start()] + new + text[block.end() :]
    chapter.write_text(text, "utf-8")


if __name__ == "__main__":
    for chapter in [*map(Path, sys.argv[1:])] or CHAPTERS:
        refresh(chapter)
