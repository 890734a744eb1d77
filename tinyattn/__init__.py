"""A tiny tensor and autograd engine, and the history of attention on top of it."""

from pathlib import Path

# Installed, `models/` and `train/` lie inside this package. In a checkout they lie
# beside it, and this makes them `tinyattn.models` and `tinyattn.train` there too.
_root = Path(__file__).parent.parent
if (_root / "setup.cfg").exists() and (_root / "models" / "symbols.py").exists():
    __path__.append(str(_root))
