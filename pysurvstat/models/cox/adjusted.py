"""Survival standardised over the sample, for each level of a treatment (the G-formula)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import limits
from pysurvstat.core.columns import constant, label, to_factor
from pysurvstat.core.curves.curves import read_times
from pysurvstat.core.errors import DataError, OptionError
from pysurvstat.core.inference import wald_columns
from pysurvstat.core.product_limit import ratio
from pysurvstat.core.sandwich import meat
from pysurvstat.core.types import Floats
from pysurvstat.formula.recipe import NewRows


@dataclass(frozen=True)
class AdjustedCurves:
    """`curves` has each level's survival, and `differences` each level's less the first's.

    Both have ``time``, ``estimate``, ``se``, ``lower`` and ``upper``, and are indexed by level.
    """

    curves: pd.DataFrame
    differences: pd.DataFrame

    def __repr__(self) -> str:
        return f"Adjusted survival\n{self.curves}\n\nDifferences\n{self.differences}"


def adjusted_survival(
    res: Any, treatment: str, times: Any, levels: Any, alpha: float
) -> AdjustedCurves:
    design, problem = res.design, res.problem
    design.y.require(("right",), "adjusted_survival")
    table, sets = res.model.source.table.take(design.positions), problem.sets
    if levels is None:
        levels = to_factor(table[treatment]).without_unused().levels
    limits.enforce(len(levels), 50, "levels of the treatment", "Choose some with levels=.")
    if times is None:
        events = np.unique(sets.time[sets.n_events > 0])
        times = events[np.unique(np.linspace(0, len(events) - 1, 100).round().astype(int))]
    times = np.sort(read_times(times))
    settings = [design.rows(table.assign({treatment: constant(v, len(table))})) for v in levels]
    if any(rows.missing.any() for rows in settings):
        raise DataError(f"Some level of {treatment} leaves a covariate missing.")
    if len(levels) > 1 and all(
        np.array_equal(r.X, settings[0].X) and np.array_equal(r.strata, settings[0].strata)
        for r in settings
    ):
        raise OptionError(f"{treatment!r} is not in the model.")

    estimate, variance, gap_variance = _standardise(res, settings, times)

    def frame(names: list[Any], values: Floats, variances: Floats, low: float) -> pd.DataFrame:
        se = np.sqrt(np.maximum(variances, 0))
        columns = wald_columns(values.ravel(), se.ravel(), alpha, low, 1)
        index = pd.Index(names, name=treatment).repeat(len(times))
        return pd.DataFrame({"time": np.tile(times, len(names)), **columns}, index)

    gaps = [f"{label(level)} - {label(levels[0])}" for level in levels[1:]]
    curves = frame(list(levels), estimate, variance, 0).drop(columns="pvalue")
    return AdjustedCurves(curves, frame(gaps, estimate[1:] - estimate[0], gap_variance[1:], -1))


def _standardise(res: Any, settings: list[NewRows], times: Floats) -> Floats:
    """By setting and time: the mean survival, its variance, and that of its gap to the first.

    The variances allow for the coefficients, the baseline and the sampled covariates.
    """
    problem, state, baseline = res.problem, res.likelihood_state, res.hazard_baseline
    sets, weights, drift = problem.sets, problem.likelihood.weights, res.hazard_variance.drift
    total, shares = state.survivors + state.dying, sets.unsort(weights) / weights.sum()
    scores = problem.likelihood.scores(problem.Z, state)
    dfbeta = sets.unsort(scores @ res.estimates.solution.covariance())
    coded = [(rows.strata, np.exp(res.log_risk(rows)), res.standardized(rows)) for rows in settings]
    every, own_stratum = np.arange(len(problem.centers)), sets.unsort(sets.stratum[sets.slot])

    estimate, variance, gap_variance = out = np.empty((3, len(settings), len(times)))
    for k, t in enumerate(times):
        point = baseline.grid.locate(every, np.array([[t]]))[:, 0]
        gain = ratio((sets.time <= t) * 1.0, total)
        exposed = state.risk * sets.over_follow_up(gain * state.hazard)
        on_hazard = sets.unsort(weights * sets.event * gain[sets.slot] - exposed)
        influence = np.empty((res.nobs, len(settings)))
        for a, (strata, risk, Z) in enumerate(coded):
            hazard = baseline.hazard[point][strata]
            survival = np.exp(-risk * hazard)
            estimate[a, k], pull = shares @ survival, shares * survival * risk
            by_stratum = np.bincount(strata, pull, len(every))
            slope = (pull * hazard) @ Z - by_stratum @ drift[point]
            through_fit = by_stratum[own_stratum] * on_hazard + dfbeta @ slope
            influence[:, a] = shares * (survival - estimate[a, k]) - through_fit
        spread = meat(influence, res.design.cluster)
        variance[:, k] = np.diag(spread)
        gap_variance[:, k] = np.diag(spread) + spread[0, 0] - 2 * spread[0]
    return out
