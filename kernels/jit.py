"""How this project compiles for the CPU."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numpy.typing import NDArray

Array = NDArray[Any]
Int = Any  # Compiled code treats Python's and NumPy's integers alike.
Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime a loop cannot allocate, but its slices need no reference counts, and it compiles sooner.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: Function, nogil: bool = True) -> Function:
    """Compile a loop that Python calls. It releases the GIL, so a thread pool runs it in parallel."""
    try:
        return numba.njit(cache=True, nogil=nogil, **_OPTIONS)(function)
    except RuntimeError:  # Neither the install nor the home folder can hold a cache.
        return numba.njit(nogil=nogil, **_OPTIONS)(function)


def compiled_with_gil(function: Function) -> Function:
    """Compile a loop that calls the interpreter."""
    return compiled(function, nogil=False)


def inlined(function: Function) -> Function:
    """Compile a helper that only other compiled code calls."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
