"""The Brier score of predicted curves, and its integral."""

from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.curves import SurvivalCurves
from pysurvstat.core.curves.curves import read_times
from pysurvstat.core.errors import listing
from pysurvstat.core.inference import Difference, Estimate
from pysurvstat.core.jit import reduction_kernel
from pysurvstat.core.surv import Surv
from pysurvstat.core.types import Bools, Floats
from pysurvstat.metrics.censoring import Censoring, standard_error
from pysurvstat.metrics.inputs import (
    complete_rows,
    for_cause,
    on_horizons,
    require_curves,
    training_rows,
    undefined,
)
from pysurvstat.metrics.reporting import over_times

# The integral is exact for step curves up to this many distinct times.
GRID_POINTS = 1000
_SMOOTH_POINTS = 200
_PAST = "it is past the end of follow-up"


def brier(
    y: Any,
    curves: Any,
    times: Any,
    *,
    against: Any = None,
    train: Any = None,
    cause: Any = None,
    alpha: float = 0.05,
) -> pd.DataFrame:
    """The mean squared error of predicted survival at each of `times`; lower is better.

    Rows are weighted by the inverse probability of censoring, as in riskRegression's ``Score``.

    Parameters
    ----------
    y : Surv
        Right-censored outcomes.
    curves : SurvivalCurves
    times : float or array_like
    against : SurvivalCurves, optional
        A second model's curves for the same rows. The result is then the paired difference,
        `curves` less `against`, with a ``pvalue``.
    train : Surv, optional
        Take the censoring weights from this sample. Standard errors then treat them as known.
    cause : optional
        Under competing risks, the cause that the `IncidenceCurves` are about; by default their own.
    alpha : float

    Returns
    -------
    DataFrame
        ``estimate``, ``se``, ``lower`` and ``upper`` by time.

    References
    ----------
    Gerds and Schumacher (2006), Biometrical Journal 48:1029.

    Examples
    --------
    >>> from pysurvstat import Surv, SurvivalCurves
    >>> curves = SurvivalCurves([2], [[0.25], [0.75]])
    >>> brier(Surv([1, 3], [1, 1]), curves, 2)["estimate"].tolist()
    [0.0625]
    """
    times = read_times(times)
    scorer = _Scorer.read(on_horizons(y, times), curves, against, train, cause)
    known = scorer.defined(times)
    if not known.all():
        undefined(f"The Brier score at time {listing(times[~known])}", _PAST)
    estimate, se = np.full((2, len(times)), np.nan)
    # A few times at once: curves are cheaper to evaluate together, yet memory stays small.
    for some in np.array_split(np.flatnonzero(known), known.sum() // 16 + 1):
        values = [own.at(times[some]).to_numpy() for own in scorer.curves]
        for j, k in enumerate(some):
            blocks = [[(slice(None), own[:, [j]])] for own in values]
            estimate[k], se[k] = scorer.score(blocks, times[[k]], np.ones(1))
    return over_times(times, estimate, se, alpha, difference=against is not None)


def integrated_brier(
    y: Any,
    curves: Any,
    tau: float | None = None,
    *,
    against: Any = None,
    train: Any = None,
    cause: Any = None,
) -> Estimate:
    """The mean of the `brier` score over the times from 0 to `tau`.

    `tau` is the 90th percentile of the observed times by default. The integral is exact for
    step curves with up to 1,000 distinct times; otherwise it takes the midpoint rule. The
    other parameters are those of `brier`.

    Examples
    --------
    >>> from pysurvstat import Surv, SurvivalCurves
    >>> curves = SurvivalCurves([0], [[0.5], [0.5]])
    >>> integrated_brier(Surv([1, 3], [1, 1]), curves, tau=2).estimate
    0.25
    """
    scorer, kind = (
        _Scorer.read(y, curves, against, train, cause),
        Estimate if against is None else Difference,
    )
    tau = default_horizon(scorer.y) if tau is None else tau
    checks.number("tau", tau, strict=True)
    times, shares = integration_grid(scorer.censoring.sets.time, scorer.curves, tau)
    if tau > scorer.censoring.time.max() or not scorer.defined(times).all():
        return kind(undefined(f"The integrated Brier score up to {tau:g}", _PAST))
    return kind(*scorer.score([own.blocks(times) for own in scorer.curves], times, shares))


def default_horizon(y: Surv) -> float:
    """The 90th percentile of the observed times."""
    return float(np.quantile(y.time[~y.missing], 0.9))


def integration_grid(
    observed: Floats, curves: list[SurvivalCurves], tau: float
) -> tuple[Floats, Floats]:
    """The midpoints of stretches of [0, tau] on which nothing jumps, and their shares of it."""
    knots = [own.evaluator.knots(own.rows) for own in curves]
    parts = [np.linspace(0, tau, _SMOOTH_POINTS + 1) if own is None else own for own in knots]
    edges = np.unique(np.concatenate([[0, tau], observed, *parts]).clip(0, tau))
    if len(edges) > GRID_POINTS + 1:
        edges = np.linspace(0, tau, GRID_POINTS + 1)
    return (edges[1:] + edges[:-1]) / 2, np.diff(edges) / tau


class _Scorer:
    """One model's curves, or two whose scores are subtracted."""

    def __init__(
        self, y: Surv, curves: list[SurvivalCurves], train: Surv, competing: Floats
    ) -> None:
        self.y, self.curves, self.censoring = y, curves, Censoring(y, train)
        self.competing = competing

    @classmethod
    def read(cls, y: Any, curves: Any, against: Any, train: Any, cause: Any) -> "_Scorer":
        require_curves(curves, against)
        y, given = for_cause(y, cause, curves=curves, against=against)
        y, given = complete_rows(y, "The Brier score", **given)
        competing = given.pop("competing", np.zeros(len(y)))
        return cls(y, list(given.values()), training_rows(train, y), competing)

    def defined(self, times: Floats) -> Bools:
        return (times <= self.censoring.time.max()) & (self.censoring.at(times) > 0)

    def score(self, blocks: list[Any], times: Floats, shares: Floats) -> tuple[float, float]:
        """The sum over ascending `times` of shares of the score, and its standard error."""
        censoring, n = self.censoring, len(self.y)
        alive, control = np.searchsorted(times, censoring.time), shares / censoring.at(times)
        as_case, as_control, by_time = np.zeros(n), np.zeros(n), np.zeros(len(times))
        for sign, own in zip((1, -1), blocks):
            for rows, values in own:
                sums, columns = np.empty((2, len(values))), np.zeros(len(times))
                _squared_errors(
                    np.ascontiguousarray(values),
                    alive[rows],
                    self.competing[rows],
                    shares,
                    control,
                    sums,
                    columns,
                )
                as_case[rows] += sign * sums[0]
                as_control[rows] += sign * sums[1]
                by_time += sign * columns
        as_case *= np.where(alive < len(times), censoring.event_weight, 0)
        terms = as_case + as_control
        influence = (terms + censoring.influence(as_case, times, by_time)) / n
        return float(terms.mean()), standard_error(influence)


@reduction_kernel
def _squared_errors(
    survival: Floats,
    alive: Floats,
    competing: Floats,
    shares: Floats,
    control: Floats,
    sums: Floats,
    columns: Floats,
) -> None:
    """Row i is known alive at its first ``alive[i]`` times, and has its event before the rest."""
    for i in range(len(survival)):
        dead = living = 0.0
        for k in range(len(shares)):
            early = k < alive[i]
            error = control[k] * (1 - survival[i, k]) ** 2 if early else 0.0
            columns[k] += error
            living += error
            dead += 0.0 if early else shares[k] * (survival[i, k] - competing[i]) ** 2
        sums[0, i], sums[1, i] = dead, living
