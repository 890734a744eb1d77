import pytest

import tinyattn as ta


@pytest.fixture(autouse=True)
def same_initial_weights():
    ta.seed(0)
