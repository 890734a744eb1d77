"""Stands in for CuPy's cuBLAS module: its matrix products, done by NumPy.

The names and the order of the arguments are cuBLAS's. Matrices are column-major, and
`ld` is the distance between columns. Any other function is an AttributeError.
"""

import ctypes
import functools
import sys

import numpy as np
from cupy_backends.cuda import libs
from cupy_backends.cuda.api import runtime

from .device import Event, ignore, log

CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_32F_PEDANTIC = 68, 69
CUBLAS_COMPUTE_64F, CUBLAS_COMPUTE_64F_PEDANTIC = 70, 71
CUBLAS_COMPUTE_32F_FAST_TF32 = 77
CUBLAS_GEMM_DEFAULT, CUBLAS_GEMM_DEFAULT_TENSOR_OP = -1, 99
DTYPES = {runtime.CUDA_R_32F: np.float32, runtime.CUDA_R_64F: np.float64}


def install():
    libs.cublas = sys.modules[f"{libs.__name__}.cublas"] = sys.modules[__name__]


def create():
    return 1


destroy = ignore


def numbers(address, count, dtype):
    memory = ctypes.c_char * (count * np.dtype(dtype).itemsize)
    return np.frombuffer(memory.from_address(int(address)), dtype)


def matrix(address, rows, columns, ld, dtype, transposed=False):
    if transposed:
        return matrix(address, columns, rows, ld, dtype).T
    if ld < rows:
        raise ValueError(f"cuBLAS refuses columns of {rows} that are {ld} apart.")
    flat = numbers(address, (columns - 1) * ld + rows, dtype)
    strides = (flat.itemsize, ld * flat.itemsize)
    return np.ndarray((rows, columns), dtype, flat, strides=strides)


def multiply(dtype, form, alpha, beta, addresses, distances):
    """C = alpha A B + beta C, for each (A, B, C) among the addresses."""
    log.append(Event("launch", "gemm", dtype == np.float64))
    transa, transb, m, n, k = form
    lda, ldb, ldc = distances
    alpha, beta = numbers(alpha, 1, dtype), numbers(beta, 1, dtype)
    for a, b, c in addresses:
        a, b = matrix(a, m, k, lda, dtype, transa), matrix(b, k, n, ldb, dtype, transb)
        c = matrix(c, m, n, ldc, dtype)
        with np.errstate(all="ignore"):
            c[...] = alpha * (a @ b) + (beta * c if beta else 0)


def one_dtype(*codes):
    (code,) = set(codes)
    return DTYPES[code]


def gemmEx(handle, *arguments):
    *form, alpha, a, atype, lda, b, btype, ldb, beta, c, ctype, ldc = arguments[:-2]
    dtype = one_dtype(atype, btype, ctype)
    multiply(dtype, form, alpha, beta, [(a, b, c)], (lda, ldb, ldc))


def gemmStridedBatchedEx(handle, *arguments):
    form, (alpha, a, atype, lda, a_stride) = arguments[:5], arguments[5:10]
    b, btype, ldb, b_stride, beta, c, ctype, ldc, c_stride, count = arguments[10:-2]
    dtype = one_dtype(atype, btype, ctype)
    strides = np.array([a_stride, b_stride, c_stride]) * np.dtype(dtype).itemsize
    addresses = np.array([a, b, c]) + np.arange(count)[:, None] * strides
    multiply(dtype, form, alpha, beta, addresses, (lda, ldb, ldc))


def gemm_batched(dtype, handle, *arguments):
    """Here a, b and c are tables of the matrices' addresses."""
    *form, alpha, a, lda, b, ldb, beta, c, ldc, count = arguments
    tables = [numbers(table, count, np.uintp) for table in (a, b, c)]
    multiply(dtype, form, alpha, beta, zip(*tables, strict=True), (lda, ldb, ldc))


sgemmBatched = functools.partial(gemm_batched, np.float32)
dgemmBatched = functools.partial(gemm_batched, np.float64)
