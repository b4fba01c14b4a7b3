"""Time-dependent ROC curves: cases have the event by time t, and controls survive it."""

from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.curves import SurvivalCurves
from pysurvstat.core.curves.curves import read_times
from pysurvstat.core.errors import OptionError, listing
from pysurvstat.core.types import Floats, Ints
from pysurvstat.metrics.censoring import Censoring
from pysurvstat.metrics.inputs import (
    complete_rows,
    for_cause,
    on_horizons,
    training_rows,
    undefined,
)
from pysurvstat.metrics.marker import Marker, Outcomes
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
    given = {"risk": risk, "against": against}
    outcomes, predictions = _read(on_horizons(y, times), method, span, train, cause, given)
    censoring, (estimate, se) = outcomes.censoring, np.full((2, len(times)), np.nan)
    fixed = [None if isinstance(p, SurvivalCurves) else Marker(outcomes, p) for p in predictions]
    for k in _defined(outcomes, times):
        areas = [
            (marker or Marker(outcomes, _risk_at(own, times[k]))).area(times[k])
            for marker, own in zip(fixed, predictions)
        ]
        estimate[k], terms = (a - b for a, b in zip(*areas)) if areas[1:] else areas[0]
        as_case = terms * (censoring.time <= times[k])
        late = np.array([terms.sum() - as_case.sum()])
        se[k] = censoring.standard_error(terms, as_case, times[k : k + 1], late)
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
    outcomes, (own,) = _read(on_horizons(y, time), method, span, None, cause, {"risk": risk})
    marker, known = Marker(outcomes, _risk_at(own, time)), len(_defined(outcomes, np.array([time])))
    false, true = marker.rates(time) if known else (np.nan, np.nan)
    thresholds = np.append(-np.inf, marker.values)
    return pd.DataFrame({"threshold": thresholds, "false_positive": false, "true_positive": true})


def _risk_at(prediction: Any, time: float) -> Floats:
    curves = isinstance(prediction, SurvivalCurves)
    return 1 - prediction.matrix(np.array([time], float))[:, 0] if curves else prediction


def _read(
    y: Any, method: str, span: float | None, train: Any, cause: Any, predictions: dict[str, Any]
) -> tuple[Outcomes, list[Any]]:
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
    censoring = Censoring(y, training_rows(train, y))
    return Outcomes(y.event, competing, censoring, method, span), list(given.values())


def _defined(outcomes: Outcomes, times: Floats) -> Ints:
    """Which of `times` have both cases and controls; warn about the others."""
    sets = outcomes.censoring.sets
    cases = sets.sort(outcomes.event & ~outcomes.competing)
    first = cases.argmax()
    early = (times < sets.time[sets.slot[first]]) | ~cases[first]
    late = (times >= sets.time[-1]) | (outcomes.censoring.at(times) == 0)
    for bad, cause in ((early, "no event has happened yet"), (late, "follow-up has ended")):
        if bad.any():
            undefined(f"The ROC curve at time {listing(times[bad])}", cause)
    return np.flatnonzero(~early & ~late)
