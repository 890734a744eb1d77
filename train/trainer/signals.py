"""Stopping a training from outside, without losing its work."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def deferred_stop() -> Iterator[threading.Event]:
    """Ctrl-C, SIGTERM and a closed terminal set the event, so that the step can end.

    A second Ctrl-C or SIGTERM stops at once.
    """
    stop, numbers = threading.Event(), [signal.SIGINT, signal.SIGTERM]
    hangup = getattr(signal, "SIGHUP", None)  # Windows has none
    if hangup and signal.getsignal(hangup) != signal.SIG_IGN:  # as it is under nohup
        numbers.append(hangup)

    def handle(number: int, frame: Any) -> None:
        if stop.is_set() and number != hangup:  # a closed terminal may send two
            raise KeyboardInterrupt
        stop.set()

    in_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handle) for number in numbers if in_main}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler or signal.SIG_DFL)
    if stop.is_set():
        raise KeyboardInterrupt
