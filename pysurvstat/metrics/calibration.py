"""Whether predicted probabilities are as often right as they claim."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.curves import SurvivalCurves
from pysurvstat.core.curves.proportional import StepGrid
from pysurvstat.core.inference import ChiSquareTest, Estimate, survival_limits
from pysurvstat.core.newton import Derivatives, maximize
from pysurvstat.core.partial_likelihood import PartialLikelihood
from pysurvstat.core.product_limit import ProductLimit
from pysurvstat.core.risksets import RiskSets
from pysurvstat.core.surv import Surv
from pysurvstat.core.types import Floats
from pysurvstat.metrics.inputs import (
    ROUNDING,
    complete_rows,
    on_horizons,
    require_curves,
    undefined,
)


@dataclass(frozen=True, repr=False)
class CalibrationTest(ChiSquareTest):
    """A test whose small p-value means miscalibration, with the `table` behind it."""

    table: pd.DataFrame = field(compare=False)


def d_calibration(y: Any, curves: SurvivalCurves, bins: int = 10) -> CalibrationTest:
    """Test that each curve's value at its subject's event is uniform on [0, 1].

    A censored row is spread evenly over the values below its own. Curves follow their linear
    tail. The `table` has each bin's ``lower`` and ``upper`` end, ``observed`` and ``expected``.

    References
    ----------
    Haider, Hoehn, Davis and Greiner (2020), Journal of Machine Learning Research 21(85).
    """
    checks.count("bins", bins, 2)
    require_curves(curves)
    y, given = complete_rows(y, "D-calibration", curves=curves)
    survival = given["curves"].at_each(y.time * (1 + ROUNDING), extrapolate=True).to_numpy()
    edges = np.arange(bins + 1) / bins
    own = np.minimum(np.searchsorted(edges, survival, side="right") - 1, bins - 1)
    spread = ~y.event & (own > 0)
    each = np.divide(1, bins * survival, out=np.zeros(len(y)), where=spread)
    below = np.cumsum(np.bincount(own, each, bins + 1)[::-1])[-2::-1]
    observed, expected = np.bincount(own, 1 - own * each, bins) + below, len(y) / bins
    columns = {"lower": edges[:-1], "upper": edges[1:], "observed": observed, "expected": expected}
    statistic = float(np.sum((observed - expected) ** 2) / expected)
    return CalibrationTest(statistic, bins - 1, pd.DataFrame(columns).rename_axis("bin"))


def _at_horizon(y: Any, curves: Any, time: float, metric: str) -> tuple[Surv, Floats, bool]:
    """The outcomes, their predicted chances of an event by `time`, and if those can be judged."""
    checks.number("time", time, strict=True)
    require_curves(curves)
    y, given = complete_rows(on_horizons(y, time), metric, curves=curves)
    if late := time > y.time.max():
        undefined(f"{metric} at time {time:g}", "it is past the end of follow-up")
    return y, 1 - given["curves"].matrix(np.array([time], float))[:, 0], not late


def calibration_curve(
    y: Any, curves: SurvivalCurves, time: float, groups: int = 10, *, alpha: float = 0.05
) -> pd.DataFrame:
    """Predicted and observed chances of an event by `time`, in groups of rising predicted risk.

    Groups are of equal size, with leftover rows going to the riskiest; equal predictions stay
    together. ``observed`` is one less the group's Kaplan-Meier curve, with its linear tail.

    Returns
    -------
    DataFrame
        ``n``, ``predicted``, ``observed``, and log-log limits ``lower`` and ``upper``.
    """
    checks.count("groups", groups)
    y, risk, known = _at_horizon(y, curves, time, "Calibration")
    sizes = len(y) // groups + (np.arange(groups) < len(y) % groups)
    riskier = len(y) - np.searchsorted(np.sort(risk), risk, side="right")
    group = np.unique(-np.searchsorted(np.cumsum(sizes), riskier, "right"), return_inverse=True)[1]
    sets, counts = RiskSets(y, group), np.bincount(group)
    curve, grid = ProductLimit.of(sets, np.ones(len(y))), StepGrid.of(sets, sets.n_events > 0)
    every = np.arange(len(counts))
    point, end = grid.locate(every, np.array([[float(time)]]))[:, 0], grid.end(every)
    survival = grid.pick(curve.survival, 1.0)[point]
    log_se = np.sqrt(grid.pick(sets.accumulate(curve.greenwood))[point])
    tail = np.maximum(1 - (1 - survival) * time / np.maximum(end, 1e-300), 0)
    survival = np.where(time > end, tail, survival) if known else survival * np.nan
    low, high = survival_limits(survival, np.where(time > end, np.nan, log_se), alpha, "log-log")
    columns = {
        "n": counts,
        "predicted": np.bincount(group, risk) / counts,
        "observed": 1 - survival,
    }
    return pd.DataFrame(columns | {"lower": 1 - high, "upper": 1 - low}).rename_axis("group")


def one_calibration(
    y: Any, curves: SurvivalCurves, time: float, groups: int = 10
) -> CalibrationTest:
    """D'Agostino and Nam's test that the `calibration_curve`, which is its `table`, is diagonal.

    It has one degree of freedom fewer than groups, or two fewer above 15 groups.

    References
    ----------
    Haider, Hoehn, Davis and Greiner (2020), Journal of Machine Learning Research 21(85).
    """
    table = calibration_curve(y, curves, time, groups)
    n, predicted, observed = table[["n", "predicted", "observed"]].to_numpy().T
    with np.errstate(divide="ignore", invalid="ignore"):
        terms = n * (observed - predicted) ** 2 / (predicted * (1 - predicted))
    statistic = float(np.where(observed == predicted, 0, terms).sum())
    if len(table) < 2:
        statistic = undefined("1-calibration", "the predictions do not make two groups")
    return CalibrationTest(statistic, len(table) - 1 - (len(table) > 15), table)


def calibration_slope(y: Any, curves: SurvivalCurves, time: float) -> Estimate:
    """The Cox coefficient of ``log(-log(predicted survival))``, with follow-up cut at `time`.

    It is 1 for a calibrated model, and below 1 if predictions are too extreme. Predictions are
    kept within 1e-10 of 0 and 1.
    """
    name = "The calibration slope"
    y, risk, known = _at_horizon(y, curves, time, name)
    score = np.log(-np.log1p(-risk.clip(1e-10, 1 - 1e-10)))
    cut = Surv(np.minimum(y.time, time), y.event & (y.time <= time))
    if not known:
        return Estimate(np.nan)
    if not cut.event.any() or np.ptp(score) < 1e-12:
        return Estimate(undefined(name, "there are no events, or all predictions are equal"))
    sets = RiskSets(cut)
    likelihood = PartialLikelihood(sets, np.ones(len(y)), efron=True)
    Z = sets.sort((score - score.mean()) / score.std())[None]

    def objective(params: Floats) -> Derivatives:
        return likelihood.derivatives(Z, params @ Z)

    fit = maximize(objective, np.zeros(1), np.ones(1, dtype=bool), maxiter=100, tol=1e-9)
    if fit.moving.any() or not fit.converged:
        return Estimate(undefined(name, "the predictions order the events perfectly"))
    slope, se = np.array([fit.params[0], np.sqrt(fit.covariance()[0, 0])]) / score.std()
    return Estimate(float(slope), float(se))


def observed_expected(y: Any, curves: SurvivalCurves, time: float) -> Estimate:
    """The Kaplan-Meier chance of an event by `time` over the mean predicted one; 1 is ideal."""
    y, risk, known = _at_horizon(y, curves, time, "Observed over expected")
    if not known or not risk.any():
        return Estimate(
            undefined("Observed over expected", "no event is expected") if known else np.nan
        )
    sets = RiskSets(y)
    curve, by_then = ProductLimit.of(sets, np.ones(len(y))), sets.time <= time
    survival = float(curve.survival.min(where=by_then, initial=1))
    se = survival * np.sqrt(curve.greenwood @ by_then)
    return Estimate(float((1 - survival) / risk.mean()), float(se / risk.mean()))
