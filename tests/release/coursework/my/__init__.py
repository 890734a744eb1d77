"""Your own autograd engine and translators. README.md says how to begin."""

import os

# A file in skipped/ is used in place of your own file of the same name.
__path__.insert(0, os.path.join(os.path.dirname(__file__), "skipped"))
