"""Reading files as the first release did, for the runs that it trained.

That release took some markup, ids and error cells for sentences. A run that learned
from such pairs can only resume on the same pairs. So every rule that changes how such
a file is read asks `is_on` first. Only `corpus.reread` turns it on.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

ON = ContextVar("legacy reading", default=False)


def is_on() -> bool:
    return ON.get()


@contextmanager
def reading() -> Iterator[None]:
    token = ON.set(True)
    try:
        yield
    finally:
        ON.reset(token)
