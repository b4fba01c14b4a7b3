"""Time-dependent ROC curves: cases have the event by time t, and controls survive it."""

from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.curves.curves import read_times
from pysurvstat.core.errors import MetricWarning, OptionError, listing, warn
from pysurvstat.core.inference import critical_value
from pysurvstat.core.product_limit import window_survival
from pysurvstat.core.surv import Surv
from pysurvstat.core.types import Floats
from pysurvstat.metrics.censoring import Censoring
from pysurvstat.metrics.inputs import complete_rows

METHODS = ("ipcw", "km", "nne")


def auc(
    y: Any,
    risk: Any,
    times: Any,
    method: str = "ipcw",
    *,
    span: float | None = None,
    alpha: float = 0.05,
) -> pd.DataFrame:
    """The area under the cumulative/dynamic ROC curve at each of `times`.

    Parameters
    ----------
    y : Surv
        Right-censored outcomes.
    risk : array_like
        Higher means riskier.
    times : float or array_like
    method : {"ipcw", "km", "nne"}
        "ipcw" weights cases by the inverse probability of censoring, as riskRegression's
        ``Score``. "km" and "nne" are Heagerty's Kaplan-Meier and nearest-neighbour estimators,
        as R's survivalROC; they have no standard error, and "km" can leave [0, 1].
    span : float, optional
        The share of rows on each side of a neighbourhood for "nne"; ``0.25 * n ** -0.2`` by
        default.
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
    times, marker = read_times(times), _Marker.read(y, risk, method, span)
    estimate, se = np.full((2, len(times)), np.nan)
    for k in marker.defined(times):
        false, true = marker.rates(times[k])
        estimate[k] = -np.trapezoid(true, false)
        if method == "ipcw":
            influence = marker.influence(times[k], false, true, estimate[k])
            se[k] = np.std(influence, ddof=1) * np.sqrt(len(influence))
    margin = critical_value(alpha) * se
    lower, upper = np.maximum(estimate - margin, 0), np.minimum(estimate + margin, 1)
    columns = {"estimate": estimate, "se": se, "lower": lower, "upper": upper}
    return pd.DataFrame(columns, index=pd.Index(times, name="time"))


def roc(
    y: Any, risk: Any, time: float, method: str = "ipcw", *, span: float | None = None
) -> pd.DataFrame:
    """The ROC curve at one time, by the methods of `auc`.

    Returns
    -------
    DataFrame
        ``threshold``, ``false_positive`` and ``true_positive``. A risk above the threshold
        counts as positive.
    """
    checks.number("time", time)
    marker = _Marker.read(y, risk, method, span)
    false, true = marker.rates(time) if len(marker.defined(np.array([time]))) else (np.nan, np.nan)
    thresholds = np.append(-np.inf, marker.values)
    return pd.DataFrame({"threshold": thresholds, "false_positive": false, "true_positive": true})


class _Marker:
    """Rows in order of risk. Rows ``bounds[k]:bounds[k + 1]`` have the k-th distinct risk."""

    def __init__(self, y: Surv, risk: Floats, method: str, span: float) -> None:
        order = np.argsort(risk)
        self.y, self.risk, self.method, self.span = y[order], risk[order], method, span
        begins = np.append(True, self.risk[1:] != self.risk[:-1])
        self.values, self.group = self.risk[begins], np.cumsum(begins) - 1
        self.bounds = np.append(np.flatnonzero(begins), len(risk))
        self.censoring = Censoring(self.y)
        sets = self.censoring.sets
        self.slot = sets.unsort(sets.slot)
        self.time = sets.time[self.slot]
        self.case_weight = self.y.event / self.censoring.before(sets.time)[self.slot]

    @classmethod
    def read(cls, y: Any, risk: Any, method: str, span: float | None) -> "_Marker":
        checks.choice("method", method, METHODS)
        if span is not None and method != "nne":
            raise OptionError('span is for method="nne".')
        y, given = complete_rows(y, "The ROC curve", risk=risk)
        span = 0.25 * len(y) ** -0.2 if span is None else span
        checks.number("span", span, 0, 1, strict=True)
        return cls(y, given["risk"], method, span)

    def defined(self, times: Floats) -> Any:
        """Which of `times` have both cases and controls; warn about the others."""
        early = times < self.time.min(where=self.y.event, initial=np.inf)
        late = times >= self.time.max()
        for bad, cause in ((early, "no event has happened yet"), (late, "follow-up has ended")):
            if bad.any():
                warn(f"The ROC curve is NaN at time {listing(times[bad])}: {cause}.", MetricWarning)
        return np.flatnonzero(~early & ~late)

    def _above(self, values: Any) -> Floats:
        """Sums over the rows above each threshold, from minus infinity up."""
        return np.append(np.cumsum(values[::-1])[::-1], 0)[self.bounds]

    def rates(self, t: float) -> tuple[Floats, Floats]:
        """The false and the true positive rate at each threshold."""
        if self.method == "ipcw":
            alive, dead = self._above(self.time > t), self._above(self._cases(t))
        else:
            positive = len(self.risk) - self.bounds
            if self.method == "km":
                alive = positive * self._survival(t, self.bounds, self.bounds * 0 + len(self.risk))
            else:
                alive = self._above(self._survival(t, *self._neighbourhoods())[self.group])
            dead = positive - alive
        return alive / alive[0], dead / dead[0]

    def _cases(self, t: float) -> Floats:
        return self.case_weight * (self.time <= t)

    def _survival(self, t: float, begin: Any, end: Any) -> Floats:
        sets = self.censoring.sets
        passed = np.cumsum((sets.n_events > 0) & (sets.time <= t))
        dying = self.y.event & (self.time <= t)
        return window_survival(passed[self.slot], dying, passed[-1], begin, end)

    def _neighbourhoods(self) -> tuple[Any, Any]:
        """survivalROC's windows: so many rows upward, and the same distance downward."""
        n, risk, values = len(self.risk), self.risk, self.values
        checks.finite("risk", risk, self.y.index)
        top = risk[np.minimum(self.bounds[:-1] + int(n * self.span + 0.5), n - 1)]
        reach = top - values
        # Bisect on the distance itself, since values - reach rounds differently at the edge.
        low, high = np.zeros(len(values), dtype=np.intp), self.bounds[:-1]
        while (low < high).any():
            middle = (low + high) // 2
            inside = values - risk[middle] <= reach
            low, high = np.where(inside, low, middle + 1), np.where(inside, middle, high)
        return low, np.searchsorted(risk, top, side="right")

    def influence(self, t: float, false: Floats, true: Floats, area: float) -> Floats:
        """Each row's influence on the IPCW area: as a case, as a control, and through G."""
        cases, controls = self._cases(t), self.time > t
        beaten = 1 - (false[1:] + false[:-1])[self.group] / 2
        beating = (true[1:] + true[:-1])[self.group] / 2
        as_case = cases * (beaten - area) / cases.sum()
        as_control = controls * (beating - area) / controls.sum()
        by_slot = np.bincount(self.slot, as_case)
        return as_case + as_control + self.censoring.influence(by_slot.sum() - np.cumsum(by_slot))
