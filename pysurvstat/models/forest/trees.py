"""Growing one survival tree.

Training rows are in order of time, and every node keeps its rows in that order.

========  ===============================================================================
ranks     columns by rows: a value's rank or a level's code, and `MISSING` if there is none
n_levels  for each column, its number of unordered levels, or 0 if it is ordered
outcome   for each row, twice its time's rank plus its status
========  ===============================================================================

A split is a column, a rule and a side for missing values. The rule of an ordered column is the
last rank that goes left; that of an unordered one is a seed that deals the levels out. Random
splits are scored cheaply from sums of martingale residuals, and the exact log-rank statistic
chooses among the best few.
"""

import numpy as np

from pysurvstat.core.jit import allocating_kernel, kernel, reduction_kernel
from pysurvstat.core.primitives import mix
from pysurvstat.core.types import Bools, Floats, Ints
from pysurvstat.models.forest.routing import (
    MISSING_LEFT,
    UNORDERED,
)

MISSING = 65_535
_SHORTLIST = 3
# Buffers are padded to this many rows, so that sums over them need no scalar tail.
_LANES = 64


@kernel
def _below(bits: int, n: int) -> int:
    return ((bits >> 22) * n) >> 30


@kernel
def node_hazard(outcome: Ints, spread: Floats, residual: Floats, exposure: Floats) -> int:
    """Fill in a node's Nelson-Aalen hazard at each row, and count its events.

    `spread` is the log-rank variance's factor, at the first row of each time.
    """
    n, deaths, events = len(outcome), 0, 0
    for k in range(n - 1, -1, -1):
        deaths += outcome[k] & 1
        first = k == 0 or outcome[k - 1] >> 1 != outcome[k] >> 1
        spread[k] = deaths if first else 0
        events += outcome[k] & 1
        deaths = 0 if first else deaths
    hazard = 0.0
    for k in range(n):
        rate, at_risk = spread[k] / (n - k), n - k
        hazard += rate
        spread[k] = rate * (1 - rate) / max(at_risk - 1, 1) if at_risk > 1 else 0.0
        exposure[k], residual[k] = hazard, (outcome[k] & 1) - hazard
    return events


@kernel
def log_rank(left: Bools, spread: Floats, residual: Floats) -> float:
    """The chi-square statistic between a node's rows that go left and the others."""
    n, at_risk, score, variance = len(left), 0, 0.0, 0.0
    for k in range(n - 1, -1, -1):
        at_risk += left[k]
        score += left[k] * residual[k]
        variance += spread[k] * (at_risk * (n - k - at_risk))
    return score * score / variance if variance > 0 else 0.0


@kernel
def _rough(score: float, exposure: float, total: float) -> float:
    """The log-rank statistic with its variance taken as that of a binomial share."""
    variance = exposure * (total - exposure)
    return score * score / variance if variance > 1e-6 * total * total else 0.0


@reduction_kernel
def _sums_up_to(values: Floats, cut: float, single: Floats, n: int) -> tuple[float, float]:
    score = exposure = np.float32(0)
    limit = np.float32(cut)
    for k in range(n):
        inside = np.float32(values[k] <= limit)
        score += inside * single[0, k]
        exposure += inside * single[1, k]
    return float(score), float(exposure)


