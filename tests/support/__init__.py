"""What several test files share."""

import importlib
import inspect
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def missing(what):
    """Skip on a user's machine; fail in CI, which must install everything."""
    if os.environ.get("TINYATTN_REQUIRE_ALL"):
        pytest.fail(f"{what} is missing, and TINYATTN_REQUIRE_ALL is set")
    pytest.skip(f"{what} is not installed", allow_module_level=True)


def optional(module):
    """Import an optional test dependency."""
    try:
        return importlib.import_module(module)
    except ImportError:
        return missing(module)


def real_data(name):
    """The path of a real corpus below TINYATTN_DATA; skips where it is absent."""
    folder = os.environ.get("TINYATTN_DATA")
    if not folder or not (Path(folder) / name).exists():
        pytest.skip(f"{name} is not in the folder that TINYATTN_DATA names")
    return Path(folder) / name


def functions_of(module):
    return {name for name, x in vars(module).items() if inspect.isfunction(x)}
