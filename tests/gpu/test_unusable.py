"""Each way in which the GPU can be unusable gets its own message, with the fix."""

import subprocess
import sys

import pytest

from support import ROOT, emulator, missing
from tinyattn import DeviceError, Tensor
from tinyattn.train.trainer import machine

EMULATE = "from support import emulator; emulator.install(); import cupy"


def output_of(program):
    command = [sys.executable, "-c", f"import sys; sys.path += ['tests']\n{program}"]
    return subprocess.check_output(command, cwd=ROOT, encoding="utf-8")


def complaint(setup):
    """What `.to("cuda")` says in a new process, after those lines have run there."""
    message = output_of(
        f"{setup}\n"
        "import tinyattn as ta\n"
        "try: ta.Tensor(1.0).to('cuda')\n"
        "except ta.DeviceError as error: print(error, end='')"
    )
    assert message.endswith("or use --device cpu.")
    assert "\n" not in message and len(message) < 350
    return message


def failing_with(code):
    """Lines that make the real CuPy meet that CUDA error when it looks for devices."""
    return (
        "from cupy.cuda import runtime\n"
        f"def fail(): raise runtime.CUDARuntimeError({code})\n"
        "runtime.getDeviceCount = fail"
    )


@pytest.fixture
def pinned_cupy():
    if emulator.real_gpu():
        pytest.skip("these faults are staged on a machine without a GPU")
    if emulator.lacking():
        missing(emulator.lacking())


def test_importing_tinyattn_does_not_import_cupy():
    program = "import tinyattn.models.transformer; print('cupy' in sys.modules)"
    assert output_of(program).strip() == "False"


def test_an_unknown_device_names_the_known():
    with pytest.raises(DeviceError, match="'cpu' or 'cuda'"):
        Tensor(1.0).to("gpu")


def test_without_cupy():
    assert "not installed. Run pip install" in complaint("sys.modules['cupy'] = None")


def test_with_a_broken_cupy(pinned_cupy):
    assert "Uninstall it" in complaint("sys.modules['cupy._core'] = None")


@pytest.mark.parametrize(
    ("code", "words"),
    [(35, "no NVIDIA driver"), (100, "finds no GPU"), (803, "SystemDriverMismatch")],
)
def test_without_a_driver_or_a_device(pinned_cupy, code, words):
    assert words in complaint(failing_with(code))


def test_without_cublas(pinned_cupy):
    message = complaint(
        f"{EMULATE}\n"
        "from cupy_backends.cuda import libs\n"
        "del libs.cublas\n"
        "sys.modules['cupy_backends.cuda.libs.cublas'] = None"
    )
    assert "cublas" in message and "[ctk]" in message


def test_with_a_full_gpu(pinned_cupy):
    message = complaint(f"{EMULATE}; cupy.get_default_memory_pool().set_limit(1)")
    assert "Out of memory" in message and "nvidia-smi" in message


@pytest.mark.parametrize("error", [MemoryError, RuntimeError])
def test_the_hosts_errors_are_not_blamed_on_the_gpu(error):
    with pytest.raises(error) as caught, machine.explaining_memory():
        raise error("out of memory")
    assert caught.type is error