@kernel
def _ordered_split(
    ranks: Ints, rows: Ints, seed: int, n_cuts: int, single: Floats, total: float, values: Floats
) -> tuple[float, int, int]:
    """The best of some random cuts: its rough score (-1 if constant), rule and missing side."""
    n, low, high, top = len(rows), np.uint16(MISSING), np.uint16(0), np.uint16(0)
    for k in range(n):
        rank = ranks[rows[k]]
        values[k] = rank
        # Adding one wraps MISSING round to zero, which keeps it out of the maximum.
        low, high, top = min(low, rank), max(high, np.uint16(rank + 1)), max(top, rank)
    if low == top:
        return -1.0, 0, 0
    first = int(low)
    padded, gaps, last = n + -n % _LANES, top == MISSING, int(high) - 1
    best, rule, side, gap_score, gap_exposure = 0.0, 0, 0, 0.0, 0.0
    if gaps:
        score, exposure = _sums_up_to(values, last, single, padded)
        best, rule = _rough(score, exposure, total), MISSING - 1
        gap_score, gap_exposure = -score, total - exposure
    for c in range(min(n_cuts, last - first)):
        cut = first + c
        if last - first > n_cuts:
            bits = mix(seed, c)
            cut = int(values[_below(bits, n)])
            cut = first + _below(bits << 20 & (2**52 - 1), last - first) if cut == MISSING else cut
            cut = min(cut, last - 1)
        score, exposure = _sums_up_to(values, cut, single, padded)
        rough = _rough(score, exposure, total)
        if rough > best:
            best, rule, side = rough, cut, 0
        rough = _rough(score + gap_score, exposure + gap_exposure, total) if gaps else 0.0
        if rough > best:
            best, rule, side = rough, cut, MISSING_LEFT
    return best, rule, side


@allocating_kernel
def _unordered_split(
    ranks: Ints, rows: Ints, seed: int, n_cuts: int, single: Floats, total: float, n_levels: int
) -> tuple[float, int, int]:
    """The best of some random deals of the levels, missing being one more."""
    sums = np.zeros((n_levels + 1, 3))
    for k in range(len(rows)):
        level = min(ranks[rows[k]], n_levels)
        sums[level, 0] += single[0, k]
        sums[level, 1] += single[1, k]
        sums[level, 2] = 1
    best, rule, side, tried = -1.0, 0, 0, 0
    for c in range(8 * n_cuts):
        deal = mix(seed, c)
        score = exposure = lefts = present = 0.0
        for level in range(n_levels + 1):
            goes = mix(deal, level) & 1
            score, exposure = score + goes * sums[level, 0], exposure + goes * sums[level, 1]
            lefts, present = lefts + goes * sums[level, 2], present + sums[level, 2]
        if 0 < lefts < present:
            tried += 1
            rough = _rough(score, exposure, total)
            if rough > best:
                best, rule, side = rough, deal, mix(deal, n_levels) & 1
        if tried == n_cuts or present < 2:
            break
    return best, rule, side + UNORDERED


@kernel
def _sides(ranks: Ints, rows: Ints, rule: int, flags: int, left: Bools) -> bool:
    """Say which rows go left, and whether any is missing."""
    gaps = False
    for k in range(len(rows)):
        rank = ranks[rows[k]]
        goes = mix(rule, rank) & 1 == 1 if flags & UNORDERED else rank <= rule
        left[k] = flags & MISSING_LEFT == 1 if rank == MISSING else goes
        gaps |= rank == MISSING
    return gaps


@kernel
def _partition(rows: Ints, outcome: Ints, left: Bools, spare: Ints) -> int:
    """Move the left rows to the front, keeping the order on each side."""
    lefts = rights = 0
    for k in range(len(rows)):
        row, own = rows[k], outcome[k]
        rows[lefts], outcome[lefts], spare[0, rights], spare[1, rights] = row, own, row, own
        lefts, rights = lefts + left[k], rights + 1 - left[k]
    for k in range(rights):
        rows[lefts + k], outcome[lefts + k] = spare[0, k], spare[1, k]
    return lefts


@kernel
def _leaf_curve(outcome: Ints, times: Ints, drops: Floats, used: int) -> int:
    """Append the times and sizes of the steps of a leaf's Kaplan-Meier curve."""
    n, survival, first = len(outcome), 1.0, used
    for k in range(n):
        if outcome[k] & 1:
            # Events come first among ties, so taking them one by one gives the same product.
            drop = survival / (n - k)
            survival -= drop
            if used == first or times[used - 1] != outcome[k] >> 1:
                times[used], drops[used], used = outcome[k] >> 1, 0.0, used + 1
            drops[used - 1] += drop
    return used


