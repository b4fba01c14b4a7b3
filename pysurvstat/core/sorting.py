"""Stable orders of rows, by value and by group."""

import numpy as np

from pysurvstat.core.jit import kernel
from pysurvstat.core.types import Floats, Ints


def sort_order(values: Floats) -> tuple[Ints, Floats]:
    """The order that sorts numbers with no NaN among them, and the sorted numbers.

    NumPy sorts integers several times faster than it finds an order. So each number's last bits
    give way to its position, and the few numbers that only those bits told apart are put right.
    """
    order, last_bits = (values + 0.0).view(np.int64), (1 << len(values).bit_length()) - 1
    _make_keys(order, last_bits)
    order.sort()
    order &= last_bits
    ascending = values[order]
    if np.count_nonzero(ascending[1:] < ascending[:-1]):
        mend = ascending.argsort(kind="stable")
        return order[mend], ascending[mend]
    return order, ascending


def order_within(order: Ints, groups: Ints) -> Ints:
    """Rearrange `order` by group, keeping the order inside each."""
    keys, out = groups[order].astype(np.intp, copy=False), np.empty(len(order), dtype=np.intp)
    sizes = np.bincount(keys)
    _deal(order, keys, sizes.cumsum() - sizes, out)
    return out


def number_runs(ascending: Floats, tolerance: float = 0.0) -> tuple[Ints, Ints]:
    """Each value's run, and the runs' bounds. A run ends at a gap of more than `tolerance`."""
    run, bounds = np.empty(len(ascending), np.intp), np.empty(len(ascending) + 1, np.intp)
    count = _number_runs(ascending, tolerance, run, bounds)
    return run, bounds if count == len(run) else bounds[: count + 1].copy()


@kernel
def _make_keys(bits: Ints, last_bits: int) -> None:
    for i in range(len(bits)):
        # The bits of a negative number rise as it falls, so all but its sign are flipped.
        key = bits[i] ^ (bits[i] >> 63 & 0x7FFFFFFFFFFFFFFF)
        bits[i] = key & ~last_bits | i


@kernel
def _deal(order: Ints, keys: Ints, place: Ints, out: Ints) -> None:
    for i in range(len(order)):
        out[place[keys[i]]] = order[i]
        place[keys[i]] += 1


@kernel
def _number_runs(ascending: Floats, tolerance: float, run: Ints, bounds: Ints) -> int:
    count = 0
    for i in range(len(ascending)):
        bounds[count] = i
        count += i == 0 or ascending[i] - ascending[i - 1] > tolerance
        run[i] = count - 1
    bounds[count] = len(ascending)
    return count
