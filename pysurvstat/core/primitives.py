"""The only helpers that kernels take from another file.

numba's cache would not notice a change here, so these never change. Saved forests also depend on
the exact output of `mix`.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from pysurvstat.core.jit import inline


@inline
def two_sum(total: float, error: float, value: float) -> tuple[float, float]:
    """Knuth's addition: the new total, and all that rounding has dropped from it."""
    new = total + value
    part = new - total
    return new, error + ((total - (new - part)) + (value - part))


@inline
def mix(seed: int, k: int) -> int:
    """The k-th number of a splitmix64 stream (Steele et al. 2014), cut to fit a double."""
    z = np.uint64(seed) + np.uint64(k + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(12))  # type: ignore[return-value]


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
