"""Attention weights with the words that they join, ready to be drawn."""

from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from tinyattn import Tensor, backend
from tinyattn.nest import map_nest

from ..console import Location
from ..errors import InputError
from . import heat, page, plots
from .view import AXES, Tree, View

ACROSS = ("translation", "source")


@dataclass(frozen=True, repr=False)
class AttentionMap:
    """In a notebook it shows itself, as a page whose words can be pointed at."""

    source: list[str]
    target: list[str]
    weights: np.ndarray  # a row for each target token, a column for each source token
    views: dict[str, View] = field(default_factory=dict)  # all that the model has
    tree: Tree | None = field(default=None, kw_only=True)  # of the beam search

    def __post_init__(self) -> None:
        if not self.views:
            self.views["alignment"] = alignment(self.source, self.target, self.weights)

    def save(
        self,
        path: Location,
        show: str | None = None,
        *,
        layer: int | None = None,
        head: int | None = None,
    ) -> None:
        """Write a .png, .svg or .html file: of every view, or of a part of them."""
        path, part = Path(path), self.part(show, layer=layer, head=head)
        plots.check_name(path, ".png, .svg or .html")
        if path.suffix.lower() == ".html":
            plots.write(part.html().encode(), path)
        else:
            heat.drawn(part.views).save(path)

    def svg(self) -> str:
        return heat.drawn(self.views).svg()

    def html(self) -> str:
        return page.whole(self.views, self.tree)

    def part(
        self,
        show: str | None = None,
        *,
        layer: int | None = None,
        head: int | None = None,
    ) -> "AttentionMap":
        """Only that view, layer or head. They count from 1, as in the whole model."""
        if show not in (None, *self.views):
            names = ", ".join(self.views)
            raise InputError(f"This model has no map named {show!r}; it has {names}.")
        views = self.views if show is None else {show: self.views[show]}
        only = {k: n for k, n in zip(AXES, (layer, head), strict=True) if n is not None}
        if show is None and not only:
            return self
        several = {k: v for k, v in views.items() if v.weights.shape[:2] != (1, 1)}
        for name, view in (several or views).items():
            if any(n not in view.numbers(axis) for axis, n in only.items()):
                has = " and ".join(span(axis, view.numbers(axis)) for axis in AXES)
                raise InputError(
                    f"The map {name!r} has {has}. The maps are {', '.join(self.views)}."
                )
        part = of_views({k: v.part(**only) for k, v in (several or views).items()})
        return replace(self, **vars(replace(part, tree=self.tree)))

    def _repr_html_(self) -> str:
        return page.framed(self.views, self.tree)

    def _repr_png_(self) -> bytes:
        """The first view, for where a notebook is shown without its HTML."""
        return heat.drawn(dict([*self.views.items()][:1]))._repr_png_()

    def __repr__(self) -> str:
        words = f"{' '.join(self.target)!r} to {' '.join(self.source)!r}"
        return f"<attention of {words}: {', '.join(self.views)}>"


@dataclass(frozen=True, repr=False)
class GradientMap(AttentionMap):
    """`weights` is each source token's share of the length of a row's gradients."""

    gradients: np.ndarray | None = None  # (target tokens, source tokens, width)


def span(axis: str, numbers: range) -> str:
    first, last = numbers[0], numbers[-1]
    return f"{axis}s {first} to {last}" if first < last else f"only {axis} {first}"


def draw_attention(
    weights: Any,
    rows: Any = None,
    columns: Any = None,
    *,
    title: str | None = None,
    sides: tuple[str, str] = ("query", "key"),
    unit: str = View.unit,
) -> AttentionMap:
    """A picture of your own weights: an array, a tensor, or a list of them.

    The last two axes are the rows and the columns. Heads, and layers before those, may
    come first. The labels are lists, or texts that are split at their spaces. `sides`
    says what the rows and the columns are, and `unit` what each number is.
    """
    try:
        array = np.array(map_nest(numbers_of, weights))
        array = np.array(array.tolist()) if array.dtype == object else array
        array = array.astype(np.result_type(array, np.float32), casting="same_kind")
    except (TypeError, ValueError):
        array = np.array([])
    if not (2 <= array.ndim <= 4 and array.size and array.dtype.kind == "f"):
        found = f" They have shape {array.shape}." if array.size else ""
        raise InputError(
            "The weights must be numbers of shape (rows, columns), (heads, rows, "
            "columns) or (layers, heads, rows, columns). From a batch, take one "
            f"sentence.{found}"
        )
    if not np.isfinite(array).all():
        raise InputError("The weights hold NaN or inf. Draw them after the softmax.")
    rows = labels_of(rows, "rows", array.shape[-2])
    columns = labels_of(columns, "columns", array.shape[-1])
    array = array.reshape((1,) * (4 - array.ndim) + array.shape)
    left, top = labels_of(sides, "sides", 2)
    about, verb = "Attention: each row attends to the columns", View.verb
    if unit != View.unit:
        about, verb = f"The {unit} by {left} and {top}", f"has its largest {unit} at"
    view = View(str(title or about), (left, top), rows, columns, array)
    return of_views({"attention": replace(view, unit=str(unit), verb=verb)})


def labels_of(given: Any, side: str, count: int) -> list[str]:
    words = given.split() if isinstance(given, str) else given
    words = words.tolist() if hasattr(words, "tolist") else words  # such as token ids
    labels = [*map(str, range(count) if words is None else words)]
    if len(labels) != count:
        wanted = f"{count} labels for their {side}"
        raise InputError(f"The weights need {wanted}, not {len(labels)}.")
    return labels


def of_views(views: dict[str, View]) -> AttentionMap:
    """The mean of the last layer's heads in the last view stands for them all."""
    *_, last = views.values()
    mean = last.weights[-1].mean(axis=0)
    return AttentionMap(last.columns, last.rows, mean, views)


def of_sentences(maps: list[AttentionMap]) -> AttentionMap:
    """One map for a line whose sentences were translated one at a time."""
    views = {
        name: reduce(View.followed_by, [found.views[name] for found in maps])
        for name in maps[0].views
    }
    whole = views["alignment"]
    return AttentionMap(whole.columns, whole.rows, whole.weights[0, 0], views)


def numbers_of(x: Any) -> np.ndarray:
    """PyTorch's tensors have `detach`, and types such as bfloat16 that NumPy lacks."""
    if isinstance(x, Tensor):
        return x.numpy()
    if hasattr(x, "detach"):
        x = x.detach().cpu()
        return np.asarray(x.float() if x.element_size() < 4 else x)
    return np.asarray(backend.move(x, "cpu"))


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
    view = replace(view, unit="share of the gradient", verb="depends most on")
    views = {"gradient": view}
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
    """Label a language model's maps."""
    return of_views({"decoder": decoder(words, maps)})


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
