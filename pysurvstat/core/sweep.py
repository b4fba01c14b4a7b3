"""Weighted column sums over risk sets, as one walk back through time.

The walk is planned once as a list of steps. Step m adds ``signs[m]`` times the weighted row
``rows[m]`` to a running sum, clears the sum first if ``restart[m]``, and writes it to the place
``target[m]``. The last write to a place is the sum that its slot needs. With no branch to
mispredict, the walk runs at the speed of memory.
"""

from dataclasses import dataclass

import numpy as np

from pysurvstat.core.jit import inline, kernel
from pysurvstat.core.risksets import RiskSets
from pysurvstat.core.types import Bools, Floats, Ints


@dataclass(frozen=True)
class Sweep:
    """`slots` lists the places, latest first; steps ``ends[k]:ends[k + 1]`` write to place k."""

    slots: Ints
    rows: Ints
    signs: Ints
    restart: Bools
    target: Ints
    ends: Ints
    subtracts: bool

    @classmethod
    def _plan(cls, wanted: Bools, rows: Ints, slot: Ints, leaving: Bools, run: Ints) -> "Sweep":
        """A row joins before its `slot` is written, or is `leaving` after. Each `run` restarts."""
        slots = np.flatnonzero(wanted)[::-1]
        target = len(slots) - np.cumsum(wanted)[slot] + (leaving & wanted[slot])
        restart = np.ones(len(run), dtype=bool)
        restart[1:] = run[1:] != run[:-1]
        ends = np.zeros(len(slots) + 1, dtype=np.intp)
        np.cumsum(np.bincount(target, minlength=len(slots))[: len(slots)], out=ends[1:])
        steps = rows.astype(np.uint32), 1 - 2 * leaving.view(np.int8), restart
        return cls(slots.copy(), *steps, target.astype(np.uint32), ends, bool(leaving.any()))

    @classmethod
    def over_risk_sets(cls, sets: RiskSets) -> "Sweep":
        """Sums over those at risk, for the slots with events."""
        rows, slot = np.arange(len(sets.slot))[::-1], sets.slot[::-1]
        leaving = np.zeros(len(rows), dtype=bool)
        if sets.entry is not None:
            late = sets.entrants[~sets.first[sets.entry[sets.entrants]]][::-1]
            rows, slot = np.append(rows, late), np.append(slot, sets.entry[late])
            order = np.argsort(-slot, kind="stable")
            rows, slot, leaving = rows[order], slot[order], order >= len(leaving)
        return cls._plan(sets.n_events > 0, rows, slot, leaving, sets.stratum[slot])

    @classmethod
    def over_events(cls, sets: RiskSets, wanted: Bools) -> "Sweep":
        """Sums over the events of each `wanted` slot."""
        rows = np.flatnonzero(sets.event & wanted[sets.slot])[::-1]
        slot = sets.slot[rows]
        return cls._plan(wanted, rows, slot, np.zeros(len(rows), dtype=bool), slot)

    def fill(
        self, columns: Floats, weights: Floats, begin: int, end: int, carry: Floats, out: Floats
    ) -> None:
        """Write the places ``begin:end`` to the first columns of `out`.

        `carry` holds two numbers for each column. They pass the sums on to the next places.
        """
        span = slice(self.ends[begin], self.ends[end])
        steps = self.rows[span], self.signs[span], self.restart[span], self.target[span]
        _walk(columns, weights, *steps, begin, self.subtracts, carry, out)

    def sums(self, columns: Floats, weights: Floats) -> Floats:
        """All the places at once, as columns by places."""
        out = np.empty((len(columns), len(self.slots)))
        self.fill(columns, weights, 0, len(self.slots), np.zeros((len(columns), 2)), out)
        return out


@inline
def _step(total: float, error: float, value: float, careful: bool) -> tuple[float, float, float]:
    """Add. If rows will be subtracted again, keep what rounding drops (Knuth's two-sum)."""
    new = total + value
    if not careful:
        return new, error, new
    part = new - total
    error += (total - (new - part)) + (value - part)
    return new, error, new + error


@kernel
def _walk(
    columns: Floats,
    weights: Floats,
    rows: Ints,
    signs: Ints,
    restart: Bools,
    target: Ints,
    begin: int,
    careful: bool,
    carry: Floats,
    out: Floats,
) -> None:
    last = len(columns) - 1
    # Four columns at a time, so that no addition waits for the one before.
    for a in range(0, last + 1, 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        ta, tb, tc, td = carry[a, 0], carry[b, 0], carry[c, 0], carry[d, 0]
        ea, eb, ec, ed = carry[a, 1], carry[b, 1], carry[c, 1], carry[d, 1]
        for m in range(len(rows)):
            i, k = rows[m], np.uint32(target[m] - begin)
            w = weights[i] * signs[m]
            if restart[m]:
                ta = tb = tc = td = ea = eb = ec = ed = 0.0
            ta, ea, out[a, k] = _step(ta, ea, w * columns[a, i], careful)
            tb, eb, out[b, k] = _step(tb, eb, w * columns[b, i], careful)
            tc, ec, out[c, k] = _step(tc, ec, w * columns[c, i], careful)
            td, ed, out[d, k] = _step(td, ed, w * columns[d, i], careful)
        carry[a, 0], carry[b, 0], carry[c, 0], carry[d, 0] = ta, tb, tc, td
        carry[a, 1], carry[b, 1], carry[c, 1], carry[d, 1] = ea, eb, ec, ed
