"""Rows sorted into risk sets, and the sums over them that every estimate is made of.

A *slot* is one distinct end time in one stratum. Slots run by stratum, then by time, and so do
the sorted rows. In the kernels:

=============  ==========================================================================
bounds         slot g ends the sorted rows ``bounds[g]:bounds[g + 1]``
first          whether slot g is the earliest of its stratum
entrants       sorted rows in order of the first slot at which they are at risk
entry_bounds   slot g admits ``entrants[entry_bounds[g]:entry_bounds[g + 1]]``;
               both are empty if everyone is at risk from the start
=============  ==========================================================================

With delayed entry a running sum must forget rows again. Those sums carry their rounding error
in a second number, or one huge risk score would wipe out the small ones that outlast it.
"""

from functools import cached_property
from typing import Any

import numpy as np

from pysurvstat.core import checks
from pysurvstat.core.jit import kernel
from pysurvstat.core.primitives import two_sum
from pysurvstat.core.sorting import group_order, number_runs, sort_order
from pysurvstat.core.surv import Surv
from pysurvstat.core.types import Bools, Floats, Ints

TIME_TOLERANCE = float(np.sqrt(np.finfo(float).eps))
_NONE = np.empty(0, dtype=np.intp)


def _distinct_times(ascending: Floats) -> tuple[Ints, Ints]:
    """`number_runs`, with R's rule that gaps of rounding size are ties."""
    distinct = ascending[number_runs(ascending)[1][:-1]]
    size = float(np.add.reduce(np.abs(distinct))) / len(distinct)
    # R's absolute tolerance would merge everything on a tiny time scale, so it shrinks there.
    return number_runs(ascending, TIME_TOLERANCE * max(size, min(1.0, 1e3 * size)))


class RiskSets:
    """Who is at risk, and who has an event, at each time in each stratum.

    Methods take and return values for sorted rows (``values[order]``).

    Attributes
    ----------
    order : the original position of each sorted row
    event, slot : each sorted row's status, and the slot that ends it
    entry : the first slot at which each sorted row is at risk; None without delayed entry
    time, stratum : those of each slot
    strata_bounds : stratum s owns the slots ``strata_bounds[s]:strata_bounds[s + 1]``
    """

    def __init__(self, y: Surv, strata: Ints | None = None) -> None:
        times = y.time if y.start is None else np.concatenate([y.time, y.start])
        self.order, ascending = sort_order(times)
        self.slot, self.bounds = _distinct_times(ascending)
        self.time = ascending[self.bounds[:-1]]
        self.stratum = np.zeros(len(self.time), dtype=np.intp)
        self.entry: Ints | None = None
        self.start: Floats | None = None
        self.entrants = self.entry_bounds = _NONE
        if strata is not None or y.start is not None:
            self._arrange(y, strata)
        self.event = y.event[self.order]
        self.strata_bounds = self.stratum.searchsorted(np.arange(self.stratum[-1] + 2))
        self.first = np.zeros(len(self.time), dtype=bool)
        self.first[self.strata_bounds[:-1]] = True

    def _arrange(self, y: Surv, strata: Ints | None) -> None:
        """Turn ranks among all times into slots within strata."""
        n, distinct, order, rank = len(y), self.time, self.order, self.slot
        if y.start is not None:
            ranks = self.unsort(rank)
            problem = "The start and stop times differ only by rounding error"
            remedy = "Make them equal, or correct them."
            checks.refuse_rows(ranks[n:] == ranks[:n], y.index, problem, remedy)
            stops = np.flatnonzero(order < n)
            order, rank = order[stops], rank[stops]
        base: Any = 0
        if strata is not None:
            within = group_order(own := strata[order])
            order, rank, base = order[within], rank[within], own[within] * len(distinct)
        self.order, key = order, base + rank
        self.slot, self.bounds = number_runs(key.astype(np.float64))
        slot_key = key[self.bounds[:-1]]
        self.stratum, slot_rank = np.divmod(slot_key, len(distinct))
        self.time = distinct[slot_rank]
        if y.start is None:
            return
        start_rank = ranks[n:][order]
        self.start = distinct[start_rank]
        self.entrants, entry_key = sort_order((base + start_rank).astype(np.float64))
        entry = np.searchsorted(slot_key, entry_key, side="right")
        self.entry = np.empty(n, dtype=np.intp)
        self.entry[self.entrants] = entry
        self.entry_bounds = np.append(0, np.bincount(entry, minlength=len(slot_key)).cumsum())

    def __len__(self) -> int:
        return len(self.time)

    @cached_property
    def n_events(self) -> Ints:
        """The number of event rows in each slot."""
        return self.ending(self.event).astype(np.intp)

    @cached_property
    def row_bounds(self) -> Ints:
        """Stratum s owns the sorted rows ``row_bounds[s]:row_bounds[s + 1]``."""
        return self.bounds[self.strata_bounds]

    def unsort(self, values: Floats) -> Floats:
        """Values of sorted rows, back in the original order."""
        if values.ndim > 1:
            return values.take(self.unsort(np.arange(len(values))), axis=0)
        out = np.empty_like(values)
        out[self.order] = values
        return out

    def sort(self, values: Floats | None) -> Any:
        return None if values is None else values[self.order]

    def sort_weights(self, weights: Floats | None) -> Floats:
        return np.ones(len(self.order)) if weights is None else weights[self.order]

    def ending(self, values: Floats | Bools) -> Floats:
        """Sums over the rows that end in each slot."""
        return np.bincount(self.slot, values, len(self))

    def totals(self, values: Floats) -> tuple[Floats, Floats]:
        """Sums in each slot over those at risk who survive it, and over its events."""
        survivors, dying = np.empty(len(self.time)), np.empty(len(self.time))
        layout = self.event, self.bounds, self.first, self.entrants, self.entry_bounds
        _totals(values, survivors, dying, *layout)
        return survivors, dying

    def accumulate(self, increments: Floats) -> Floats:
        """Running sums over each stratum's slots, along the last axis."""
        return running_sums(increments, self.first)

    def over_follow_up(self, increments: Floats) -> Floats:
        """For each row, the sum of one number per slot over the slots where it is at risk."""
        out, entry = np.empty(len(self.slot)), _NONE if self.entry is None else self.entry
        earlier = np.empty((len(self.time) if len(entry) else 0, 2))
        _over_follow_up(increments, self.first, self.bounds, entry, earlier, out)
        return out


