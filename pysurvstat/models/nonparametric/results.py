"""The results of a Kaplan-Meier estimate."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.curves import Evaluator
from pysurvstat.core.curves.curves import read_times
from pysurvstat.core.curves.proportional import ProportionalEvaluator, StepGrid
from pysurvstat.core.errors import warn
from pysurvstat.core.formatting import format_count, format_level, format_time
from pysurvstat.core.inference import critical_value, survival_limits
from pysurvstat.core.product_limit import ProductLimit, ratio
from pysurvstat.core.report import Report, Section
from pysurvstat.core.risksets import RiskSets, running_maxima
from pysurvstat.core.sandwich import wants_robust
from pysurvstat.core.types import Floats, Ints
from pysurvstat.formula.design import Design
from pysurvstat.formula.recipe import NewRows
from pysurvstat.models.nonparametric.jackknife import jackknife_variance
from pysurvstat.models.results import PredictiveResults


class KaplanMeierResults(PredictiveResults):
    """Kaplan-Meier curves by group.

    Attributes
    ----------
    groups : Index
        The groups, which label the rows of every table. One curve alone is called "all".
    """

    def __init__(self, model: Any, design: Design) -> None:
        super().__init__(model, design)
        self.robust = wants_robust(model.options.robust, design.cluster, design.weights)
        self.sets = sets = RiskSets(design.y, design.strata_codes)
        self._weights = sets.sort_weights(design.weights)
        self.curve = ProductLimit.of(sets, self._weights)
        self._every = np.arange(len(sets.strata_bounds) - 1)
        if sets.entry is not None and self._ends_early():
            warn(
                "A curve reaches zero before everyone has entered, since a risk set was emptied. "
                "Start later, by keeping the follow-up after a time when more are at risk."
            )

    def _ends_early(self) -> bool:
        zero = self.curve.survival == 0
        return bool((zero[:-1] & ~self.sets.first[1:] & (self.curve.n_risk[1:] > 0)).any())

    @cached_property
    def groups(self) -> pd.Index:
        strata, names = self.design.strata, [node.text for node in self.design.recipe.strata]
        if strata is None:
            return pd.Index(["all"], name="group")
        if len(names) == 1:
            return pd.Index([level[0] for level in strata.levels], name=names[0])
        return pd.MultiIndex.from_tuples(strata.levels, names=names)

    @cached_property
    def _grid(self) -> StepGrid:
        return StepGrid.of(self.sets, np.ones(len(self.sets), dtype=bool))

    def _standard_error(self, at_risk: Floats, plain: Floats) -> Floats:
        if not self.robust:
            return np.sqrt(self.sets.accumulate(plain))
        cluster = self.sets.sort(self.design.cluster)
        gain, hazard = ratio(np.ones(len(at_risk)), at_risk), self.curve.hazard
        return np.sqrt(jackknife_variance(self.sets, self._weights, cluster, gain, hazard))

    @cached_property
    def _log_se(self) -> Floats:
        return self._standard_error(self.curve.survivors, self.curve.greenwood)

    def _table(self, times: Any, counts: bool, columns: dict[str, tuple[Floats, float]]) -> Any:
        """Rows at each group's event times, or at `times`. A column is (by slot, initial value)."""
        sets, curve = self.sets, self.curve
        if times is None:
            slots = np.flatnonzero(curve.n_event > 0)
            group, out = sets.stratum[slots], {"time": sets.time[slots]}
            if counts:
                out |= {"n_risk": curve.n_risk[slots], "n_event": curve.n_event[slots]}
            out |= {name: values[slots] for name, (values, _) in columns.items()}
        else:
            times, grid = np.sort(read_times(times)), self._grid
            points = grid.locate(self._every, times[None])
            group, out = np.repeat(self._every, len(times)), {"time": np.tile(times, len(points))}
            if counts:
                so_far = grid.pick(sets.accumulate(curve.n_event))[points]
                out |= {"n_risk": self._at_risk(times), "n_event": np.diff(so_far, prepend=0)}
            out |= {name: grid.pick(*column)[points] for name, column in columns.items()}
        return {name: values.ravel() for name, values in out.items()}, group

    def _frame(self, columns: dict[str, Floats], group: Ints) -> pd.DataFrame:
        index = None if self.design.strata is None else self.groups[group]
        return pd.DataFrame(columns, index, copy=False)

    def _at_risk(self, times: Floats) -> Floats:
        """The weight with ``start < t <= stop``, by group and time."""
        sets, size = self.sets, len(times) + 1
        offset = sets.stratum[sets.slot] * size

        def not_before(values: Floats) -> Floats:
            cells = offset + np.searchsorted(times, values, side="right")
            counts = np.bincount(cells, self._weights, len(self._every) * size).reshape(-1, size)
            return np.cumsum(counts[:, ::-1], axis=1)[:, -2::-1]

        ending = not_before(sets.time[sets.slot])
        return ending if sets.start is None else np.maximum(ending - not_before(sets.start), 0)

    def summary_frame(self, times: Any = None, alpha: float = 0.05) -> pd.DataFrame:
        """The curves at their event times, or at `times`, indexed by group.

        The columns are ``time``, ``n_risk``, ``n_event`` (since the row before), ``survival``,
        ``se``, ``lower`` and ``upper``. Past a group's follow-up its curve stays flat and
        ``n_risk`` is 0.
        """
        wanted = {"survival": (self.curve.survival, 1.0), "se": (self._log_se, 0.0)}
        out, group = self._table(times, True, wanted)
        survival, log_se = out["survival"], out["se"]
        out["se"] = np.where(survival > 0, survival * log_se, np.nan)
        conf_type = self.model.options.conf_type
        out["lower"], out["upper"] = survival_limits(survival, log_se, alpha, conf_type)
        return self._frame(out, group)

    def cumulative_hazard(self, times: Any = None, alpha: float = 0.05) -> pd.DataFrame:
        """The Nelson-Aalen estimate: ``time``, ``estimate``, ``se`` and log-scale limits."""
        curve = self.curve
        se = self._standard_error(curve.n_risk, ratio(curve.hazard, curve.n_risk))
        wanted = {"estimate": (self.sets.accumulate(curve.hazard), 0.0), "se": (se, 0.0)}
        out, group = self._table(times, False, wanted)
        factor = np.exp(critical_value(alpha) * ratio(out["se"], out["estimate"]))
        out["lower"], out["upper"] = out["estimate"] / factor, out["estimate"] * factor
        return self._frame(out, group)

    def _exponent(self, survival: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return -np.log(self._grid.pick(survival, 1.0))

    def quantile(self, q: float, alpha: float = 0.05) -> pd.DataFrame:
        """When each curve, and each of its confidence limits, first falls to ``1 - q``.

        The columns are ``estimate``, ``lower`` and ``upper``, which are NaN if that never
        happens. Where a curve lies exactly on the level, the time is the middle of the stretch.
        """
        checks.number("q", q, 0, 1, strict=True)
        survival, grid, ones = self.curve.survival, self._grid, np.ones(len(self._every))
        limits = survival_limits(survival, self._log_se, alpha, self.model.options.conf_type)
        out = {}
        for name, curve in zip(("estimate", "lower", "upper"), (survival, *limits)):
            # A limit can rise again, or be undefined; its first crossing is what counts.
            exponent = running_maxima(self._exponent(curve), grid.slots < 0)
            out[name] = grid.crossing(exponent, self._every, ones, (1 - q) * ones)
        return pd.DataFrame(out, self.groups)

    def median(self, alpha: float = 0.05) -> pd.DataFrame:
        """The 0.5 `quantile`."""
        return self.quantile(0.5, alpha)

    def rmst(self, tau: float, alpha: float = 0.05) -> pd.DataFrame:
        """The restricted mean up to `tau`: ``estimate``, ``se``, ``lower`` and ``upper``.

        As in R, a curve stays flat past its group's follow-up. The standard error is robust
        whenever that of the curve is.
        """
        sets, curve = self.sets, self.curve
        origin = min(0.0, float(sets.time.min()))
        checks.number("tau", tau, origin)
        last = np.append(sets.first[1:], True)
        time = np.minimum(sets.time, tau)
        strips = curve.survival * (np.where(last, tau, np.roll(time, -1)) - time)
        total = np.bincount(sets.stratum, strips)
        remaining = total[sets.stratum] - sets.accumulate(strips) + strips
        estimate = time[sets.first] - origin + total
        if self.robust:
            cluster = sets.sort(self.design.cluster)
            gain = ratio(remaining, curve.survivors)
            variance = jackknife_variance(sets, self._weights, cluster, gain, curve.hazard)[last]
        else:
            variance = np.bincount(sets.stratum, remaining**2 * curve.greenwood)
        se = np.sqrt(variance)
        margin = critical_value(alpha) * se
        limits = {"lower": estimate - margin, "upper": estimate + margin}
        return pd.DataFrame({"estimate": estimate, "se": se, **limits}, self.groups)

    def evaluator(self, rows: NewRows) -> Evaluator:
        return ProportionalEvaluator(
            self._grid,
            self._exponent(self.curve.survival),
            rows.strata,
            np.zeros(len(rows.strata)),
            self._log_se_at,
            self.model.options.conf_type,
        )

    def _log_se_at(self, rows: Ints, points: Ints) -> Floats:
        return self._grid.pick(self._log_se)[points]

    def report(self, alpha: float = 0.05) -> Report:
        sets, level = self.sets, format_level(alpha)
        frame = self.median(alpha)
        frame["n"] = np.diff(sets.row_bounds)
        frame["events"] = np.bincount(sets.stratum, self.curve.n_event)
        columns = {
            "n": ("rows", format_count),
            "events": ("events", format_count),
            "estimate": ("median", format_time),
            "lower": (f"lower {level}", format_time),
            "upper": (f"upper {level}", format_time),
        }
        variance = "robust" if self.robust else "Greenwood"
        facts = self.facts() | {"Intervals": f"{self.model.options.conf_type}, {variance} variance"}
        notes = ["NR: not reached."] if frame.isna().to_numpy().any() else []
        return Report("Kaplan-Meier estimate", facts, [Section(frame, columns)], notes=notes)
