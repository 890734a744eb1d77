"""A training's progress in a notebook: a bar and a curve, redrawn in one place."""

import base64
import html
import time
from typing import Any

from .curve import draw_curve

PAUSE = 1.0  # seconds between two drawings


class LiveCurve:
    """It has the methods of the terminal's bar that the loop uses."""

    def __init__(self, start: float, log: list[dict[str, Any]]) -> None:
        from IPython.display import DisplayHandle

        self.n, self.log, self.status = start, log, "starting"
        self.start, self.began, self.drawn_at = start, time.monotonic(), 0.0
        self.place: Any = DisplayHandle()

    def __enter__(self) -> "LiveCurve":
        self.place.display(self.output(), raw=True)
        return self

    def __exit__(self, *error: object) -> None:
        self.place.update(self.output(ended=True), raw=True)

    def set_description_str(self, status: str, refresh: bool) -> None:
        self.status = status

    def update(self, more: float) -> None:
        self.n += more
        if time.monotonic() > self.drawn_at + PAUSE:
            self.place.update(self.output(), raw=True)
            self.drawn_at = time.monotonic()

    def output(self, ended: bool = False) -> dict[str, str]:
        text = f"{self.n:.0%}, {self.status}"
        if self.n > self.start and not ended:
            pace = (time.monotonic() - self.began) / (self.n - self.start)
            minutes, seconds = divmod(round(pace * (1 - self.n)), 60)
            text += f", {minutes}:{seconds:02} left"
        curve = base64.b64encode(draw_curve(self.log).svg().encode()).decode()
        page = (
            f'<div><progress aria-label="Training" value="{self.n:.3f}"></progress> '
            f"{html.escape(text)}</div>"
            f'<img alt="The loss by step" src="data:image/svg+xml;base64,{curve}">'
        )
        return {"text/html": page, "text/plain": text}
