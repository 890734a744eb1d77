"""The calls that CuPy makes to CUDA's runtime and driver, answered on the host.

CuPy's compiled modules find these functions in a table, `__pyx_capi__`, when they are
imported. So the table is changed first, and `cupy` is imported afterwards.
"""

import ctypes
import os
import re
import traceback
from typing import NamedTuple

from cupy_backends.cuda.api import driver, runtime

from . import compiler


class Event(NamedTuple):
    """`kind` is launch, copy (within the device), upload, download or wait."""

    kind: str
    name: str = ""
    float64: bool = False


class Kernel(NamedTuple):
    name: str
    source: str
    options: tuple[str, ...]  # what NVRTC would have been given

    @property
    def float64(self):
        """Whether any argument, or any type that CuPy filled in, is a double."""
        declared = re.findall(r"typedef .*|__global__ [^{]*", self.source)
        return any("double" in line for line in declared)


log: list[Event] = []
kernels: list[Kernel] = []  # a kernel's handle is its place here, counted from 1
_modules = []  # and likewise a module's
_launchers = []

ATTRIBUTES = {
    75: 8,  # compute capability 8.0
    76: 0,
    runtime.cudaDevAttrMaxThreadsPerBlock: 1024,
}
COPIES = {
    runtime.memcpyHostToDevice: "upload",
    runtime.memcpyDeviceToHost: "download",
    runtime.memcpyDeviceToDevice: "copy",
    runtime.memcpyDefault: "copy",
}

libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
libc.malloc.argtypes = [ctypes.c_size_t]
libc.free.argtypes = [ctypes.c_void_p]


def allocate(size, flags=0):
    """Bytes of 0xFF are NaN as floats, so a read of fresh memory shows."""
    address = libc.malloc(size)
    ctypes.memset(address, 0xFF, size)
    return address


def copy_async(to, start, size, direction, stream):
    log.append(Event(COPIES[direction]))
    ctypes.memmove(to, start, size)


def copy(to, start, size, direction):
    copy_async(to, start, size, direction, stream=0)
    if COPIES[direction] != "copy":
        wait()


def fill(address, byte, size, stream=0):
    log.append(Event("launch", "memset"))
    ctypes.memset(address, byte, size)


def wait(handle=0):
    log.append(Event("wait"))


def ignore(*arguments):
    """With one device, and work that is done at once, this call has nothing to do."""


def keep_source(source, options=(), **settings):
    """In the place of CuPy's compiler: a module that is only its source, for now."""
    from cupy.cuda.function import Module

    _modules.append((source, options))
    module = Module()
    module.load(str(len(_modules)).encode())
    return module


def find_kernel(module, name):
    kernel = Kernel(name, *_modules[module - 1])
    kernels.append(kernel)
    event = Event("launch", name, kernel.float64)
    _launchers.append((event, compiler.launcher(name, kernel.source)))
    return len(kernels)


def launch(handle, blocks, gy, gz, threads, by, bz, shared, stream, arguments, extra):
    event, run = _launchers[handle - 1]
    if (gy, gz, by, bz) != (1, 1, 1, 1) or not 0 < threads <= 1024:
        raise NotImplementedError(f"{event.name}: only 1-D grids are emulated.")
    if shared > compiler.SHARED_BYTES:
        raise NotImplementedError(f"{event.name} asks for too much shared memory.")
    log.append(event)
    run(blocks, threads, arguments)


def install():
    for name, function in {
        "_ensure_context": ignore,
        "getDevice": lambda: 0,
        "getDeviceCount": lambda: 1,
        "setDevice": ignore,
        "deviceGetAttribute": lambda attribute, device: ATTRIBUTES[attribute],
        "getDeviceProperties": lambda device: {"name": b"emulated", "warpSize": 32},
        "malloc": allocate,
        "hostAlloc": allocate,
        "free": lambda address: libc.free(address),
        "freeHost": lambda address: libc.free(address),
        "pointerGetMemoryType": lambda address: runtime.memoryTypeUnregistered,
        "memcpy": copy,
        "memcpyAsync": copy_async,
        "memset": fill,
        "memsetAsync": fill,
        "streamIsCapturing": lambda stream: 0,
        "streamSynchronize": wait,
        "deviceSynchronize": wait,
        "eventSynchronize": wait,
        "eventCreateWithFlags": lambda flags: 1,
        "eventRecord": ignore,
        "eventQuery": lambda event: 0,  # it has happened
        "eventDestroy": ignore,
    }.items():
        replace(runtime, name, function)
    replace(driver, "moduleLoadData", lambda number: int(number))
    replace(driver, "moduleGetFunction", find_kernel)
    replace(driver, "moduleUnload", ignore)
    replace(driver, "launchKernel", launch)


C_TYPES = {
    "PyObject *": ctypes.py_object,
    "int": ctypes.c_int,
    "unsigned int": ctypes.c_uint,
    "size_t": ctypes.c_size_t,
    "intptr_t": ctypes.c_ssize_t,
}
python = ctypes.PyDLL(None)
python.PyCapsule_GetName.restype = ctypes.c_char_p
python.PyCapsule_GetName.argtypes = [ctypes.py_object]
python.PyCapsule_SetPointer.argtypes = [ctypes.py_object, ctypes.c_void_p]
python.Py_IncRef.argtypes = [ctypes.py_object]


def replace(module, name, function):
    """Have `function` answer the calls to module.name, from Python and from C."""
    entry = module.__pyx_capi__[name]  # its own name is the C signature
    signature = python.PyCapsule_GetName(entry).decode()
    result, parameters = signature.removesuffix(")").split("(")
    types = [C_TYPES[c] for c in parameters.split(", ") if c in C_TYPES]

    def guarded(*arguments):
        try:
            return function(*arguments)
        except BaseException:  # C cannot pass it on, and would go on with rubbish
            os.write(2, f"The emulator failed.\n{traceback.format_exc()}".encode())
            os._exit(70)

    callback = ctypes.PYFUNCTYPE(C_TYPES[result.strip()], *types)(guarded)
    python.Py_IncRef(callback)  # for ever: CuPy frees memory while Python shuts down
    python.PyCapsule_SetPointer(entry, ctypes.cast(callback, ctypes.c_void_p))
    setattr(module, name, function)
