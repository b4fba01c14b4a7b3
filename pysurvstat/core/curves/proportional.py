"""Step curves that are a baseline raised to each subject's risk score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import Chebyshev

from pysurvstat.core.curves.evaluator import LEVEL_TOLERANCE, Evaluator, midpoint_rule
from pysurvstat.core.inference import survival_limits
from pysurvstat.core.jit import kernel
from pysurvstat.core.risksets import RiskSets
from pysurvstat.core.sorting import search_within
from pysurvstat.core.types import Bools, Floats, Ints

# Curves that share a baseline and a horizon are worth an interpolant from this many on.
_MANY = 1000


@dataclass(frozen=True)
class StepGrid:
    """Each stratum's own times, end to end: stratum s owns ``bounds[s]:bounds[s + 1]``.

    Each stratum begins with a point at minus infinity. `slots` says which slot of the risk sets
    each point is; it is -1 for those first points.
    """

    time: Floats
    bounds: Ints
    slots: Ints

    @classmethod
    def of(cls, sets: RiskSets, keep: Bools) -> "StepGrid":
        """The slots in `keep`, and each stratum's last."""
        keep = keep.copy()
        keep[sets.strata_bounds[1:] - 1] = True
        kept = keep.nonzero()[0]
        bounds = kept.searchsorted(sets.strata_bounds) + np.arange(len(sets.strata_bounds))
        slots, time = np.full(bounds[-1], -1), np.full(bounds[-1], -np.inf)
        points = np.arange(1, len(kept) + 1) + sets.stratum[kept]
        slots[points], time[points] = kept, sets.time[kept]
        return cls(time, bounds, slots)

    @classmethod
    def union(cls, grids: Sequence["StepGrid"]) -> "StepGrid":
        """The points of several grids on the same risk sets."""
        time, strata, slots = (
            np.concatenate([getattr(grid, name) for grid in grids])
            for name in ("time", "strata", "slots")
        )
        kept = np.unique(strata * (slots.max() + 2) + slots, return_index=True)[1]
        return cls(time[kept], strata[kept].searchsorted(np.arange(strata.max() + 2)), slots[kept])

    @property
    def strata(self) -> Ints:
        """That of each point."""
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))

    def pick(self, per_slot: Floats, initial: float = 0.0) -> Floats:
        """Values of slots (along the last axis) at the grid's points."""
        out = per_slot.take(self.slots, axis=-1).astype(np.float64, copy=False)
        out[..., self.bounds[:-1]] = initial
        return out

    def search(self, ascending: Floats, strata: Ints, targets: Floats) -> Ints:
        """The first point of each stratum whose value is above the target, or the one past it."""
        return search_within(ascending, self.bounds, strata, targets)

    def locate(self, strata: Ints, times: Floats) -> Ints:
        """The last point at or before each time, with a row for each of `strata`."""
        if len(times) == 1 and len(self.bounds) <= len(strata):
            every = np.arange(len(self.bounds) - 1)
            return self.search(self.time, every[:, None], times).take(strata, axis=0) - 1
        return self.search(self.time, strata[:, None], times) - 1

    def end(self, strata: Ints) -> Floats:
        return self.time[self.bounds[strata + 1] - 1]

    def crossing(self, exponent: Floats, strata: Ints, risk: Floats, level: Floats) -> Floats:
        """When ``exp(-risk * exponent)`` falls to `level`."""

        def first_above(target: Floats) -> Floats:
            point = self.search(exponent, strata, target / risk)
            never = point == self.bounds[strata + 1]
            return np.where(never, np.nan, self.time[point - never])

        return step_crossing(first_above, level, self.end(strata))

    def areas(
        self, exponent: Floats, points: tuple[Ints, Ints], span: tuple[Floats, Floats], risk: Floats
    ) -> Floats:
        """Over each `span` of time, the area under a curve that is 1 at the first of `points`.

        It falls with `exponent` times `risk` as far as the second of them.
        """
        out = np.empty(len(risk))
        _areas(self.time, exponent, *points, *span, risk, out)
        return out

    def times_in(self, strata: Ints) -> Floats:
        """The distinct times of these strata."""
        return np.unique(self.time[np.isin(self.strata, strata) & (self.slots >= 0)])


@np.errstate(divide="ignore", over="ignore", invalid="ignore")
def step_crossing(first_above: Callable[[Floats], Floats], level: Floats, end: Floats) -> Floats:
    """When step curves fall to `level`, given when minus their logs first exceed a target."""
    levels = level + LEVEL_TOLERANCE, np.maximum(level - LEVEL_TOLERANCE, level / 2)
    reached, passed = (first_above(-np.log(own.clip(0, 1))) for own in levels)
    return midpoint_rule(reached, passed, end)


