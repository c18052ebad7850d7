"""Three LAPACK routines, called without Python's global lock.

SciPy's wrappers keep the lock, so threads would factorise one after another. Its Cython
interface exports the same routines as pointers, and ctypes releases the lock around a call.
Matrices are square and in Fortran order, and only their lower triangles count.
"""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import cython_lapack

from slicewise.core.arrays import Array

_PRECISIONS = {np.dtype(np.float32): "s", np.dtype(np.float64): "d"}


@cache
def _routine(name: str) -> Any:
    capsule = cython_lapack.__pyx_capi__[name]
    name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)
    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    signature = name_of(("PyCapsule_GetName", ctypes.pythonapi))(capsule)
    address = pointer_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, signature)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * (signature.count(b",") + 1))(address)


def _as_pointer(argument: bytes | int | Array) -> Any:
    if isinstance(argument, int):
        return ctypes.byref(ctypes.c_int(argument))
    return argument if isinstance(argument, bytes) else argument.ctypes.data


def _call(name: str, matrix: Array, *arguments: bytes | int | Array) -> None:
    if not matrix.flags.f_contiguous or matrix.shape != (len(matrix), len(matrix)):
        raise ValueError("The matrix must be square and in Fortran order.")
    status = ctypes.c_int()
    _routine(_PRECISIONS[matrix.dtype] + name)(*map(_as_pointer, arguments), ctypes.byref(status))
    if status.value:
        raise np.linalg.LinAlgError("The kernel matrix is not positive definite. Raise alpha.")


def factorise_in_place(matrix: Array) -> None:
    _call("potrf", matrix, b"L", len(matrix), matrix, len(matrix))


def solve_factorised(factor: Array, targets: Array) -> Array:
    size = len(factor)
    solution = np.array(targets, factor.dtype, order="F")
    _call("potrs", factor, b"L", size, solution.shape[1], factor, size, solution, size)
    return solution


def invert_in_place(factor: Array) -> None:
    _call("trtri", factor, b"L", b"N", len(factor), factor, len(factor))
