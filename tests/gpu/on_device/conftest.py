"""These tests use a real GPU if there is one, and otherwise the emulated one."""

import pytest

from support import emulator


@pytest.fixture(autouse=True, scope="session")
def emulated_events():
    return None if emulator.real_gpu() else emulator.install()


@pytest.fixture
def log(emulated_events):
    """What the device has been asked to do since the test began."""
    if emulated_events is None:
        pytest.skip("only the emulated device keeps a log")
    emulated_events.clear()
    return emulated_events
