"""LAPACK's Cholesky factorisation, called without Python's global lock.

SciPy's wrapper holds the lock, so threads would factorise one after another. Its Cython
interface exports the same routine as a pointer, and ctypes releases the lock around a call.
"""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import cython_lapack

from slicewise.foundation.arrays import Array


@cache
def _routine(name: str) -> Any:
    capsule = cython_lapack.__pyx_capi__[name]
    name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)
    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    signature = name_of(("PyCapsule_GetName", ctypes.pythonapi))(capsule)
    address = pointer_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, signature)
    integer = ctypes.POINTER(ctypes.c_int)
    return ctypes.CFUNCTYPE(None, ctypes.c_char_p, integer, ctypes.c_void_p, integer, integer)(
        address
    )


def factorise_in_place(matrix: Array) -> None:
    """Overwrite the lower triangle of a square, Fortran-ordered matrix with its factor."""
    if not matrix.flags.f_contiguous or matrix.shape != (len(matrix), len(matrix)):
        raise ValueError("The matrix must be square and in Fortran order.")
    routine = _routine({"float32": "spotrf", "float64": "dpotrf"}[matrix.dtype.name])
    size, status = ctypes.c_int(len(matrix)), ctypes.c_int()
    routine(b"L", size, matrix.ctypes.data, size, status)
    if status.value:
        raise np.linalg.LinAlgError("The kernel matrix is not positive definite. Raise alpha.")
