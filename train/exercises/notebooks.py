"""The code in a Jupyter notebook."""

import ast
import json
import re

from ..errors import InputError
from .code import NOTEBOOK


def code_in(notebook: bytes) -> tuple[str, dict[str, str]]:
    """Its code cells as one text, and the files that its %%writefile cells write."""
    try:
        cells = json.loads(notebook)["cells"]
        texts = ["".join(c["source"]) for c in cells if c["cell_type"] == "code"]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InputError("This notebook is damaged. Save it again.") from None
    kept, files = [], {}
    for text in texts:
        text = text.replace("\r\n", "\n")
        if written := re.match(r"\s*%%(?:write)?file +(.+)\n", text):
            files[written[1].strip(" \"'")] = text[written.end() :]
        elif is_python(text):
            kept.append(text)
        else:  # it has %magic or !commands, or else a mistake
            text = re.sub(r"(?m)^( *)[%!]", r"\1pass  # ", text)
            # A cell with a function is kept, so that its syntax error is reported.
            if is_python(text) or "def " in text:
                kept.append(text)
    return NOTEBOOK + "\n".join(kept), files


def is_python(text: str) -> bool:
    try:
        ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
