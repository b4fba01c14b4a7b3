"""Curves made of other curves: a weighted mean of several models, or several models' rows."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pysurvstat.core.curves.curves import SurvivalCurves
from pysurvstat.core.curves.evaluator import LEVEL_TOLERANCE, Evaluator, midpoint_rule
from pysurvstat.core.types import Floats, Ints


def _all_knots(knots: Sequence[Floats | None]) -> Floats | None:
    stepped = [own for own in knots if own is not None]
    return np.unique(np.concatenate([[], *stepped])) if len(stepped) == len(knots) else None


def mixture(members: Sequence[SurvivalCurves], weights: Floats, end: float) -> SurvivalCurves:
    """The weighted mean of curves for the same subjects, up to the time `end`."""
    missing = np.any([member.missing for member in members], axis=0)
    evaluator = _Mixture([member[~missing] for member in members], weights, end)
    first = members[0]
    return SurvivalCurves.from_evaluator(evaluator, first.index, missing, labelled=first.labelled)


class _Mixture(Evaluator):
    def __init__(self, members: list[SurvivalCurves], weights: Floats, end: float) -> None:
        self.members, self.weights, self.last = members, weights, end
        self.width = sum(member.evaluator.width for member in members)
        self.stepped = all(member.evaluator.stepped for member in members)
        self.origin = members[0].evaluator.origin

    def _mean(self, rows: Ints, compute: Callable[[Evaluator, Ints], Floats]) -> Floats:
        pairs = zip(self.members, self.weights)
        return np.sum([w * compute(own.evaluator, own.rows[rows]) for own, w in pairs if w], axis=0)

    def survival(self, rows: Ints, times: Floats) -> Floats:
        # Averaging what has fallen keeps the start at exactly 1.
        times = np.minimum(times, self.last)
        return np.maximum(1 - self._mean(rows, lambda own, at: 1 - own.survival(at, times)), 0)

    def area(self, rows: Ints, tau: Floats) -> Floats:
        def flat_beyond(own: Evaluator, at: Ints) -> Floats:
            known = np.minimum(tau, own.end(at))
            return own.area(at, known) + own.own_survival(at, known) * (tau - known)

        return self._mean(rows, flat_beyond)

    def _only(self, *, stepped: bool) -> "_Mixture | None":
        """The fall of the step members alone, or of the smooth ones."""
        weights = self.weights * [own.evaluator.stepped == stepped for own in self.members]
        return _Mixture(self.members, weights, self.last) if weights.any() else None

    def _first_below(self, rows: Ints, level: Floats) -> Floats:
        """Bisect among the jumps, and then between two of them, where only smooth curves move."""
        jumps = [own.evaluator.knots(own.rows[rows]) for own in self.members]
        times = np.concatenate([[self.origin, self.last], *(t for t in jumps if t is not None)])
        times = np.unique(times.clip(self.origin, self.last))
        low, high = np.full(len(rows), -1), np.full(len(rows), len(times))
        for _ in range(len(times).bit_length()):
            middle = np.maximum((low + high) // 2, 0)
            above = self.own_survival(rows, times[middle]) > level
            low, high = np.where(above, middle, low), np.where(above, high, middle)
        never, late = high == len(times), times[np.minimum(high, len(times) - 1)]

        if (smooth := self._only(stepped=False)) is not None:
            early = times[np.maximum(low, 0)]
            if (steps := self._only(stepped=True)) is not None:
                level = level + (1 - steps.own_survival(rows, early))
            for _ in range(60):
                middle = (early + late) / 2
                above = smooth.own_survival(rows, middle) > level
                early, late = np.where(above, middle, early), np.where(above, late, middle)
        return np.where(never, np.nan, late)

    def crossing(self, rows: Ints, level: Floats) -> Floats:
        if not self.stepped:
            return self._first_below(rows, level)
        reached = self._first_below(rows, level + LEVEL_TOLERANCE)
        passed, below = reached.copy(), level - LEVEL_TOLERANCE
        resting = self.own_survival(rows, np.nan_to_num(reached, nan=self.last)) > below
        if (resting := resting & ~np.isnan(reached)).any():
            passed[resting] = self._first_below(rows[resting], below[resting])
        return midpoint_rule(reached, passed, self.end(rows))

    def end(self, rows: Ints) -> Floats:
        return np.full(len(rows), self.last)

    def knots(self, rows: Ints) -> Floats | None:
        return _all_knots([own.evaluator.knots(own.rows[rows]) for own in self.members])


def patchwork(
    parts: Sequence[tuple[Ints, SurvivalCurves]], index: Any, *, labelled: bool
) -> SurvivalCurves:
    """Curves for all of `index`, from parts that each cover some positions of it."""
    part, row = np.full((2, len(index)), -1)
    for k, (positions, curves) in enumerate(parts):
        part[positions], row[positions] = k, curves.rows
    missing = row < 0
    evaluator = _Patchwork([curves.evaluator for _, curves in parts], part[~missing], row[~missing])
    return SurvivalCurves.from_evaluator(evaluator, index, missing, labelled=labelled)


class _Patchwork(Evaluator):
    def __init__(self, parts: list[Evaluator], part: Ints, row: Ints) -> None:
        self.parts, self.part, self.row = parts, part, row
        self.width, self.origin = max(own.width for own in parts), min(own.origin for own in parts)
        self.stepped = all(own.stepped for own in parts)

    def _gather(self, rows: Ints, compute: Callable[..., Any], *per_row: Floats) -> Floats:
        """Ask each part for its rows. An argument with one row is shared by all."""
        owner, order = self.part[rows], np.argsort(self.part[rows], kind="stable")
        found = []
        for k in np.unique(owner):
            own = owner == k
            arguments = [values if len(values) == 1 else values[own] for values in per_row]
            found.append(compute(self.parts[k], self.row[rows[own]], *arguments))
        return np.concatenate(found)[np.argsort(order)]

    def survival(self, rows: Ints, times: Floats) -> Floats:
        return self._gather(rows, lambda own, at, t: own.survival(at, t), times)

    def crossing(self, rows: Ints, level: Floats) -> Floats:
        return self._gather(rows, lambda own, at, q: own.crossing(at, q), level)

    def area(self, rows: Ints, tau: Floats) -> Floats:
        return self._gather(
            rows, lambda own, at, t: own.area(at, t) + own.origin - self.origin, tau
        )

    def end(self, rows: Ints) -> Floats:
        return self._gather(rows, lambda own, at: own.end(at))

    def knots(self, rows: Ints) -> Floats | None:
        owner = self.part[rows]
        return _all_knots(
            [self.parts[k].knots(self.row[rows[owner == k]]) for k in np.unique(owner)]
        )
