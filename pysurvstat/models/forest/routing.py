"""Sending rows down the trees of a `Forest`. The flags of a split are part of the file format."""

import numpy as np

from pysurvstat.core.jit import allocating_kernel, kernel
from pysurvstat.core.primitives import mix
from pysurvstat.core.types import Bools, Floats, Ints

MISSING_LEFT, UNORDERED = 1, 2


@kernel
def _goes_right(value: float, threshold: float, flags: int) -> bool:
    if value != value:
        return flags & MISSING_LEFT == 0
    if flags & UNORDERED:
        return mix(int(threshold), int(value)) & 1 == 0
    return value > threshold


@allocating_kernel
def find_leaves(
    X: Floats, roots: Ints, column: Ints, child: Ints, threshold: Floats, flags: Ints, out: Ints
) -> None:
    """Fill a trees-by-rows array with leaf numbers, except where it holds -1.

    All rows still on their way take one step together, so no row waits for its own last step.
    """
    moving = np.empty(len(X), np.uint32)
    for t in range(len(roots)):
        place, count = out[t], 0
        for i in range(len(X)):
            moving[count] = i
            count += place[i] >= 0
            place[i] = roots[t] if place[i] >= 0 else -1
        while count:
            going = 0
            for k in range(count):
                i = moving[k]
                node = np.uint32(place[i])
                inner = column[node] >= 0
                right = _goes_right(X[i, max(column[node], 0)], threshold[node], flags[node])
                place[i], moving[going] = child[node] + (right & inner), i
                going += inner
            count = going


@allocating_kernel
def permuted_changes(
    X: Floats,
    rows: Ints,
    used: Bools,
    donors: Ints,
    roots: Ints,
    column: Ints,
    child: Ints,
    threshold: Floats,
    flags: Ints,
    leaf_value: Floats,
    out: Floats,
) -> None:
    """Add to ``out[row, j]`` how each tree's value changes if column j comes from another row.

    Each tree shifts the permutation `donors` by its own amount. Only columns on a row's path
    can matter, and only from their first node on.
    """
    seen = np.full(X.shape[1], -1)
    for t in range(len(roots)):
        shift = mix(donors[0], t) % len(X)
        for k in range(len(rows)):
            if not used[t, k]:
                continue
            i, leaf, node = rows[k], roots[t], roots[t]
            while column[leaf] >= 0:
                leaf = child[leaf] + _goes_right(X[i, column[leaf]], threshold[leaf], flags[leaf])
            donor, visit = donors[(i + shift) % len(X)], t * len(rows) + k
            while column[node] >= 0:
                j = column[node]
                if seen[j] != visit:
                    seen[j], other = visit, node
                    while column[other] >= 0:
                        value = X[donor if column[other] == j else i, column[other]]
                        other = child[other] + _goes_right(value, threshold[other], flags[other])
                    out[k, j] += leaf_value[child[other]] - leaf_value[child[leaf]]
                node = child[node] + _goes_right(X[i, j], threshold[node], flags[node])
