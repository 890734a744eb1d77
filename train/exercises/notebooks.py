"""The code in a Jupyter notebook, as if its cells were run from top to bottom."""

import ast
import json
import re
from pathlib import PurePosixPath

from ..errors import InputError
from .code import NOTEBOOK

# IPython turns each magic into a call. All but a few of these calls have no effect on
# an answer, so `get_ipython` does nothing when the code runs.
MAGIC = re.compile(r"get_ipython\(\)\.run_(?:line|cell)_magic(\(.*\))$", re.M)


def code_in(notebook: bytes) -> tuple[str, dict[str, str]]:
    """Its code cells as one text, and the files that its %%writefile cells write."""
    try:
        cells = json.loads(notebook)["cells"]
        texts = ["".join(c["source"]) for c in cells if c["cell_type"] == "code"]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InputError("This notebook is damaged. Save it again.") from None
    if sum(map(len, texts)) > 1_000_000:
        raise InputError("Its code is over 1 MB. Hand in only the answers.")
    files: dict[str, str] = {}
    texts = [as_python(text.replace("\r\n", "\n"), files) for text in texts]
    return NOTEBOOK + "\n".join(texts), files


def as_python(cell: str, files: dict[str, str]) -> str:
    """A cell with a syntax error becomes comments, and a line that raises the error."""
    from IPython.core.inputtransformer2 import TransformerManager

    def expand(call: re.Match[str]) -> str:
        name, line, *body = ast.literal_eval(call[1])
        words = re.findall(r"""(?<=").+(?=")|(?<=').+(?=')|[^\s"']+""", line)
        paths = [word for word in words if not word.startswith("-")]
        if name in ("writefile", "file") and body and paths:
            before = files.get(paths[0], "") if {"-a", "--append"} & set(words) else ""
            files[paths[0]] = before + body[0]
        elif name in ("time", "capture", "prun") and body:
            return as_python(body[0], files)
        elif name == "time" and line:
            return str(line)
        elif name == "run" and paths and PurePosixPath(paths[0]).stem.isidentifier():
            return f"from {PurePosixPath(paths[0]).stem} import *"
        return call[0]

    try:
        text = MAGIC.sub(expand, TransformerManager().transform_cell(cell))
        compile(text, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    except Exception as error:
        comments = re.sub(r"(?m)^(?!#)", "# ", cell.replace("\0", ""))
        problem = f"{getattr(error, 'msg', error)}: {getattr(error, 'text', '') or ''}"
        return f"{comments}\nraise SyntaxError({problem.strip()!r})\n"
    return text
