"""Pictures show the user's text as typed, on any machine."""

import io
import sys
from unittest import mock

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from matplotlib.image import imread

from support.runs import in_new_process
from tinyattn.train import InputError, draw_attention

RARE = "\U0010fff0"  # for private use, so no real font has it


def draw(labels, path):
    draw_attention(np.eye(len(labels)), labels, labels).save(path)
    return path.read_bytes()


def test_labels_are_not_taken_for_maths(tmp_path):
    assert draw(["$$", r"$\nothing{$", "a_b^c"], tmp_path / "a.png")  # it would raise


@pytest.mark.filterwarnings("error")
def test_a_character_that_no_font_has_gives_one_warning(tmp_path, capsys):
    assert draw([RARE, RARE + "a"], tmp_path / "a.png").startswith(b"\x89PNG")
    [warning] = capsys.readouterr().err.splitlines()
    assert RARE in warning and "Install" in warning


def test_a_newly_installed_font_is_used(tmp_path, capsys, monkeypatch):
    pen, font = TTGlyphPen(None), FontBuilder(1000)
    pen.moveTo((0, 0))
    pen.lineTo((0, 700))
    pen.lineTo((700, 0))
    pen.closePath()
    font.setupGlyphOrder([".notdef", "rare"])
    font.setupCharacterMap({ord(RARE): "rare"})
    font.setupGlyf(dict.fromkeys([".notdef", "rare"], pen.glyph()))
    font.setupHorizontalMetrics(dict.fromkeys([".notdef", "rare"], (800, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable(
        {"familyName": "Wedge", "styleName": "Regular", "psName": "Wedge"}
    )
    font.setupOS2(usWeightClass=400)
    font.setupPost()
    font.save(path := str(tmp_path / "wedge.ttf"))

    without = draw(["a" + RARE], tmp_path / "a.png")
    capsys.readouterr()
    manager = font_manager.fontManager
    monkeypatch.setattr(manager, "ttflist", list(manager.ttflist))
    with mock.patch.object(font_manager, "findSystemFonts", return_value=[path]):
        with_it = draw(["a" + RARE], tmp_path / "a.png")
    assert capsys.readouterr().err == "" and with_it != without


def test_drawing_needs_no_display_and_leaves_the_backend_alone(tmp_path):
    code = (
        "import sys, matplotlib\nfrom pathlib import Path\n"
        "from tinyattn.train.pictures import plots\n"
        "plots.save(plots.new_figure(1, 1), Path(sys.argv[1]))\n"
        "print(matplotlib.get_backend(), 'matplotlib.pyplot' in sys.modules)"
    )
    line = [sys.executable, "-c", code, str(tmp_path / "new" / "a.png")]
    done = in_new_process(line, MPLBACKEND="TkAgg", DISPLAY="", WAYLAND_DISPLAY="")
    assert done.stdout.split() == [b"TkAgg", b"False"], done.stderr
    assert (tmp_path / "new" / "a.png").read_bytes().startswith(b"\x89PNG")


def test_a_picture_that_cannot_be_written_says_why(tmp_path):
    (tmp_path / "a.png").mkdir()
    with pytest.raises(InputError, match="Cannot write.*a.png"):
        draw(["a"], tmp_path / "a.png")


@pytest.mark.parametrize(("large", "small"), ["םי", "شء"], ids=["Hebrew", "Arabic"])
def test_right_to_left_labels_run_from_the_right(large, small):
    def darkness(label):
        png = draw_attention([[0.0]], [label])._repr_png_()
        return (1 - imread(io.BytesIO(png))[..., 0]).sum(axis=0)

    def centre(word):
        ink = darkness(word) - darkness("  ")
        return np.average(np.arange(len(ink)), weights=ink)

    assert centre(large + small) > centre(small + large)
