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
from pysurvstat.metrics.censoring import Censoring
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
    wanted = np.flatnonzero(known)
    for some in (wanted[k : k + 16] for k in range(0, len(wanted), 16)):
        values = [own.matrix(times[some]) for own in scorer.curves]
        for j, k in enumerate(some):
            blocks = [[(slice(None), own[:, j, None])] for own in values]
            estimate[k], se[k] = scorer.score(blocks, times[k : k + 1], np.ones(1))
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
    scorer = _Scorer.read(y, curves, against, train, cause)
    kind = Estimate if against is None else Difference
    tau = default_horizon(scorer.y) if tau is None else tau
    checks.number("tau", tau, strict=True)
    times, shares = integration_grid(scorer.censoring.sets.time, scorer.curves, tau)
    if tau > scorer.censoring.sets.time[-1] or not scorer.defined(times).all():
        return kind(undefined(f"The integrated Brier score up to {tau:g}", _PAST))
    # No curve is missing by now, so a block's rows are a run.
    blocks = [
        ((slice(rows[0], rows[-1] + 1), values) for rows, values in own.blocks(times))
        for own in scorer.curves
    ]
    return kind(*scorer.score(blocks, times, shares))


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
        return (times <= self.censoring.sets.time[-1]) & (self.censoring.at(times) > 0)

    def score(self, blocks: list[Any], times: Floats, shares: Floats) -> tuple[float, float]:
        """The sum over ascending `times` of shares of the score, and its standard error."""
        censoring, n = self.censoring, len(self.y)
        as_case, terms, by_time = np.zeros(n), np.zeros(n), np.zeros(len(times))
        for sign, own in zip((1 / n, -1 / n), blocks):
            weights = sign * shares, sign * shares / censoring.at(times)
            for rows, values in own:
                outcomes = censoring.time[rows], censoring.event_weight[rows], self.competing[rows]
                sums = as_case[rows], terms[rows], by_time
                _add_errors(np.ascontiguousarray(values.T), times, *weights, *outcomes, *sums)
        return float(terms.sum()), censoring.standard_error(terms, as_case, times, by_time)


@reduction_kernel
def _add_errors(
    survival: Floats,
    times: Floats,
    case_weight: Floats,
    control_weight: Floats,
    end: Floats,
    event_weight: Floats,
    competing: Floats,
    as_case: Floats,
    terms: Floats,
    as_controls: Floats,
) -> None:
    """`survival` is times by rows. A row is a control before its `end`, and a case from then on."""
    for k in range(len(times)):
        time, on_case, on_control, total = times[k], case_weight[k], control_weight[k], 0.0
        for i in range(len(end)):
            alive, value = end[i] > time, survival[k, i]
            control = alive * on_control * (1 - value) ** 2
            case = (not alive) * on_case * event_weight[i] * (value - competing[i]) ** 2
            as_case[i] += case
            terms[i] += case + control
            total += control
        as_controls[k] += total
