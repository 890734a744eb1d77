import pytest

from support.site import reader


@pytest.fixture(scope="session")
def shared_reader():
    with reader() as page:
        yield page
        page.forgive()  # each test has answered for its own


@pytest.fixture
def page(shared_reader):
    """Chromium, with one tab and an empty store."""
    shared_reader.start_again()
    yield shared_reader
    shared_reader.check()
