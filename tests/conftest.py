import os

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from tinyattn import backend
from tinyattn.train.cli import grading
from tinyattn.train.exercises import grader
from tinyattn.train.exercises.process import Worker

# No test may download a model, or depend on one that was downloaded before.
os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_CACHE=os.path.join(os.devnull, "none"))

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=25
)
settings.load_profile("seeded")


def pytest_configure(config):
    if backend.MATMUL_WARNS_FALSELY:
        config.addinivalue_line("filterwarnings", "ignore:.* in matmul:RuntimeWarning")


@pytest.fixture(autouse=True, scope="session")
def one_blas_thread():
    """The tests' matrices are tiny, and several test processes share the cores."""
    with threadpool_limits(1):
        yield


@pytest.fixture
def in_this_process(monkeypatch):
    """Grade here, on one thread. A new process takes longer than the grading does."""

    def here(worker, checks, code):
        return list(grader.grade(checks, code, worker.conditions.seed))

    monkeypatch.setattr(Worker, "attempt", here)
    monkeypatch.setattr(grading, "Sandbox", lambda: None)
    monkeypatch.setattr(grading, "cores", lambda: 1)


@pytest.fixture
def hurried(monkeypatch):
    """Fewer tries, and no search for a smaller input: enough to see a failure."""
    every = grader.sizes_to_try
    monkeypatch.setattr(grader, "sizes_to_try", lambda p: every(p)[:4])
    monkeypatch.setattr(grader.Trials, "shrink", lambda self, failed, sizes: failed)
