"""What the experiment scripts share. Start with harness.py."""

from .harness import Args as Args
from .harness import main as main
from .report import Report as Report
