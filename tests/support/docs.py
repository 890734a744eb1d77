"""Comparing what a block of the docs prints with what the docs show."""

import re


def comparable(output):
    """Without trailing spaces, or the digits of gradcheck's errors below 1e-7."""
    output = re.sub(r"\d\.\de-(0[89]|1\d)|0\.0e\+00", "rounding", output)
    return [line.rstrip() for line in output.splitlines()]
