"""Time-dependent ROC curves: cases have the event by time t, and controls survive it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.curves import SurvivalCurves
from pysurvstat.core.curves.curves import read_times
from pysurvstat.core.errors import OptionError, listing
from pysurvstat.core.product_limit import window_survival
from pysurvstat.core.surv import Surv
from pysurvstat.core.types import Bools, Floats
from pysurvstat.metrics.censoring import Censoring, standard_error
from pysurvstat.metrics.inputs import (
    complete_rows,
    for_cause,
    on_horizons,
    training_rows,
    undefined,
)
from pysurvstat.metrics.reporting import over_times

METHODS = ("ipcw", "km", "nne")


def auc(
    y: Any,
    risk: Any,
    times: Any,
    method: str = "ipcw",
    *,
    span: float | None = None,
    against: Any = None,
    train: Any = None,
    cause: Any = None,
    alpha: float = 0.05,
) -> pd.DataFrame:
    """The area under the cumulative/dynamic ROC curve at each of `times`.

    Parameters
    ----------
    y : Surv
        Right-censored outcomes.
    risk : array_like or SurvivalCurves
        Higher means riskier. Curves rank the subjects afresh at each time.
    times : float or array_like
    method : {"ipcw", "km", "nne"}
        "ipcw" weights cases by the inverse probability of censoring, as riskRegression's
        ``Score``. "km" and "nne" are Heagerty's Kaplan-Meier and nearest-neighbour estimators,
        as R's survivalROC; they have no standard error, and "km" can leave [0, 1].
    span : float, optional
        The share of rows on each side of a neighbourhood for "nne"; ``0.25 * n ** -0.2`` by
        default.
    against : array_like or SurvivalCurves, optional
        A second model's predictions for the same rows. The result is then the paired difference,
        `risk` less `against`, with a ``pvalue``.
    train : Surv, optional
        For "ipcw", take the censoring weights from this sample, and treat them as known.
    cause : optional
        Under competing risks ("ipcw" only), the cause of the cases. Those who have had another
        are controls.
    alpha : float

    Returns
    -------
    DataFrame
        ``estimate``, ``se``, ``lower`` and ``upper`` by time. A time with no case or no control
        gives NaN and a warning.

    References
    ----------
    Heagerty, Lumley and Pepe (2000), Biometrics 56:337. Blanche, Dartigues and Jacqmin-Gadda
    (2013), Statistics in Medicine 32:5381.

    Examples
    --------
    >>> from pysurvstat import Surv
    >>> auc(Surv([1, 2, 3, 4], [1, 1, 1, 0]), [9, 5, 7, 1], 2.5)["estimate"].tolist()
    [0.75]
    """
    times = read_times(times)
    outcomes, predictions = _Outcomes.read(
        on_horizons(y, times), method, span, train, cause, risk=risk, against=against
    )
    estimate, se = np.full((2, len(times)), np.nan)
    fixed = [None if isinstance(p, SurvivalCurves) else _Marker(outcomes, p) for p in predictions]
    for k in outcomes.defined(times):
        areas = [
            (marker or _Marker(outcomes, _risk_at(own, times[k]))).area(times[k])
            for marker, own in zip(fixed, predictions)
        ]
        estimate[k], influence = (a - b for a, b in zip(*areas)) if areas[1:] else areas[0]
        se[k] = standard_error(influence)
    return over_times(times, estimate, se, alpha, difference=against is not None)


def roc(
    y: Any,
    risk: Any,
    time: float,
    method: str = "ipcw",
    *,
    span: float | None = None,
    cause: Any = None,
) -> pd.DataFrame:
    """The ROC curve at one time, by the methods of `auc`.

    Returns
    -------
    DataFrame
        ``threshold``, ``false_positive`` and ``true_positive``. A risk above the threshold
        counts as positive.
    """
    checks.number("time", time)
    outcomes, (own,) = _Outcomes.read(on_horizons(y, time), method, span, None, cause, risk=risk)
    marker, known = _Marker(outcomes, _risk_at(own, time)), len(outcomes.defined(np.array([time])))
    false, true = marker.rates(time) if known else (np.nan, np.nan)
    thresholds = np.append(-np.inf, marker.values)
    return pd.DataFrame({"threshold": thresholds, "false_positive": false, "true_positive": true})


def _risk_at(prediction: Any, time: float) -> Floats:
    curves = isinstance(prediction, SurvivalCurves)
    return 1 - prediction.at(time).to_numpy()[:, 0] if curves else prediction


@dataclass(frozen=True)
class _Outcomes:
    y: Surv
    censoring: Censoring
    method: str
    span: float
    competing: Bools

    @classmethod
    def read(
        cls, y: Any, method: str, span: float | None, train: Any, cause: Any, **predictions: Any
    ) -> tuple["_Outcomes", list[Any]]:
        checks.choice("method", method, METHODS)
        if (span is not None and method != "nne") or (train is not None and method != "ipcw"):
            raise OptionError('span= is for method="nne", and train= for method="ipcw".')
        y, given = for_cause(y, cause, **predictions)
        if "competing" in given and method != "ipcw":
            raise OptionError('Competing risks need method="ipcw".')
        y, given = complete_rows(y, "The ROC curve", **given)
        competing = given.pop("competing", np.zeros(len(y))) > 0
        span = 0.25 * len(y) ** -0.2 if span is None else span
        checks.number("span", span, 0, 1, strict=True)
        return cls(y, Censoring(y, training_rows(train, y)), method, span, competing), list(
            given.values()
        )

    def defined(self, times: Floats) -> Any:
        """Which of `times` have both cases and controls; warn about the others."""
        time = self.censoring.time
        early = times < time.min(where=self.y.event & ~self.competing, initial=np.inf)
        late = (times >= time.max()) | (self.censoring.at(times) == 0)
        for bad, cause in ((early, "no event has happened yet"), (late, "follow-up has ended")):
            if bad.any():
                undefined(f"The ROC curve at time {listing(times[bad])}", cause)
        return np.flatnonzero(~early & ~late)


class _Marker:
    """Rows in order of risk. Rows ``bounds[k]:bounds[k + 1]`` have the k-th distinct risk."""

    def __init__(self, outcomes: _Outcomes, risk: Floats) -> None:
        self.method, self.span, self.censoring = outcomes.method, outcomes.span, outcomes.censoring
        self.order = order = np.argsort(risk)
        self.risk, self.event, self.time = (
            risk[order],
            outcomes.y.event[order],
            self.censoring.time[order],
        )
        self.event_weight, self.competing = (
            self.censoring.event_weight[order],
            outcomes.competing[order],
        )
        begins = np.append(True, self.risk[1:] != self.risk[:-1])
        self.values, self.group = self.risk[begins], np.cumsum(begins) - 1
        self.bounds = np.append(np.flatnonzero(begins), len(risk))

    def _above(self, values: Any) -> Floats:
        """Sums over the rows above each threshold, from minus infinity up."""
        return np.append(np.cumsum(values[::-1])[::-1], 0)[self.bounds]

    def rates(self, t: float) -> tuple[Floats, Floats]:
        """The false and the true positive rate at each threshold."""
        if self.method == "ipcw":
            alive, dead = map(self._above, self._controls_and_cases(t))
        else:
            positive = len(self.risk) - self.bounds
            if self.method == "km":
                alive = positive * self._survival(t, self.bounds, self.bounds * 0 + len(self.risk))
            else:
                alive = self._above(self._survival(t, *self._neighbourhoods())[self.group])
            dead = positive - alive
        return alive / alive[0], dead / dead[0]

    def _controls_and_cases(self, t: float) -> tuple[Floats, Floats]:
        weight = np.where(self.time <= t, self.event_weight, 1 / self.censoring.at(np.array(t)))
        case = (self.time <= t) & ~self.competing
        return np.where(case, 0, weight), np.where(case, weight, 0)

    def _survival(self, t: float, begin: Any, end: Any) -> Floats:
        sets = self.censoring.sets
        passed = np.cumsum((sets.n_events > 0) & (sets.time <= t))
        dying, slot = self.event & (self.time <= t), self.censoring.slot[self.order]
        return window_survival(passed[slot], dying, passed[-1], begin, end)

    def _neighbourhoods(self) -> tuple[Any, Any]:
        """survivalROC's windows: so many rows upward, and the same distance downward."""
        n, risk, values = len(self.risk), self.risk, self.values
        checks.finite("risk", risk, self.order)
        top = risk[np.minimum(self.bounds[:-1] + int(n * self.span + 0.5), n - 1)]
        reach = top - values
        # Bisect on the distance itself, since values - reach rounds differently at the edge.
        low, high = np.zeros(len(values), dtype=np.intp), self.bounds[:-1]
        while (low < high).any():
            middle = (low + high) // 2
            inside = values - risk[middle] <= reach
            low, high = np.where(inside, low, middle + 1), np.where(inside, middle, high)
        return low, np.searchsorted(risk, top, side="right")

    def area(self, t: float) -> tuple[float, Floats]:
        """The area, and each original row's influence: as a case, as a control, and through G."""
        false, true = self.rates(t)
        area = -float(np.trapezoid(true, false))
        if self.method != "ipcw":
            return area, np.full(1, np.nan)
        controls, cases = self._controls_and_cases(t)
        beaten = 1 - (false[1:] + false[:-1])[self.group] / 2
        beating = (true[1:] + true[:-1])[self.group] / 2
        own = np.empty(len(cases))
        own[self.order] = (
            cases * (beaten - area) / cases.sum() + controls * (beating - area) / controls.sum()
        )
        alive = self.censoring.time > t
        return area, own + self.censoring.influence(
            own * ~alive, np.array([t]), np.array([own @ alive])
        )
