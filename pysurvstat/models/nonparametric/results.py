"""The results of a Kaplan-Meier estimate."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pysurvstat.core import checks
from pysurvstat.core.columns import label
from pysurvstat.core.curves import Evaluator
from pysurvstat.core.curves.proportional import ProportionalEvaluator
from pysurvstat.core.errors import OptionError, listing, warn
from pysurvstat.core.formatting import format_count, format_level, format_time
from pysurvstat.core.frames import float_frame
from pysurvstat.core.inference import critical_value, survival_limits, wald_columns
from pysurvstat.core.product_limit import ratio
from pysurvstat.core.report import Report, Section
from pysurvstat.core.risksets import running_maxima
from pysurvstat.core.sandwich import wants_robust
from pysurvstat.core.types import Floats, Ints
from pysurvstat.formula.design import Design
from pysurvstat.formula.recipe import NewRows
from pysurvstat.models.nonparametric.grouped import GroupedResults
from pysurvstat.models.nonparametric.jackknife import Part, jackknife_variance
from pysurvstat.models.results import PredictiveResults


class KaplanMeierResults(GroupedResults, PredictiveResults):
    """Kaplan-Meier curves by group."""

    def __init__(self, model: Any, design: Design) -> None:
        super().__init__(model, design)
        self.robust = wants_robust(model.options.robust, design.cluster, design.weights)
        if self.sets.entry is not None and self._ends_early():
            warn(
                "A curve reaches zero before everyone has entered, since a risk set was emptied. "
                "Start later, by keeping the follow-up after a time when more are at risk."
            )

    def _ends_early(self) -> bool:
        zero = self.curve.survival == 0
        return bool((zero[:-1] & ~self.sets.first[1:] & (self.curve.n_risk[1:] > 0)).any())

    def _standard_error(self, at_risk: Floats, plain: Floats) -> Floats:
        if not self.robust:
            return np.sqrt(self.sets.accumulate(plain))
        part = Part.of(self.sets, ratio(np.ones(len(at_risk)), at_risk), self.curve.hazard)
        return np.sqrt(jackknife_variance(self.sets, self._weights, self._cluster, [part]))

    @cached_property
    def _log_se(self) -> Floats:
        return self._standard_error(self.curve.survivors, self.curve.greenwood)

    def summary_frame(self, times: Any = None, alpha: float = 0.05) -> pd.DataFrame:
        """The curves at their event times, or at `times`, indexed by group.

        The columns are ``time``, ``n_risk``, ``n_event`` (since the row before), ``survival``,
        ``se``, ``lower`` and ``upper``. Past a group's follow-up its curve stays flat and
        ``n_risk`` is 0.
        """
        wanted = {"survival": (self.curve.survival, 1.0), "se": (self._log_se, 0.0)}
        out, group = self._table(times, self.curve.n_event, wanted)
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
        out, group = self._table(times, None, wanted)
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
        return float_frame(out, self.groups)

    def median(self, alpha: float = 0.05) -> pd.DataFrame:
        """The 0.5 `quantile`."""
        return self.quantile(0.5, alpha)

    def rmst(self, tau: float, alpha: float = 0.05) -> pd.DataFrame:
        """The restricted mean up to `tau`: ``estimate``, ``se``, ``lower`` and ``upper``.

        As in R, a curve stays flat past its group's follow-up. The standard error is robust
        whenever that of the curve is.
        """
        estimate, covariance = self._restricted_means(tau)
        columns = wald_columns(estimate, np.sqrt(covariance[0]), alpha)
        del columns["pvalue"]
        return float_frame(columns, self.groups)

    def _restricted_means(self, tau: float, reference: int = 0) -> tuple[Floats, Floats]:
        sets, origin = self.sets, min(0.0, float(self.sets.time.min()))
        checks.number("tau", tau, origin)
        time, last = np.minimum(sets.time, tau), np.append(sets.first[1:], True)
        strips = self.curve.survival * (np.where(last, tau, np.roll(time, -1)) - time)
        total = np.bincount(sets.stratum, strips)
        remaining = total[sets.stratum] - sets.accumulate(strips) + strips
        return time[sets.first] - origin + total, self._covariances(remaining, reference)

    def _covariances(self, at_stake: Floats, reference: int) -> Floats:
        """Each group's variance, and its covariance with the reference group, of an estimate.

        `at_stake` is the part of the estimate that is lost if nobody survives a slot. Groups
        covary only where a cluster has rows in both.
        """
        sets, curve, out = self.sets, self.curve, np.zeros((2, len(self._every)))
        if not self.robust:
            out[0] = np.bincount(sets.stratum, at_stake**2 * curve.greenwood)
            out[1, reference] = out[0, reference]
            return out
        part = Part.of(sets, ratio(at_stake, curve.survivors), curve.hazard)
        cluster = np.arange(self.nobs) if self._cluster is None else self._cluster
        cells = (sets.stratum[sets.slot], cluster)
        influence = sparse.coo_array((part.influence(sets, self._weights), cells)).tocsr()
        shared = influence @ influence[[reference]].toarray()[0]
        return np.array([influence.power(2).sum(axis=1), shared])

    def _reference(self, reference: Any) -> int:
        labels = [label(group) for group in self.groups]
        if len(labels) < 2 or (reference is not None and label(reference) not in labels):
            raise OptionError(f"This needs two groups, and a reference among {listing(labels)}.")
        return 0 if reference is None else labels.index(label(reference))

    def _contrast(
        self, estimate: Floats, covariance: Floats, k: int, alpha: float, *, ratios: bool
    ) -> pd.DataFrame:
        with np.errstate(divide="ignore", invalid="ignore"):
            value = np.log(estimate) if ratios else estimate
            slope = 1 / estimate if ratios else np.ones(len(estimate))
            own = slope**2 * covariance[0]
            se = np.sqrt(np.maximum(own + own[k] - 2 * slope * slope[k] * covariance[1], 0))
            table = pd.DataFrame(wald_columns(value - value[k], se, alpha), self.groups)
        if ratios:
            table[["estimate", "lower", "upper"]] = np.exp(table[["estimate", "lower", "upper"]])
            table["se"] *= table["estimate"]
        return table[self._every != k]

    def rmst_difference(
        self, tau: float, reference: Any = None, alpha: float = 0.05
    ) -> pd.DataFrame:
        """Each group's `rmst` less that of `reference` (the first), with limits and ``pvalue``."""
        k = self._reference(reference)
        return self._contrast(*self._restricted_means(tau, k), k, alpha, ratios=False)

    def rmst_ratio(self, tau: float, reference: Any = None, alpha: float = 0.05) -> pd.DataFrame:
        """As `rmst_difference`, for the ratio; its limits are symmetric on the log scale."""
        k = self._reference(reference)
        return self._contrast(*self._restricted_means(tau, k), k, alpha, ratios=True)

    def survival_difference(
        self, time: float, reference: Any = None, alpha: float = 0.05
    ) -> pd.DataFrame:
        """As `rmst_difference`, for the survival at one time."""
        checks.number("time", time, -np.inf)
        k, survival = self._reference(reference), self.summary_frame(time)["survival"].to_numpy()
        at_stake = survival[self.sets.stratum] * (self.sets.time <= time)
        return self._contrast(survival, self._covariances(at_stake, k), k, alpha, ratios=False)

    def median_follow_up(self, alpha: float = 0.05) -> pd.DataFrame:
        """The `median` of the reverse curve, in which censoring is the event.

        With (start, stop] rows, a subject's rows need a `cluster`: only the last can be censored.
        """
        y, ends = self.design.y, self.censored_rows()
        if self.design.cluster is None and y.continues():
            raise OptionError("Some rows start where others stop. Name the subjects with cluster=.")
        reverse = replace(self.design, y=y.with_events(ends))
        return KaplanMeierResults(self.model, reverse).median(alpha)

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
