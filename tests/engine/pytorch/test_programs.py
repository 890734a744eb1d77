from pathlib import Path

import pytest

import tinyattn as ta
from support.ported import assert_same_losses

PROGRAMS = sorted(Path(__file__).with_name("programs").glob("*.py"))


@pytest.mark.parametrize("twins", [False, True], ids=["plain", "fused"])
@pytest.mark.parametrize("file", PROGRAMS, ids=lambda file: file.stem)
def test_a_program_gives_pytorchs_losses_with_only_its_imports_changed(file, twins):
    with ta.fused.enabled(twins):
        assert_same_losses(file.read_text("utf-8"), str(file))
