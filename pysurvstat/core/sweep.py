"""Weighted column sums over risk sets, as one walk back through time.

The walk is planned once as a list of steps. Step m adds ``signs[m]`` times the weighted row
``rows[m]`` to a running sum, clears the sum first if ``restart[m]``, and writes it to the place
``target[m]``. The last write to a place is the sum that its slot needs. With no branch to
mispredict, the walk runs at the speed of memory.
"""

from dataclasses import dataclass

import numpy as np

from pysurvstat.core.jit import inline, kernel
from pysurvstat.core.primitives import two_sum
from pysurvstat.core.risksets import RiskSets
from pysurvstat.core.types import Bools, Floats, Ints

_UNSCALED = np.empty(0)


@dataclass(frozen=True)
class Sweep:
    """`slots` lists the places, latest first; steps ``ends[k]:ends[k + 1]`` write to place k."""

    slots: Ints
    ends: Ints
    rows: Ints
    signs: Ints
    restart: Bools
    target: Ints
    subtracts: bool

    @classmethod
    def _of(cls, sets: RiskSets, wanted: Bools, only_events: bool) -> "Sweep":
        subtracts = sets.entry is not None and not only_events
        size, count = len(sets.slot) * (1 + subtracts) + 1, np.count_nonzero(wanted)
        rows, target = np.empty(size, np.uint32), np.empty(size, np.uint32)
        steps = rows, np.empty(size, np.int8), np.empty(size, bool), target
        slots, ends = np.empty(count + 1, np.intp), np.zeros(count + 2, np.intp)
        if count:
            layout = sets.event, sets.bounds, sets.first, sets.entrants, sets.entry_bounds
            _plan(wanted, only_events, *layout, *steps, slots, ends)
        return cls(slots[:count], ends[: count + 1], *steps, subtracts)

    @classmethod
    def over_risk_sets(cls, sets: RiskSets) -> "Sweep":
        """Sums over those at risk, for the slots with events."""
        return cls._of(sets, sets.n_events > 0, False)

    @classmethod
    def over_events(cls, sets: RiskSets, wanted: Bools) -> "Sweep":
        """Sums over the events of each `wanted` slot."""
        return cls._of(sets, wanted, True)

    def fill(
        self,
        columns: Floats,
        weights: Floats,
        places: slice,
        carry: Floats,
        out: Floats,
        scale: Floats = _UNSCALED,
    ) -> None:
        """Write some `places`, each times its `scale`, to the first columns of `out`.

        `carry` holds two numbers for each column. They pass the sums on to the next places.
        """
        steps = self.rows, self.signs, self.restart, self.target, self.subtracts
        _walk(columns, weights, self.ends, places.start, places.stop, *steps, scale, carry, out)

    def sums(self, columns: Floats, weights: Floats, scale: Floats = _UNSCALED) -> Floats:
        """All the places at once, as columns by places."""
        out, carry = np.empty((len(columns), len(self.slots))), np.zeros((len(columns), 2))
        self.fill(columns, weights, slice(0, len(self.slots)), carry, out, scale)
        return out


@kernel
def _plan(
    wanted: Bools,
    only_events: bool,
    event: Bools,
    bounds: Ints,
    first: Bools,
    entrants: Ints,
    entry_bounds: Ints,
    rows: Ints,
    signs: Ints,
    restart: Bools,
    target: Ints,
    slots: Ints,
    ends: Ints,
) -> None:
    """A row joins before its slot is written, and leaves after the slot at which it entered."""
    m, k, fresh = 0, 0, True
    for g in range(len(wanted) - 1, -1, -1):
        for i in range(bounds[g + 1] - 1, bounds[g] - 1, -1):
            rows[m], signs[m], restart[m], target[m] = i, 1, fresh, k
            taken = (not only_events) | (wanted[g] & event[i])
            m, fresh = m + taken, fresh & (not taken)
        slots[k], ends[k + 1] = g, m
        k += wanted[g]
        fresh = only_events | first[g]
        if len(entrants) and not fresh:
            for j in range(entry_bounds[g], entry_bounds[g + 1]):
                rows[m], signs[m], restart[m], target[m] = entrants[j], -1, False, k
                m += 1


@inline
def _step(total: float, error: float, value: float, careful: bool) -> tuple[float, float, float]:
    """The new total, its error and their sum. The error matters only if rows will leave again."""
    if not careful:
        return total + value, error, total + value
    total, error = two_sum(total, error, value)
    return total, error, total + error


@kernel
def _walk(
    columns: Floats,
    weights: Floats,
    ends: Ints,
    begin: int,
    end: int,
    rows: Ints,
    signs: Ints,
    restart: Bools,
    target: Ints,
    careful: bool,
    scale: Floats,
    carry: Floats,
    out: Floats,
) -> None:
    last = len(columns) - 1
    # Four columns at a time, so that no addition waits for the one before.
    for a in range(0, last + 1, 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        ta, tb, tc, td = carry[a, 0], carry[b, 0], carry[c, 0], carry[d, 0]
        ea, eb, ec, ed = carry[a, 1], carry[b, 1], carry[c, 1], carry[d, 1]
        for m in range(np.uint64(ends[begin]), np.uint64(ends[end])):
            i, k = rows[m], np.uint32(target[m] - begin)
            w, factor = weights[i] * signs[m], scale[target[m]] if len(scale) else 1.0
            if restart[m]:
                ta = tb = tc = td = ea = eb = ec = ed = 0.0
            ta, ea, sa = _step(ta, ea, w * columns[a, i], careful)
            tb, eb, sb = _step(tb, eb, w * columns[b, i], careful)
            tc, ec, sc = _step(tc, ec, w * columns[c, i], careful)
            td, ed, sd = _step(td, ed, w * columns[d, i], careful)
            out[a, k], out[b, k] = sa * factor, sb * factor
            out[c, k], out[d, k] = sc * factor, sd * factor
        carry[a, 0], carry[b, 0], carry[c, 0], carry[d, 0] = ta, tb, tc, td
        carry[a, 1], carry[b, 1], carry[c, 1], carry[d, 1] = ea, eb, ec, ed
