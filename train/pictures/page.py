"""Attention as one page that needs nothing else: viewer/, with the data inside it.

The modules are joined into one script, so no two may give a top-level thing one name.
"""

import base64
import html
import json
import re
from dataclasses import replace
from importlib import resources
from typing import Any

import numpy as np

from ..console import say
from . import heat
from .view import AXES, Tree, View

SCRIPTS = (  # each comes after those that it imports
    "tools data state words weights lines grid heads fate beam computation save "
    "controls main"
)
IMPORT_OR_EXPORT = re.compile(r"^import [^;]*;\n|^export ", re.M)
# The most numbers behind the weights that a page holds. Each takes over five bytes.
MOST_NUMBERS, MOST_IN_A_NOTEBOOK = 4_000_000, 1_000_000
TOO_LARGE = (
    "The queries, keys and values are too many for one page, so they are left out. To "
    "see them, draw only one map, layer or head."
)


def whole(views: dict[str, View], tree: Tree | None, most: int = MOST_NUMBERS) -> str:
    """Each array lies in an element of its own, and is decoded only when needed."""
    blocks: list[str] = []

    def stored(x: Any) -> Any:
        array = np.asarray(x)
        kind = {"b": "u1", "i": "<i4"}.get(array.dtype.kind, "<f4")
        kind = "<f8" if array.dtype == np.float64 else kind
        text = base64.b64encode(array.astype(kind).tobytes()).decode()
        blocks.append(f'<script type="text/plain" class="array">{text}</script>')
        return {"block": len(blocks) - 1, "type": kind[-2:], "shape": array.shape}

    layers = [layer for view in views.values() for layer in view.computations]
    if too_large := sum(getattr(x, "size", 0) for c in layers for x in c) > most:
        if most == MOST_NUMBERS:
            say(TOO_LARGE)
        views = {name: replace(view, computations=()) for name, view in views.items()}
    steps, beam, limit = tree or ([], 0, 0)
    data = {
        "views": [plain(name, view) for name, view in views.items()],
        "steps": [[branch._asdict() for branch in step] for step in steps],
        "beam": beam,
        "limit": limit,
        "missing": TOO_LARGE if too_large else "",
    }
    # In JSON, "<" can be written so that no word can end the script.
    text = json.dumps(data, default=stored).replace("<", r"\u003c")
    blocks.append(f'<script type="application/json" id="data">{text}</script>')
    modules = "\n".join(read(f"{name}.js") for name in SCRIPTS.split())
    blocks.append(f"<script>\n{IMPORT_OR_EXPORT.sub('', modules)}</script>")
    start, end = read("page.html").split("<!-- scripts -->")
    start = start.replace("/* page.css */", read("page.css"))
    return start + "\n".join(blocks) + end


def read(name: str) -> str:
    return (resources.files(__package__) / "viewer" / name).read_text("utf-8")


def plain(name: str, view: View) -> dict[str, Any]:
    return vars(view) | {
        "name": name,
        "about": view.title,
        "first": [view.numbers(axis)[0] for axis in AXES],
        "limits": view.limits,
        "computations": [layer._asdict() for layer in view.computations],
        "earlier": sorted(view.earlier.items()),
    }


def framed(views: dict[str, View], tree: Tree | None) -> str:
    """The page for a notebook. In its own frame, it can clash with nothing there.

    A notebook that is not trusted removes frames and styles. The still picture is then
    what is left. One window may hold both kinds of output, so the style hides only a
    picture that follows a frame.
    """
    name, first = next(iter(views.items()))
    layers = first.numbers("layer")
    still = first.part(layer=layers[-1]) if len(layers) > 1 else first
    image = base64.b64encode(heat.drawn({name: still}).svg().encode()).decode()
    height = min(560 + 28 * max(len(first.rows), len(first.columns)), 900)
    page = html.escape(whole(views, tree, MOST_IN_A_NOTEBOOK))
    return (
        '<iframe title="Attention" sandbox="allow-scripts allow-downloads" '
        f'height="{height}" style="width: 100%; border: 0" srcdoc="{page}"></iframe>'
        "<style>iframe + style + .tinyattn-still { display: none !important }</style>"
        f'<img class="tinyattn-still" alt="{html.escape(first.title)}" '
        f'src="data:image/svg+xml;base64,{image}">'
    )
