"""Attention as one self-contained page: page.html, with page.js and the data inside."""

import html
import json
from importlib import resources
from typing import Any

import numpy as np

from .view import View

ROW, HEADER, TALLEST = 24, 170, 900  # pixels; page.html has the same row


def whole(views: dict[str, View]) -> str:
    template, script = (
        resources.files(__package__).joinpath(name).read_text("utf-8")
        for name in ("page.html", "page.js")
    )
    data = json.dumps([plain(*item) for item in views.items()], separators=(",", ":"))
    data = data.replace("<", r"\u003c")  # so that no word can end the script
    return template.replace("/* page.js */", f"const VIEWS = {data};\n\n{script}")


def framed(views: dict[str, View]) -> str:
    """The page for a notebook. In its own frame, it can clash with nothing there."""
    words = max(max(len(view.rows), len(view.columns)) for view in views.values())
    height = min(HEADER + ROW * words, TALLEST)
    return (
        f'<iframe title="Attention" sandbox="allow-scripts" height="{height}" '
        f'style="width: 100%; border: 0" srcdoc="{html.escape(whole(views))}"></iframe>'
    )


def plain(name: str, view: View) -> dict[str, Any]:
    """A view as JSON takes it. Weights are whole thousandths, which are short."""
    return vars(view) | {
        "name": name,
        "weights": np.rint(1000 * view.weights).astype(int).tolist(),
        "windows": None if view.windows is None else view.windows.tolist(),
        "centres": None if view.centres is None else view.centres.tolist(),
    }
