"""The one type in which every model returns its predictions."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks, limits
from pysurvstat.core.columns import read_numbers
from pysurvstat.core.curves.conditional import ConditionalEvaluator
from pysurvstat.core.curves.evaluator import Evaluator
from pysurvstat.core.curves.grid import INTERPOLATIONS
from pysurvstat.core.curves.stored import StoredEvaluator, read_curves
from pysurvstat.core.errors import DataError
from pysurvstat.core.table import Table
from pysurvstat.core.types import Bools, Floats, Ints

BLOCK_CELLS = 4_000_000


def read_times(times: Any, name: str = "times") -> Floats:
    """One time or several, as an array with no gaps."""
    values = read_numbers(times if np.ndim(times) else [times], name)
    checks.refuse_rows(np.isnan(values), None, f"{name} is missing")
    return np.array(values)


class SurvivalCurves:
    """A survival curve for each subject.

    Models return these from ``predict_survival``; the constructor wraps predictions made
    elsewhere. A subject whose covariates were missing keeps its place and gives NaN.

    Past its last time L a curve stays flat. With ``extrapolate=True`` it follows the *linear
    tail*, the line through (0, 1) and (L, S(L)), down to zero.

    Parameters
    ----------
    times : array_like
        Increasing times. The point (0, 1) is added if they begin after 0.
    values : array_like or DataFrame
        Survival probabilities, a row for each subject and a column for each time.
    interpolation : {"step", "linear", "spline"}
        "spline" is Hyman's monotone cubic, as in R's MTLR package.

    Examples
    --------
    >>> curves = SurvivalCurves([1, 2, 4], [[0.9, 0.4, 0.2], [0.95, 0.9, 0.8]])
    >>> curves.median().tolist()
    [2.0, nan]
    >>> curves.median(extrapolate=True).round(6).tolist()
    [2.0, 10.0]
    """

    def __init__(self, times: Any, values: Any, interpolation: str = "step") -> None:
        checks.choice("interpolation", interpolation, INTERPOLATIONS)
        grid = read_times(times)
        if not len(grid) or (np.diff(grid) <= 0).any() or grid[0] < 0 or np.isinf(grid[-1]):
            raise DataError("times must be finite, increasing and not negative.")
        table = Table(np.asarray([values]) if np.ndim(values) == 1 else values)
        if len(table.names) != len(grid):
            raise DataError(
                f"values must have a row for each subject and a column for each of the "
                f"{len(grid)} times, but has shape {(len(table), len(table.names))}."
            )
        stored, missing = read_curves(table.numbers(table.names), table.index, grid[0] > 0)
        grid = np.append(0.0, grid) if grid[0] > 0 else grid
        self._bind(StoredEvaluator(grid, stored, interpolation), table.index, missing)
        self.labelled = table.labelled

    def _bind(self, evaluator: Evaluator, index: pd.Index, missing: Bools) -> None:
        self.evaluator, self.index, self.labelled = evaluator, index, True
        self.rows: Ints = np.arange(len(missing))
        if np.count_nonzero(missing):
            self.rows = np.where(missing, -1, self.rows - missing.cumsum())

    @classmethod
    def from_evaluator(
        cls, evaluator: Evaluator, index: pd.Index, missing: Bools, *, labelled: bool = True
    ) -> "SurvivalCurves":
        """Curves from a model family. The evaluator holds the subjects that are not `missing`."""
        curves = object.__new__(cls)
        curves._bind(evaluator, index, missing)
        curves.labelled = labelled
        return curves

    def __len__(self) -> int:
        return len(self.index)

    def __repr__(self) -> str:
        return f"<SurvivalCurves of {len(self):,} subject{'' if len(self) == 1 else 's'}>"

    def __getitem__(self, positions: Any) -> "SurvivalCurves":
        """The curves at these positions, or where this mask is true."""
        positions = positions if isinstance(positions, slice) else np.atleast_1d(positions)
        part = object.__new__(SurvivalCurves)
        part.evaluator, part.labelled = self.evaluator, self.labelled
        part.index, part.rows = self.index[positions], self.rows[positions]
        return part

    @property
    def missing(self) -> Bools:
        """Which subjects have no curve."""
        return self.rows < 0

    def _blocks(self, columns: int = 1) -> Iterator[tuple[Ints, Ints]]:
        """The positions of the subjects with curves, and their rows in the evaluator."""
        present = np.flatnonzero(self.rows >= 0)
        size = max(1, BLOCK_CELLS // (self.evaluator.width + columns))
        for begin in range(0, len(present), size):
            positions = present[begin : begin + size]
            yield positions, self.rows[positions]

    def _each(self, name: str, compute: Callable[[Ints, Ints], Floats]) -> pd.Series:
        out = np.full(len(self), np.nan)
        for positions, rows in self._blocks():
            out[positions] = compute(positions, rows)
        return pd.Series(out, index=self.index, name=name, copy=False)

    def _dense(self, columns: int, parts: Iterable[tuple[Ints, Floats]]) -> Floats:
        """Blocks put together, with NaN for the subjects that have no curve."""
        remedy = "Ask for fewer times, or take the subjects in parts with curves[a:b]."
        limits.enforce(len(self) * columns, limits.CURVE_CELLS, "values of curves", remedy)
        out = np.empty((len(self), columns), order="F")
        for positions, values in parts:
            if len(positions) == len(self):
                return values
            out[positions] = values
        out[self.missing] = np.nan
        return out

    def _per_subject(self, times: Any, name: str) -> Floats:
        values = read_times(times, name)
        if np.ndim(times):
            checks.shared_index({"the curves": self, name: times})
        return np.broadcast_to(values, len(self))

    def _tail(self, rows: Ints) -> tuple[Floats, Floats, Floats]:
        """The last time, the survival there, and the time at which the linear tail ends."""
        end, origin = self.evaluator.end(rows), self.evaluator.origin
        last = self.evaluator.own_survival(rows, end)
        with np.errstate(divide="ignore", invalid="ignore"):
            return end, last, np.where(last < 1, origin + (end - origin) / (1 - last), np.inf)

    def _survival(self, rows: Ints, times: Floats, extrapolate: bool) -> Floats:
        values = self.evaluator.survival(rows, times)
        if not extrapolate:
            return values
        end, last, zero = (array[:, None] for array in self._tail(rows))
        with np.errstate(divide="ignore", invalid="ignore"):
            line = last * np.clip(1 - (times - end) / (zero - end), 0, 1)
        return np.where((times > end) & (last < 1), line, values)

    def blocks(self, times: Floats, *, extrapolate: bool = False) -> Iterator[tuple[Ints, Floats]]:
        """`at` in pieces of bounded size: positions of subjects with curves, and their values."""
        for positions, rows in self._blocks(len(times)):
            yield positions, self._survival(rows, times[None], extrapolate)

    def matrix(self, times: Floats, *, extrapolate: bool = False) -> Floats:
        """`at` as a plain array."""
        return self._dense(len(times), self.blocks(times, extrapolate=extrapolate))

    def at(self, times: Any, *, extrapolate: bool = False) -> pd.DataFrame:
        """Survival probabilities, with a row for each subject and a column for each time."""
        times = read_times(times)
        values = self.matrix(times, extrapolate=extrapolate)
        return pd.DataFrame(values, self.index, pd.Index(times, name="time"), copy=False)

    def at_each(self, times: Any, *, extrapolate: bool = False) -> pd.Series:
        """Each subject's survival probability at that subject's own time."""
        own = self._per_subject(times, "times")
        return self._each(
            "survival", lambda at, rows: self._survival(rows, own[at, None], extrapolate)[:, 0]
        )

    def conf_int(
        self, times: Any, alpha: float = 0.05, *, conf_type: str | None = None
    ) -> pd.DataFrame:
        """Pointwise confidence limits, where the model has them.

        ``result["lower"]`` and ``result["upper"]`` each have the shape of ``at(times)``.
        `conf_type` is "log", "log-log", "plain", "logit" or "arcsin"; the default is R's.
        """
        times = read_times(times)
        parts = (
            (positions, np.hstack(self.evaluator.limits(rows, times[None], alpha, conf_type)))
            for positions, rows in self._blocks(16 * len(times))
        )
        out = self._dense(2 * len(times), parts)
        columns = pd.MultiIndex.from_product([["lower", "upper"], times], names=["limit", "time"])
        return pd.DataFrame(out, self.index, columns, copy=False)

    def quantile(self, q: float, *, extrapolate: bool = False) -> pd.Series:
        """The time by which the event has happened with probability `q`.

        It is NaN where a curve does not fall to ``1 - q``, unless `extrapolate` is set. Where a
        step curve lies exactly on that level, it is the middle of the stretch, as in R.
        """
        checks.number("q", q, 0, 1, strict=True)
        return self._quantile("quantile", q, extrapolate)

    def _quantile(self, name: str, q: float, extrapolate: bool) -> pd.Series:
        def compute(_: Ints, rows: Ints) -> Floats:
            found = self.evaluator.crossing(rows, np.full(len(rows), 1 - q))
            never = np.isnan(found)
            if extrapolate and never.any():
                origin, (_, last, zero) = self.evaluator.origin, self._tail(rows[never])
                found[never] = np.where(last < 1 - q, np.nan, origin + q * (zero - origin))
            return found

        return self._each(name, compute)

    def median(self, *, extrapolate: bool = False) -> pd.Series:
        """The 0.5 `quantile`."""
        return self._quantile("median", 0.5, extrapolate)

    def _area(self, rows: Ints, tau: Floats, extrapolate: bool) -> Floats:
        end, last, zero = self._tail(rows)
        with np.errstate(divide="ignore", invalid="ignore"):
            beyond = np.where(tau > end, (np.minimum(tau, zero) if extrapolate else tau) - end, 0)
            sloping = extrapolate & (zero > end) & (last < 1)
            fall = np.where(sloping, beyond / (zero - end) / 2, 0)
        return self.evaluator.area(rows, np.minimum(tau, end)) + last * beyond * (1 - fall)

    def rmst(self, tau: float, *, extrapolate: bool = False) -> pd.Series:
        """The restricted mean survival time: the area under each curve up to `tau`."""
        checks.number("tau", tau, self.evaluator.origin)
        return self._each(
            "rmst", lambda _, rows: self._area(rows, np.full(len(rows), float(tau)), extrapolate)
        )

    def mean(self) -> pd.Series:
        """The area under each curve with its linear tail; infinite if a curve never leaves 1."""
        return self._each("mean", lambda _, r: self._area(r, np.full(len(r), np.inf), True))

    def conditional(self, t: Any) -> "SurvivalCurves":
        """The curves given survival beyond `t`, which is one time or one for each subject.

        They keep the original time axis: 1 until `t`, then ``S(u) / S(t)``. A subject with no
        chance of surviving `t` has no curve. Areas are NaN if that chance is below 1e-9, and the
        quantiles of a step curve if it is below 1e-6, since rounding would decide them.
        """
        since, reached = self._per_subject(t, "t"), self.at_each(t).to_numpy()
        alive = reached > 0
        given = ConditionalEvaluator(self.evaluator, self.rows[alive], since[alive], reached[alive])
        return SurvivalCurves.from_evaluator(given, self.index, ~alive, labelled=self.labelled)

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Draw the curves; see `pysurvstat.plots.survival_curves`."""
        from pysurvstat.plots.curves import survival_curves

        return survival_curves(self, ax=ax, **options)
