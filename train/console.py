"""Progress and warnings go to stderr, so that stdout holds results alone."""

import sys


def say(message: object) -> None:
    from tqdm import tqdm

    tqdm.write(str(message), file=sys.stderr)  # above a progress bar, if there is one
