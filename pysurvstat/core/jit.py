"""How loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from pysurvstat.core.collector import collector_paused

F = TypeVar("F", bound=Callable[..., Any])

# Without numba's runtime no array is reference-counted, which shortens compiling and each call.
_FLAGS = {"error_model": "numpy", "_nrt": False}


def _compile(function: F, **flags: Any) -> F:
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, **_FLAGS | flags)(function)
    compiled.compile = collector_paused()(compiled.compile)
    # With no writable folder at all, numba has nowhere to cache: compile in each process.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(F, compiled)


def kernel(function: F) -> F:
    """Compile on first call, with strict IEEE arithmetic. The caller supplies every array.

    numba's cache notices changes to the kernel's own file only, so a kernel calls nothing
    from another file but `primitives`.
    """
    return _compile(function)


def allocating_kernel(function: F) -> F:
    """As `kernel`, but it may make arrays of its own."""
    return _compile(function, _nrt=True)


def reduction_kernel(function: F) -> F:
    """As `kernel`, but sums may be reordered, which lets them vectorise."""
    return _compile(function, fastmath={"reassoc", "contract"})


def inline(function: F) -> F:
    """A helper that is pasted into the kernels that call it."""
    return cast(F, register_jitable(forceinline=True, **_FLAGS)(function))
