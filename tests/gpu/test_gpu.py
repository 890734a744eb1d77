"""Run the tests in on_device/, each file in a process of its own.

The emulator must be in place before CuPy is imported, and cannot be taken out again.
To work on one file, name it: `pytest -s tests/gpu/on_device/ops.py`.
"""

import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, emulator, missing

FOLDER = Path(__file__).parent / "on_device"
FILES = sorted(path.name for path in FOLDER.glob("*.py") if path.name != "conftest.py")


@pytest.mark.slow
@pytest.mark.parametrize("name", FILES)
def test_on_the_device(name):
    if not emulator.real_gpu() and emulator.lacking():
        missing(emulator.lacking())
    # --capture=sys lets the emulator's last words through, if it ends the process.
    command = [sys.executable, "-m", "pytest", "-q", "--capture=sys", FOLDER / name]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stdout + result.stderr