def risk_scores(log_risk: Floats) -> Floats:
    """They stay finite and positive, so that 0 and infinite hazards keep their meaning."""
    return np.exp(log_risk.clip(-700.0, 700.0))


class ProportionalEvaluator(Evaluator):
    """``S(t) = exp(-risk * exponent(t))``, with the exponent of the subject's stratum.

    `log_se(rows, points)` gives the standard error of log S at points of the grid.
    """

    width = 4

    def __init__(
        self,
        grid: StepGrid,
        exponent: Floats,
        strata: Ints,
        log_risk: Floats,
        log_se: Callable[[Ints, Ints], Floats] | None = None,
        conf_type: str = "log",
    ) -> None:
        self.grid, self.exponent, self.strata = grid, exponent, strata
        self.risk = risk_scores(log_risk)
        self.log_se, self.conf_type = log_se, conf_type
        self.origin = min(0.0, float(grid.time[grid.bounds[:-1] + 1].min()))

    @np.errstate(over="ignore")
    def _raised(self, rows: Ints, exponent: Floats) -> Floats:
        """Survival, given the exponents as times by rows; NumPy is slow along a short axis."""
        out = exponent * -self.risk[rows]
        return np.exp(out, out=out).T

    def survival(self, rows: Ints, times: Floats) -> Floats:
        strata = self.strata[rows if len(self.grid.bounds) > 2 or len(times) > 1 else rows[:1]]
        return self._raised(rows, self.exponent[self.grid.locate(strata, times).T])

    def limits(
        self, rows: Ints, times: Floats, alpha: float, conf_type: str | None
    ) -> tuple[Floats, Floats]:
        if self.log_se is None:
            return super().limits(rows, times, alpha, conf_type)
        points = self.grid.locate(self.strata[rows], times)
        survival, log_se = self._raised(rows, self.exponent[points.T]), self.log_se(rows, points)
        return survival_limits(survival, log_se, alpha, conf_type or self.conf_type)

    def crossing(self, rows: Ints, level: Floats) -> Floats:
        return self.grid.crossing(self.exponent, self.strata[rows], self.risk[rows], level)

    def end(self, rows: Ints) -> Floats:
        return self.grid.end(self.strata[rows])

    def knots(self, rows: Ints) -> Floats:
        return self.grid.times_in(self.strata[rows])

    def _sum_steps(self, strata: Ints, risk: Floats, tau: Floats) -> Floats:
        points = self.grid.bounds[strata], self.grid.bounds[strata + 1] - 1
        return self.grid.areas(self.exponent, points, (np.full(len(tau), self.origin), tau), risk)

    def area(self, rows: Ints, tau: Floats) -> Floats:
        strata, risk, out = self.strata[rows], self.risk[rows], np.full(len(rows), np.nan)
        for stratum in np.flatnonzero(np.bincount(strata) >= _MANY).tolist():
            members = np.flatnonzero(strata == stratum)
            if np.ptp(tau[members]) == 0:
                out[members] = self._interpolate_areas(stratum, risk[members], tau[members[0]])
        rest = np.isnan(out)
        out[rest] = self._sum_steps(strata[rest], risk[rest], tau[rest])
        return out

    def _interpolate_areas(self, stratum: int, risk: Floats, tau: float) -> Floats:
        """Areas from a few exact ones, in place of a rows-by-times sum; NaN where that is no gain.

        The area is analytic in log risk within pi / 2 of the real axis, so a Chebyshev series
        of this degree is right to rounding error.
        """
        log_risk = np.log(risk)
        low, high = log_risk.min() - 0.01, log_risk.max() + 0.01
        degree = int(36 / np.arcsinh(np.pi / (high - low))) + 4
        points = self.grid.bounds[stratum + 1] - self.grid.bounds[stratum]
        if degree > min(len(risk) / 2, points):
            return np.full(len(risk), np.nan)

        def exact(nodes: Floats) -> Floats:
            n = len(nodes)
            return self._sum_steps(np.full(n, stratum), np.exp(nodes), np.full(n, tau))

        return Chebyshev.interpolate(exact, degree, [low, high])(log_risk)


@kernel
def _areas(
    time: Floats,
    exponent: Floats,
    first: Ints,
    last: Ints,
    start: Floats,
    stop: Floats,
    risk: Floats,
    out: Floats,
) -> None:
    for i in range(len(out)):
        total, since, height, base = 0.0, start[i], 1.0, exponent[first[i]]
        for g in range(first[i] + 1, last[i] + 1):
            if time[g] >= stop[i]:
                break
            total += height * (time[g] - since)
            since, height = time[g], np.exp(risk[i] * (base - exponent[g]))
        out[i] = total + height * (stop[i] - since)
