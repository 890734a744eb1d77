import pytest

from support.published import publish


@pytest.fixture
def published(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda name, **changes: publish(tmp_path / name, name, **changes)
