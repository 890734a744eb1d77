"""A chapter as a notebook."""

import base64
import re

import jupytext

from chapters import BLOCK, INSTALLED, outside_code, runs_in_page

NEEDS = (
    'This notebook needs tinyattn. Get its source from the page "Install and run", and '
    "then run `%pip install tinyattn.zip` in a cell."
)


def write_notebook(chapter, path):
    """Without the results, which the reader will make, and with its pictures inside."""

    def block(found):
        code = found["code"]
        if runs_in_page(code) or code.startswith(INSTALLED):
            return f"```python\n{code}```\n"
        return f"<!-- #region -->\n```python\n{code}```\n<!-- #endregion -->\n"

    def image(found):
        file = chapter.parent / found[2]
        kind = "svg+xml" if file.suffix == ".svg" else "png"
        data = base64.b64encode(file.read_bytes()).decode()
        return f"![{found[1]}](data:image/{kind};base64,{data})"

    def prose(text):
        text = re.sub(r"!\[(.*?)\]\((.*?)\)", image, text)
        return re.sub(r"(?<!!)\[([^\]\n]+)\]\((?!https?:|data:)[^)]*\)", r"\1", text)

    text = BLOCK.sub(block, chapter.read_text("utf-8"))
    text = text.replace("\n", f"\n\n{NEEDS}\n", 1)
    text = re.sub(r"^```sh$", "```text", text, flags=re.M)
    notebook = jupytext.reads(outside_code(prose, text), "md")
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    jupytext.write(notebook, path)
