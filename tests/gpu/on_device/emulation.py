"""The emulator itself: it computes rightly, logs truly, and refuses all the rest."""

import subprocess
import sys

import numpy as np
import pytest

from support import ROOT
from tinyattn import backend


@pytest.fixture
def cupy(log):
    return backend.module_for("cuda")


def test_kernels_with_barriers_are_right_over_many_blocks(cupy):
    numbers = np.random.default_rng(0).integers(-9, 9, (700, 3))
    x = cupy.asarray(numbers)
    assert x.sum(0).tolist() == numbers.sum(0).tolist()
    assert x.argmax(1).tolist() == numbers.argmax(1).tolist()
    assert x.cumsum().tolist() == numbers.cumsum().tolist()
    assert x.cumsum(0).tolist() == numbers.cumsum(0).tolist()
    assert x.argsort(0).tolist() == numbers.argsort(0, kind="stable").tolist()


def test_fresh_memory_holds_nan(cupy):
    assert np.isnan(cupy.empty(2**20, np.float32).get()).all()


def test_the_log_shows_float64_and_hidden_waits(cupy, log):
    x = cupy.ones(3, np.float32)
    log.clear()
    x / 2
    assert [(event.kind, event.float64) for event in log] == [("launch", False)]
    x / np.sqrt(2)
    assert log[-1].float64
    x[x > 0]  # the host must learn the size of the result
    assert {"download", "wait"} <= {event.kind for event in log}


def test_precompiled_gpu_code_raises(cupy):
    with pytest.raises(RuntimeError):
        cupy.ones(9, np.float32).sort()


def test_another_cublas_function_raises(cupy):
    from cupy import cublas

    with pytest.raises(AttributeError, match="nrm2"):
        cublas.nrm2(cupy.ones(9, np.float32))


@pytest.mark.parametrize(
    ("body", "grid", "complaint"),
    [("__ballot_sync(~0, 1);", (1,), "g++ refuses"), ("", (2, 2), "1-D grids")],
)
def test_a_kernel_that_is_not_emulated_ends_the_process(log, body, grid, complaint):
    source = f'extern "C" __global__ void k() {{ {body} }}'
    program = (
        "from support import emulator; emulator.install(); import cupy; "
        f"cupy.RawKernel({source!r}, 'k')({grid}, (32,), ())"
    )
    command = [sys.executable, "-c", program]
    result = subprocess.run(command, cwd=ROOT / "tests", capture_output=True, text=True)
    assert result.returncode == 70 and complaint in result.stderr