def previous(values: Floats, first: Bools, initial: float = 0.0) -> Floats:
    """The value before each along the last axis, and `initial` wherever `first` is true."""
    out = np.empty(values.shape)
    out[..., 1:], out[..., first] = values[..., :-1], initial
    return out


def running_sums(values: Floats, first: Bools) -> Floats:
    """Cumulative sums along the last axis that restart wherever `first` is true."""
    out = np.array(values, dtype=np.float64, order="C")
    _running_sums(out.reshape(-1, len(first)), first)
    return out


def running_maxima(values: Floats, first: Bools) -> Floats:
    """Cumulative maxima that restart wherever `first` is true, and pass over NaN."""
    out = np.array(values, dtype=np.float64)
    _running_maxima(out, first)
    return out


@kernel
def _running_maxima(values: Floats, first: Bools) -> None:
    for g in range(1, len(first)):
        if not first[g] and not values[g] > values[g - 1]:
            values[g] = values[g - 1]


@kernel
def _running_sums(values: Floats, first: Bools) -> None:
    for j in range(values.shape[0]):
        total = 0.0
        for g in range(len(first)):
            total = values[j, g] if first[g] else total + values[j, g]
            values[j, g] = total


@kernel
def _totals(
    values: Floats,
    survivors: Floats,
    dying: Floats,
    event: Bools,
    bounds: Ints,
    first: Bools,
    entrants: Ints,
    entry_bounds: Ints,
) -> None:
    total = error = 0.0
    members = 0
    for g in range(len(first) - 1, -1, -1):
        dead = dead_error = 0.0
        deaths = 0
        for i in range(np.uint64(bounds[g]), np.uint64(bounds[g + 1])):
            died = values[i] * event[i]
            dead, dead_error = two_sum(dead, dead_error, died)
            total, error = two_sum(total, error, values[i] - died)
            deaths += event[i]
        members += bounds[g + 1] - bounds[g]
        survivors[g] = (total + error) * (members > deaths)
        dying[g] = dead + dead_error
        total, error = two_sum(total, error + dead_error, dead)
        if len(entrants):
            for k in range(entry_bounds[g], entry_bounds[g + 1]):
                total, error = two_sum(total, error, -values[entrants[k]])
                members -= 1
        if first[g] or members == 0:
            total = error = 0.0
            members = 0


@kernel
def _over_follow_up(
    increments: Floats, first: Bools, bounds: Ints, entry: Ints, earlier: Floats, out: Floats
) -> None:
    total = error = 0.0
    for g in range(len(first)):
        if first[g]:
            total = error = 0.0
        if len(entry):
            earlier[g, 0], earlier[g, 1] = total, error
        total, error = two_sum(total, error, increments[g])
        for i in range(np.uint64(bounds[g]), np.uint64(bounds[g + 1])):
            if len(entry):
                out[i] = (total - earlier[entry[i], 0]) + (error - earlier[entry[i], 1])
            else:
                out[i] = total + error
