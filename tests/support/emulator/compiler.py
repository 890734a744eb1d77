"""Build CuPy's CUDA source for the CPU. What is built is kept in a cache folder."""

import ctypes
import functools
import hashlib
import importlib.util
import os
import re
import subprocess
import tempfile
from pathlib import Path

from . import VERSION

HERE = Path(__file__).parent
CUPY_HEADERS = Path(importlib.util.find_spec("cupy").origin).parent / "_core/include"
SHARED_BYTES = 48 * 1024  # what a block may have on any card
# The arrays are tiny, so building a kernel costs more than all its runs: no optimising.
FLAGS = ["-std=c++17", "-w", "-fPIC", "-fno-exceptions", f"-I{CUPY_HEADERS}"]


def launcher(name, source):
    """The kernel as a function of (blocks, threads, address of its arguments)."""
    threads, header = toolkit()
    text = re.sub(r'#include [<"]cupy/.*', "", source)  # cuda.h has what is emulated
    # Shared memory whose size comes with the launch always gets the most it could.
    dynamic = r"extern __shared__ ([\w ]+) (\w+)\[\]"
    text = re.sub(dynamic, rf"__shared__ \1 \2[{SHARED_BYTES} / sizeof(\1)]", text)
    text += f'\nextern "C" void one_thread(void** a) {{ call({name}, a); }}\n'
    flags = ["-include", header, "-shared", "-nostdlib", "-lgcc", "-Wl,-Bsymbolic"]
    library = ctypes.CDLL(build(f"{digest(text)}.so", text, flags))
    run = threads.run_in_turns if "_sync" in source else threads.run_in_order
    return functools.partial(run, library.one_thread)


@functools.cache
def toolkit():
    """What all the kernels share: the library of threads, and a precompiled header."""
    source = (HERE / "threads.cpp").read_text("utf-8")
    flags = ["-O2", "-U_FORTIFY_SOURCE", "-shared"]
    # PyDLL keeps the GIL, so that two Python threads never launch at once.
    threads = ctypes.PyDLL(build("threads.so", source, flags), ctypes.RTLD_GLOBAL)
    ctypes.CDLL("libm.so.6", ctypes.RTLD_GLOBAL)
    for run in threads.run_in_order, threads.run_in_turns:
        run.argtypes = [ctypes.c_void_p, ctypes.c_uint, ctypes.c_uint, ctypes.c_void_p]
    header = build("cuda.h.gch", (HERE / "cuda.h").read_text("utf-8"), [], ".hpp")
    return threads, header.with_suffix("")


def build(name, source, flags, suffix=".cpp"):
    path = cache() / name
    if not path.exists():
        # Several processes share the cache, so a file appears whole or not at all.
        with tempfile.TemporaryDirectory(dir=cache()) as folder:
            code, built = Path(folder, f"source{suffix}"), Path(folder, name)
            code.write_text(source, "utf-8")
            command = ["g++", *FLAGS, code, *flags, "-o", built]
            result = subprocess.run(command, capture_output=True, text=True)
            if result.returncode:
                raise NotImplementedError(f"g++ refuses:\n{source}\n{result.stderr}")
            built.replace(path)
    return path


@functools.cache
def cache():
    """A folder for this compiler, this CuPy and this state of the emulator's files."""
    gcc = subprocess.check_output(["g++", "--version"], text=True)
    ours = [(HERE / name).read_text("utf-8") for name in ("cuda.h", "threads.cpp")]
    root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = root / "tinyattn-emulator" / digest(gcc, VERSION, *ours)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def digest(*texts):
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:24]
