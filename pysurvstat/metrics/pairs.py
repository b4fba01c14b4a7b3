"""Counting concordant pairs in O(n log n).

Rows are in the order of the `RiskSets`, and `rank` numbers the distinct risks from 0 within each
stratum. Weight is kept by rank in a tree with 32 children to a node. Each child's cell holds the
weight of the siblings before it, so a query reads one cell on each level and an update adds one
short vector on each level.
"""

from dataclasses import dataclass

import numpy as np

from pysurvstat.core.jit import inline, kernel
from pysurvstat.core.primitives import prefetch
from pysurvstat.core.risksets import RiskSets
from pysurvstat.core.sorting import order_within, sort_order
from pysurvstat.core.types import Bools, Floats, Ints

COUNTS = ("concordant", "discordant", "tied_risk", "tied_time", "tied_both")
_AHEAD = 8


@dataclass(frozen=True)
class Pairs:
    """Weighted `COUNTS`, and each sorted row's share of them, less its own weight.

    `net` is concordant less discordant, and `comparable` adds those and the ties in risk.
    """

    counts: Floats
    net: Floats
    comparable: Floats


def count_pairs(
    sets: RiskSets, risk: Floats, weights: Floats, slot_weight: Floats, noise: float
) -> Pairs:
    """A pair counts with both rows' weights times the weight of the slot of its earlier event.

    Risks that differ by no more than `noise` are tied.
    """
    n, several = len(risk), len(sets.strata_bounds) > 2
    order, ascending = sort_order(risk)
    if several:
        order = order_within(order, sets.stratum[sets.slot])
        ascending = risk[order]
    rank, sizes = np.empty(n, dtype=np.intp), np.empty(len(sets.row_bounds) - 1, dtype=np.intp)
    _rank(ascending, noise, order, sets.row_bounds, rank, sizes)
    tree, level = _aligned(sizes.max() // 31 + 13), np.empty(sizes.max())
    pairs = Pairs(np.zeros(5), np.zeros(n), np.zeros(n))
    shared = (rank, sizes, weights, slot_weight, tree, level, sets.strata_bounds, sets.event)
    rest = (sets.bounds, sets.entrants, sets.entry_bounds, pairs.net, pairs.comparable)
    _as_earlier(*shared, *rest, pairs.counts)
    _as_later(*shared, *rest)
    return pairs


def _aligned(nodes: int) -> Floats:
    """A tree whose nodes are whole lines of the processor's cache."""
    room = np.empty(32 * nodes + 8)
    return room[-room.__array_interface__["data"][0] % 64 // 8 :][: 32 * nodes].reshape(-1, 32)


@kernel
def _rank(
    ascending: Floats, noise: float, order: Ints, row_bounds: Ints, rank: Ints, sizes: Ints
) -> None:
    for s in range(len(sizes)):
        current, previous = 0, ascending[row_bounds[s]]
        for k in range(row_bounds[s], row_bounds[s + 1]):
            current += ascending[k] > previous + noise
            rank[order[k]], previous = current, ascending[k]
        sizes[s] = current + 1


@inline
def _clear(tree: Floats, level: Floats, size: int) -> None:
    for node in range(min(size // 31 + 13, len(tree))):
        for j in range(tree.shape[1]):
            tree[node, j] = 0.0
    for k in range(size):
        level[k] = 0.0


@inline
def _fetch(tree: Floats, level: Floats, rank: int) -> None:
    """Ranks come in no order, so a large tree would keep each row waiting for memory."""
    prefetch(np.intp(level.ctypes.data) + 8 * rank)
    for line in range(4):
        prefetch(np.intp(tree.ctypes.data) + 256 * (rank >> 5) + 64 * line)


@inline
def _add(tree: Floats, level: Floats, size: int, rank: int, weight: float) -> None:
    level[rank] += weight
    offset, top = 0, size - 1
    while top:
        node, later = offset + (rank >> 5), rank & 31
        for j in range(tree.shape[1]):
            tree[node, j] += weight if j > later else 0.0
        rank, top = rank >> 5, top >> 5
        offset += top + 1


@inline
def _below(tree: Floats, size: int, rank: int) -> float:
    total, offset, top = 0.0, 0, size - 1
    while top:
        total += tree[offset + (rank >> 5), rank & 31]
        rank, top = rank >> 5, top >> 5
        offset += top + 1
    return total


@kernel
def _as_earlier(
    rank: Ints,
    sizes: Ints,
    weights: Floats,
    slot_weight: Floats,
    tree: Floats,
    level: Floats,
    strata_bounds: Ints,
    event: Bools,
    bounds: Ints,
    entrants: Ints,
    entry_bounds: Ints,
    net: Floats,
    comparable: Floats,
    counts: Floats,
) -> None:
    """Back through time, compare each event with the tree of those who outlive it."""
    for s in range(len(sizes)):
        size, total = sizes[s], 0.0
        _clear(tree, level, size)
        for g in range(strata_bounds[s + 1] - 1, strata_bounds[s] - 1, -1):
            for i in range(bounds[g], bounds[g + 1]):
                _fetch(tree, level, rank[max(i - _AHEAD, 0)])
                if not event[i]:
                    _add(tree, level, size, rank[i], weights[i])
                    total += weights[i]
            for i in range(bounds[g], bounds[g + 1]):
                if event[i]:
                    lower, tied = _below(tree, size, rank[i]), level[rank[i]]
                    higher, weight = total - lower - tied, weights[i] * slot_weight[g]
                    net[i] = slot_weight[g] * (lower - higher)
                    comparable[i] = slot_weight[g] * total
                    counts[0] += weight * lower
                    counts[1] += weight * higher
                    counts[2] += weight * tied
                    counts[4] -= weight * tied
            outliving = total
            for i in range(bounds[g], bounds[g + 1]):
                if event[i]:
                    counts[3] += weights[i] * slot_weight[g] * (total - outliving)
                    counts[4] += weights[i] * slot_weight[g] * level[rank[i]]
                    _add(tree, level, size, rank[i], weights[i])
                    total += weights[i]
            if len(entrants):
                for k in range(entry_bounds[g], entry_bounds[g + 1]):
                    _add(tree, level, size, rank[entrants[k]], -weights[entrants[k]])
                    total -= weights[entrants[k]]
    counts[3] -= counts[4]


@kernel
def _as_later(
    rank: Ints,
    sizes: Ints,
    weights: Floats,
    slot_weight: Floats,
    tree: Floats,
    level: Floats,
    strata_bounds: Ints,
    event: Bools,
    bounds: Ints,
    entrants: Ints,
    entry_bounds: Ints,
    net: Floats,
    comparable: Floats,
) -> None:
    """Forward through time, compare each row with the tree of the events that it outlives."""
    for s in range(len(sizes)):
        size, total = sizes[s], 0.0
        _clear(tree, level, size)
        for g in range(strata_bounds[s], strata_bounds[s + 1]):
            if len(entrants):
                for k in range(entry_bounds[g], entry_bounds[g + 1]):
                    i = entrants[k]
                    net[i] -= total - 2 * _below(tree, size, rank[i]) - level[rank[i]]
                    comparable[i] -= total
            # Events see the tree before this slot's events join it, and censored rows after.
            for dying in (True, False):
                for i in range(bounds[g], bounds[g + 1]):
                    if event[i] == dying:
                        _fetch(tree, level, rank[min(i + _AHEAD, len(rank) - 1)])
                        net[i] += total - 2 * _below(tree, size, rank[i]) - level[rank[i]]
                        comparable[i] += total
                for i in range(bounds[g], bounds[g + 1] if dying else 0):
                    if event[i]:
                        _add(tree, level, size, rank[i], weights[i] * slot_weight[g])
                        total += weights[i] * slot_weight[g]
