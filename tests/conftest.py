import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=25
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def one_blas_thread():
    """The tests' matrices are tiny, and several test processes share the cores."""
    with threadpool_limits(1):
        yield
