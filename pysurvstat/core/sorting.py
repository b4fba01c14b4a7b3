"""Stable orders of rows, by value and by group, and searches among sorted values."""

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
    if np.count_nonzero(ascending[1:] < ascending[:-1]) and not _mend(ascending, order):
        rest = ascending.argsort(kind="stable")
        return order[rest], ascending[rest]
    return order, ascending


def group_order(groups: Ints) -> Ints:
    """The stable order that sorts groups numbered from 0, in linear time."""
    groups, out = groups.astype(np.intp, copy=False), np.empty(len(groups), dtype=np.intp)
    sizes = np.bincount(groups)
    _deal(groups, sizes.cumsum() - sizes, out)
    return out


def order_within(order: Ints, groups: Ints) -> Ints:
    """Rearrange `order` by group, keeping the order inside each."""
    return order[group_order(groups[order])]


def number_runs(ascending: Floats, tolerance: float = 0.0) -> tuple[Ints, Ints]:
    """Each value's run, and the runs' bounds. A run ends at a gap of more than `tolerance`."""
    run, bounds = np.empty(len(ascending), np.intp), np.empty(len(ascending) + 1, np.intp)
    count = _number_runs(ascending, tolerance, run, bounds)
    return run, bounds if count == len(run) else bounds[: count + 1].copy()


def search_within(ascending: Floats, bounds: Ints, groups: Ints, targets: Floats) -> Ints:
    """The first place in ``bounds[group]:bounds[group + 1]`` above each target, or its end.

    `groups` and `targets` broadcast together. No group is empty.
    """
    out = np.empty(np.broadcast(groups, targets).shape, dtype=np.intp)
    own = np.empty(out.shape)
    out[...], own[...] = groups, targets
    _search(ascending, bounds, own.ravel(), out.ravel(), np.empty(256, dtype=np.intp))
    return out


def search(ascending: Floats, targets: Floats) -> Ints:
    """How many values are not above each target; none for NaN."""
    return search_within(ascending, np.array([0, len(ascending)]), np.zeros(1, np.intp), targets)


@kernel
def _search(ascending: Floats, bounds: Ints, targets: Floats, places: Ints, sizes: Ints) -> None:
    """`places` holds the groups at first. Searches halve in step, so none waits for memory."""
    for begin in range(0, len(places), len(sizes)):
        low, own, largest = places[begin : begin + len(sizes)], targets[begin:], 0
        for i in range(len(low)):
            low[i], sizes[i] = bounds[low[i]], bounds[low[i] + 1] - bounds[low[i]]
            largest = max(largest, sizes[i])
        while largest > 1:
            for i in range(len(low)):
                half = sizes[i] >> 1
                low[i] += half * (ascending[np.uint64(low[i] + half)] <= own[i])
                sizes[i] -= half
            largest -= largest >> 1
        for i in range(len(low)):
            low[i] += ascending[low[i]] <= own[i]


@kernel
def _make_keys(bits: Ints, last_bits: int) -> None:
    for i in range(len(bits)):
        # The bits of a negative number rise as it falls, so all but its sign are flipped.
        key = bits[i] ^ (bits[i] >> 63 & 0x7FFFFFFFFFFFFFFF)
        bits[i] = key & ~last_bits | i


@kernel
def _mend(ascending: Floats, order: Ints) -> bool:
    """Move numbers back to their places, and give up before that takes more than linear time."""
    moves = len(order)
    for i in range(1, len(order)):
        while i and ascending[i] < ascending[i - 1]:
            ascending[i - 1], ascending[i] = ascending[i], ascending[i - 1]
            order[i - 1], order[i] = order[i], order[i - 1]
            i, moves = i - 1, moves - 1
        if moves < 0:
            return False
    return True


@kernel
def _deal(groups: Ints, place: Ints, out: Ints) -> None:
    for i in range(len(groups)):
        out[place[groups[i]]] = i
        place[groups[i]] += 1


@kernel
def _number_runs(ascending: Floats, tolerance: float, run: Ints, bounds: Ints) -> int:
    count = 0
    for i in range(len(ascending)):
        bounds[count] = i
        count += i == 0 or ascending[i] - ascending[i - 1] > tolerance
        run[i] = count - 1
    bounds[count] = len(ascending)
    return count
