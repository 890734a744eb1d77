"""Find out whether the GPU works, and if not, what the user can do about it.

CuPy imports without a driver and loads its libraries at their first use. So the only
way to know is to compute something, and it is better done now than in mid-training.
"""

import textwrap

import numpy as np

INSTALL = (
    'pip install "cupy-cuda12x[ctk]" (or cupy-cuda13x[ctk], if nvidia-smi shows '
    "CUDA 13). If CuPy is there, as on Colab, add no other"
)
INSUFFICIENT_DRIVER, NO_DEVICE = 35, 100  # CUDA's error codes


def obstacle() -> str | None:
    """What keeps CuPy from using a GPU, and the fix. None if nothing does."""
    try:
        import cupy
    except ImportError as error:
        if error.name == "cupy":
            return f"The GPU needs CuPy, which is not installed. Run {INSTALL}"
        return (
            f"CuPy does not load ({root_cause(error)}). Uninstall it and run {INSTALL}"
        )

    try:
        cupy.cuda.runtime.getDeviceCount()
    except cupy.cuda.runtime.CUDARuntimeError as error:
        if error.status == INSUFFICIENT_DRIVER:
            return (
                "There is no NVIDIA driver, or it is too old for this CuPy. Install "
                "one whose CUDA version, as nvidia-smi shows it, is at least CuPy's"
            )
        if error.status == NO_DEVICE:
            return (
                "The NVIDIA driver finds no GPU. Check nvidia-smi and the variable "
                "CUDA_VISIBLE_DEVICES (on Colab, choose a GPU runtime)"
            )
        return f"The NVIDIA driver fails ({root_cause(error)}). Check nvidia-smi"

    try:
        x = cupy.asarray(np.eye(2, dtype=np.float32))
    except Exception as error:
        cause = root_cause(error)
        return f"The GPU cannot be used ({cause}). See in nvidia-smi who holds it"

    try:
        (cupy.tanh(x) @ x).get()  # tanh needs NVRTC and the headers; @ needs cuBLAS
    except Exception as error:  # each missing part raises a type of its own
        return (
            f"A CUDA library is missing or does not suit this GPU "
            f"({root_cause(error)}). To get them all, run {INSTALL}"
        )
    return None


def is_out_of_memory(error: Exception) -> bool:
    """CuPy's pool, CUDA's runtime, its driver and cuBLAS each say it in their way."""
    if not type(error).__module__.startswith("cupy"):
        return False
    words = ("out of memory", "alloc_failed")
    return any(word in str(error).lower() for word in words)


def root_cause(error: BaseException) -> str:
    """The first line of the error at the root of this one, which names the cause."""
    if error.__cause__:
        return root_cause(error.__cause__)
    lines = str(error).strip().splitlines() or [type(error).__name__]
    return textwrap.shorten(lines[0].rstrip(".:"), 120, placeholder=" ...")
