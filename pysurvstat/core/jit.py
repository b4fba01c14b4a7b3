"""How loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.extending import intrinsic, register_jitable

F = TypeVar("F", bound=Callable[..., Any])


def _compile(function: F, **flags: Any) -> F:
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, error_model="numpy", **flags)(function)
    # With no writable folder at all, numba has nowhere to cache: compile in each process.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(F, compiled)


def kernel(function: F) -> F:
    """Compile on first call, with strict IEEE arithmetic.

    numba's cache notices changes to the kernel's own file only, so a kernel calls no kernel
    from another file.
    """
    return _compile(function)


def reduction_kernel(function: F) -> F:
    """As `kernel`, but sums may be reordered, which lets them vectorise."""
    return _compile(function, fastmath={"reassoc", "contract"})


def inline(function: F) -> F:
    """A helper that is pasted into the kernels that call it."""
    return cast(F, register_jitable(forceinline=True, error_model="numpy")(function))


@intrinsic
def prefetch(context: Any, address: Any) -> Any:
    """In a kernel, start loading the memory at an address. It is a hint, which cannot fail."""

    def generate(target: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        # For writing; into the nearest cache; as data.
        builder.call(hint, [builder.inttoptr(args[0], pointer), word(1), word(3), word(1)])

    return numba.void(numba.intp), generate
