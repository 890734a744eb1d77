"""Attention weights with the words that they join. pictures/ draws them."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..store.storage import Location
from . import heat, page, plots
from .view import View

ACROSS = ("translation", "source")


@dataclass(frozen=True, repr=False)
class AttentionMap:
    """In a notebook it shows itself, as a page whose words can be pointed at."""

    source: list[str]
    target: list[str]
    weights: np.ndarray  # a row for each target token, a column for each source token
    views: dict[str, View] = field(default_factory=dict)  # all that the model has

    def __post_init__(self) -> None:
        if not self.views:
            self.views["alignment"] = alignment(self.source, self.target, self.weights)

    def save(self, path: Location, show: str | None = None) -> None:
        """Write a .png, .svg or .html file: of every view, or of the one to `show`."""
        path = Path(path)
        if path.suffix.lower() not in (".png", ".svg", ".html"):
            raise InputError(
                f"Cannot draw {path.name}: end the name in .png, .svg or .html."
            )
        views = self.views if show is None else {show: self.view(show)}
        if path.suffix.lower() == ".html":
            plots.write(page.whole(views).encode("utf-8"), path)
        else:
            plots.save(heat.figure(views), path)

    def head(self, view: str, layer: int, head: int) -> "AttentionMap":
        """One head of one view, as a picture by itself. They count from 1."""
        whole = self.view(view)
        layers, heads = whole.weights.shape[:2]
        if not (1 <= layer <= layers and 1 <= head <= heads):
            raise InputError(
                f"The map {view!r} has layers 1 to {layers} and heads 1 to {heads}."
            )
        weights = whole.weights[layer - 1, head - 1]
        about = f"{whole.about} (layer {layer}, head {head})"
        one = replace(whole, about=about, weights=weights[None, None])
        return AttentionMap(whole.columns, whole.rows, weights, {view: one})

    def view(self, name: str) -> View:
        if name not in self.views:
            raise InputError(
                f"This model has no map named {name!r}; it has {', '.join(self.views)}."
            )
        return self.views[name]

    def _repr_html_(self) -> str:
        return page.framed(self.views)

    def _repr_png_(self) -> bytes:
        """The first view, for where a notebook is shown without its HTML."""
        return plots.render(heat.figure(dict([*self.views.items()][:1])), "png")

    def __repr__(self) -> str:
        words = f"{' '.join(self.target)!r} to {' '.join(self.source)!r}"
        return f"<attention of {words}: {', '.join(self.views)}>"


@dataclass(frozen=True, repr=False)
class GradientMap(AttentionMap):
    """`weights` is each source token's share of the length of a row's gradients."""

    gradients: np.ndarray | None = None  # (target tokens, source tokens, width)


def of_gradients(
    source: list[str],
    target: list[str],
    gradients: np.ndarray,
    attention: np.ndarray | None,
) -> GradientMap:
    lengths = np.linalg.norm(gradients, axis=-1)
    shares = lengths / np.maximum(lengths.sum(axis=1, keepdims=True), 1e-30)
    about = "Gradient: how much each word's log p depends on each input"
    view = View(about, ("output", "input"), target, source, shares[None, None])
    views = {
        "gradient": replace(view, unit="share of the gradient", verb="depends most on")
    }
    if attention is not None:
        views["alignment"] = alignment(source, target, attention)
    return GradientMap(source, target, shares, views, gradients)


def of_translation(
    source: list[str],
    target: list[str],
    start: str,
    maps: dict[str, np.ndarray],
    window: int | None,
) -> AttentionMap:
    """Label a translator's maps. Its decoder reads `start`, then what it wrote."""
    main = alignment(source, target, maps["alignment"])
    if window and "position" in maps:
        main = with_window(main, maps["position"], window)
    if "choice" in maps:
        chosen = maps["choice"].argmax(axis=1)
        about = "Hard attention: only the outlined word is read"
        main = replace(main, about=about, windows=np.stack([chosen, chosen], axis=1))
    if "cross 1" in maps:
        about = "Alignment: the mean of the last layer's cross heads"
        main = replace(main, about=about)

    views = {"alignment": main}
    if "encoder 1" in maps:
        about = "Encoder: the source attends to itself"
        weights = layers(maps, "encoder")
        views["encoder"] = View(about, ("word", "attends to"), source, source, weights)
    if "self 1" in maps:
        views["decoder"] = decoder([start, *target[:-1]], maps)
    if "cross 1" in maps:
        about = "Cross: the decoder attends to the source as it writes each word"
        views["cross"] = View(about, ACROSS, target, source, layers(maps, "cross"))
    return AttentionMap(source, target, maps["alignment"], views)


def of_text(words: list[str], maps: dict[str, np.ndarray]) -> AttentionMap:
    """Label a language model's maps. The last layer's mean stands for them all."""
    view = decoder(words, maps)
    return AttentionMap(words, words, view.weights[-1].mean(axis=0), {"decoder": view})


def alignment(source: list[str], target: list[str], weights: np.ndarray) -> View:
    about = "Alignment: where the model looks as it writes each word"
    return View(about, ACROSS, target, source, np.asarray(weights)[None, None])


def decoder(words: list[str], maps: dict[str, np.ndarray]) -> View:
    about = "Decoder: each word attends to itself and those before it"
    return View(about, ("word", "attends to"), words, words, layers(maps, "self"))


def with_window(view: View, p: np.ndarray, window: int) -> View:
    """Local attention reads `window` words on each side of word ⌊p⌋."""
    last = len(view.columns) - 1
    ends = np.minimum(p.astype(int), last)[:, None] + [-window, window]
    about = f"Local attention: its centre p (dot), and {window} on each side (outline)"
    return replace(view, about=about, windows=ends.clip(0, last), centres=p)


def layers(maps: dict[str, np.ndarray], kind: str) -> np.ndarray:
    """The maps "kind 1", "kind 2", ... as one array, (layers, heads, rows, columns)."""
    found = [weights for name, weights in maps.items() if name.startswith(f"{kind} ")]
    if any(w.ndim != 3 or w.shape != found[0].shape for w in found):
        raise InputError(
            f'Cannot draw the maps "{kind} 1", "{kind} 2", ...: they must share one '
            "shape, (batch, heads, queries, keys). Give other maps other names."
        )
    return np.stack(found)
