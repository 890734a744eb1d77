"""An emulated CUDA device, on which the real CuPy package runs without a GPU.

CuPy does all its own checking, broadcasting and code generation. Only what lies below
it is replaced: device memory is host memory (device.py), g++ builds the generated
kernels for the CPU (compiler.py), and NumPy stands in for cuBLAS (cublas.py) and for
sorting (thrust.py).

Whatever is not emulated fails, and never gives a number. A CUDA call that is not
replaced finds no driver and raises, and so does a missing cuBLAS function. A fault
inside a replaced call ends the process.

`install()` cannot be undone, so call it only in a process of its own.
"""

import importlib.metadata
import os
import shutil
import sys

CUPY, VERSION = "cupy-cuda13x", "14.2.0"  # pinned, for this leans on private parts


def real_gpu():
    """Whether CuPy finds a GPU. This does not import `cupy` itself."""
    try:
        from cupy_backends.cuda.api import runtime

        return runtime.getDeviceCount() > 0
    except (ImportError, RuntimeError):
        return False


def lacking():
    """What must be installed first, or None."""
    try:
        version = importlib.metadata.version(CUPY)
    except importlib.metadata.PackageNotFoundError:
        version = None
    if version != VERSION:
        return f"{CUPY}=={VERSION}"
    if sys.platform != "linux" or not shutil.which("g++"):
        return "g++ on Linux"
    return None


def install():
    """Put the device under CuPy. Returns the list in which its events are logged."""
    if "cupy" in sys.modules:
        raise RuntimeError("The emulator must be installed before `import cupy`.")
    os.environ["CUPY_ACCELERATORS"] = ""  # CUB comes as machine code for a GPU
    from . import cublas, device, thrust

    device.install()
    cublas.install()
    thrust.install()

    from cupy.cuda import compiler

    compiler._compile_module_with_cache = device.keep_source
    return device.log
