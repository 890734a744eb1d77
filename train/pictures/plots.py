"""Fonts, files and matplotlib's figures. Without pyplot, these need no display."""

import contextlib
import io
import itertools
import os
import warnings
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from ..console import say
from ..errors import InputError

if TYPE_CHECKING:
    import matplotlib.axes
    import matplotlib.figure

# For annotations. matplotlib is slow to import, so that waits for the first picture.
Figure: TypeAlias = "matplotlib.figure.Figure"
Axes: TypeAlias = "matplotlib.axes.Axes"

CREATOR = "drawn by tinyattn"  # is recorded in the file
FIGURES = ".png, .svg or .pdf"


def new_figure(width: float, height: float) -> Figure:
    import matplotlib.figure

    return matplotlib.figure.Figure(figsize=(width, height), layout="constrained")


def as_typed(text: str) -> dict[str, Any]:
    """How to draw the user's text: never as maths, and in fonts that have it."""
    from matplotlib import font_manager, rcParams

    def characters(font: str) -> set[str]:
        with contextlib.suppress(Exception):  # a font may be broken or gone
            return set(map(chr, font_manager.get_font(font).get_charmap()))
        return set()

    manager, families = font_manager.fontManager, list(rcParams["font.family"])
    missing = set(text) - characters(manager.findfont(font_manager.FontProperties()))
    if missing:  # matplotlib's list lacks whatever was installed after its first use
        listed = {font.fname for font in manager.ttflist}
        for path in set(font_manager.findSystemFonts()) - listed:
            with contextlib.suppress(Exception):
                manager.addfont(path)
    for font in sorted(manager.ttflist, key=lambda font: font.name):
        usable = missing and font.style == "normal" and font.weight in (400, "normal")
        if usable and "Last Resort" not in font.name:  # which has a box for everything
            found = missing & characters(font.fname)
            families += [font.name] if found else []
            missing -= found
    if missing:
        say(
            f"No installed font has {' '.join(sorted(missing)[:5])}. Install one that "
            "does, such as Noto Sans or Noto Sans CJK, and draw again."
        )
    return {"parse_math": False, "usetex": False, "fontfamily": families}


def font_files(usual: Sequence[str], text: str) -> list[str]:
    """The files of the usual fonts, and of those that the text needs besides."""
    from matplotlib.font_manager import FontProperties, findfont

    more = [FontProperties(family=[name]) for name in as_typed(text)["fontfamily"]]
    return [str(findfont(font)) for font in [*map(FontProperties, usual), *more]]


def check_name(path: Path, kinds: str = ".png or .svg") -> None:
    if path.suffix.lower() not in kinds.replace(",", "").split():
        raise InputError(f"Cannot draw {path.name}: end the name in {kinds}.")


def free_name(path: Path) -> Path:
    """For a name that the user did not choose: only our own file is replaced."""
    others = (path.with_stem(f"{path.stem}-{n}") for n in itertools.count(2))
    return next(p for p in itertools.chain([path], others) if is_free(p))


def refuse_foreign(path: Path) -> None:
    """A command replaces only a picture that tinyattn drew."""
    if not is_free(path):
        raise InputError(f"{path} exists already. Move it, or give --out another name.")


def is_free(path: Path) -> bool:
    try:
        return CREATOR.encode() in path.read_bytes()
    except OSError:
        return not os.path.lexists(path)


def save(figure: Figure, path: Path) -> None:
    from matplotlib import rc_context

    check_name(path, FIGURES)
    content, kind = io.BytesIO(), path.suffix[1:].lower()
    about = {"Creator": CREATOR} if kind == "pdf" else None
    # Publishers refuse the default fonts of a PDF, which are of type 3.
    with warnings.catch_warnings(), rc_context({"pdf.fonttype": 42}):
        # `as_typed` has said this once, with the remedy.
        warnings.filterwarnings("ignore", "Glyph .* missing|.* does not support")
        figure.savefig(content, format=kind, dpi=130, metadata=about)
    write(content.getvalue(), path)


def write(content: bytes, path: Path) -> None:
    """With our mark: in a PNG a chunk after the header, and in markup a comment."""
    if path.suffix.lower() == ".png":
        chunk = f"tEXtCreator\0{CREATOR}".encode()
        size, check = (len(chunk) - 4).to_bytes(4), zlib.crc32(chunk).to_bytes(4)
        content = content[:33] + size + chunk + check + content[33:]
    elif path.suffix.lower() not in (".pdf", ".tex"):
        content += f"<!-- {CREATOR} -->\n".encode()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
