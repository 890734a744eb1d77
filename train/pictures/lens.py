"""The logit lens: what a language model would predict if it stopped after a block."""

import numpy as np

from .drawing import FAINT, MARK, Drawing, width_of
from .heat import BLUE, MARGIN

ROW, LEFT = 22, 100  # a cell's height; the room for the rows' names
ABOUT = "Logit lens: the likeliest next token, if the model stopped here"
LEGEND = "Darker is likelier. An outline marks the token that really comes next."


class Lens(Drawing):
    """Row 0 of the tables is for the embeddings, and row n for the first n blocks."""

    def __init__(
        self, tokens: list[str], guesses: list[list[str]], probabilities: np.ndarray
    ) -> None:
        super().__init__()
        self.tokens, self.guesses, self.probabilities = tokens, guesses, probabilities
        rows = [
            "embeddings",
            *(f"block {n}" for n in range(1, len(guesses))),
        ]
        x, foot = float(LEFT), 30 + ROW * len(rows)
        for n, name in enumerate(["text", *rows]):
            self.text(
                name, x - 8, foot - (n - 0.5) * ROW, text_anchor="end", fill=FAINT
            )
        for t, token in enumerate(tokens):
            column = [row[t] for row in guesses]
            wide = max(width_of(word, 12) for word in [token, *column]) + 10
            look = {"text_anchor": "middle", "font_size": 12}
            self.text(token, x + wide / 2, foot + ROW / 2, **look)
            for n, guess in enumerate(column):
                y, p = foot - (n + 1) * ROW, float(probabilities[n, t])
                edge = MARK if [guess] == tokens[t + 1 : t + 2] else "none"
                box = x + 1, y + 1, wide - 2, ROW - 2
                self.rect(
                    *box, fill=BLUE, fill_opacity=p, stroke=edge, stroke_width=1.5
                )
                ink = "white" if p > 0.65 else "black"
                self.text(guess, x + wide / 2, y + ROW / 2, fill=ink, **look)
            x += wide
        self.text(ABOUT, MARGIN, 14)
        self.text(LEGEND, MARGIN, foot + 1.8 * ROW, fill=FAINT)
        self.finished(ABOUT, max(x, width_of(LEGEND, 13)) + MARGIN, foot + 2.6 * ROW)
