"""How loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])


def _compile(function: F, **flags: Any) -> F:
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, error_model="numpy", **flags)(function)
    # With no writable folder at all, numba has nowhere to cache: compile in each process.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(F, compiled)


def kernel(function: F) -> F:
    """Compile on first call, with strict IEEE arithmetic.

    numba's cache notices changes to the kernel's own file only, so a kernel calls nothing
    from another file but `primitives`.
    """
    return _compile(function)


def reduction_kernel(function: F) -> F:
    """As `kernel`, but sums may be reordered, which lets them vectorise."""
    return _compile(function, fastmath={"reassoc", "contract"})


def inline(function: F) -> F:
    """A helper that is pasted into the kernels that call it."""
    return cast(F, register_jitable(forceinline=True, error_model="numpy")(function))