@allocating_kernel
def grow(
    ranks: Ints,
    n_levels: Ints,
    outcomes: Ints,
    seed: int,
    in_bag: Bools,
    n: int,
    mtry: int,
    node_size: int,
    n_cuts: int,
    nodes: Ints,
    leaf_ends: Ints,
    times: Ints,
    drops: Floats,
) -> tuple[int, int]:
    """Draw n rows without replacement, grow their tree, and count its nodes and leaves.

    A row of `nodes` holds the column, the left child (the right one follows it), the rule and
    the flags. A leaf has column -1 and its number as the child. Leaf k's steps end at
    ``leaf_ends[k]``.
    """
    rows, outcome, taken = np.empty(n + 1, np.uint32), np.empty(n + 1, np.uint32), 0
    for i in range(len(outcomes)):
        in_bag[i] = _below(mix(seed, i), len(outcomes) - i) < n - taken
        rows[taken], outcome[taken], taken = i, outcomes[i], taken + in_bag[i]
    spread, residual, exposure = np.empty(n), np.empty(n), np.empty(n)
    single, values = np.zeros((2, n + _LANES), np.float32), np.zeros(n + _LANES, np.float32)
    left, spare = np.empty((_SHORTLIST, n), np.bool_), np.empty((2, n), np.uint32)
    columns, spans = np.arange(len(ranks)), np.empty((2 * n, 2), np.intp)
    roughs, splits = np.empty(_SHORTLIST), np.empty((_SHORTLIST, 3), np.int64)
    spans[0, 0], spans[0, 1] = 0, n
    node, n_nodes, n_leaves, used = 0, 1, 0, 0
    while node < n_nodes:
        begin, end = spans[node, 0], spans[node, 1]
        size, own, mine = end - begin, outcome[begin:end], rows[begin:end]
        best, chosen, gaps = 0.0, -1, False
        total = node_hazard(own, spread, residual, exposure) if size >= 2 * node_size else 0
        if total:
            for k in range(size):
                single[0, k], single[1, k] = residual[k], exposure[k]
            for k in range(size, size + _LANES):
                single[0, k] = single[1, k] = 0
            for k in range(_SHORTLIST):
                roughs[k] = 0.0
            stream, found = mix(seed, -2 - node), 0
            for k in range(len(columns)):
                swap = k + _below(mix(stream, 2 * k), len(columns) - k)
                columns[k], columns[swap] = columns[swap], columns[k]
                j, draw = columns[k], mix(stream, 2 * k + 1)
                shared = ranks[j], mine, draw, n_cuts, single, float(total)
                if n_levels[j]:
                    rough, rule, flags = _unordered_split(*shared, n_levels[j])
                else:
                    rough, rule, flags = _ordered_split(*shared, values)
                worst = 0
                for m in range(_SHORTLIST):
                    worst = m if roughs[m] < roughs[worst] else worst
                if rough > roughs[worst]:
                    roughs[worst] = rough
                    splits[worst, 0], splits[worst, 1], splits[worst, 2] = j, rule, flags
                found += rough >= 0
                if found == mtry:
                    break
            for k in range(_SHORTLIST):
                if roughs[k] > 0:
                    any_gap = _sides(ranks[splits[k, 0]], mine, splits[k, 1], splits[k, 2], left[k])
                    statistic = log_rank(left[k, :size], spread, residual)
                    if statistic > best:
                        best, chosen, gaps = statistic, k, any_gap
        if chosen < 0:
            used = leaf_ends[n_leaves] = _leaf_curve(own, times, drops, used)
            nodes[node, 0], nodes[node, 1], nodes[node, 2], nodes[node, 3] = -1, n_leaves, 0, 0
            n_leaves += 1
        else:
            middle = begin + _partition(mine, own, left[chosen], spare)
            flags = splits[chosen, 2]
            if not gaps:
                # Training had no missing value here, so a later one follows the majority.
                flags = flags & UNORDERED | (middle - begin >= end - middle)
            nodes[node, 0], nodes[node, 1] = splits[chosen, 0], n_nodes
            nodes[node, 2], nodes[node, 3] = splits[chosen, 1], flags
            spans[n_nodes, 0], spans[n_nodes, 1] = begin, middle
            spans[n_nodes + 1, 0], spans[n_nodes + 1, 1] = middle, end
            n_nodes += 2
        node += 1
    return n_nodes, n_leaves
