"""Mean absolute errors of predicted times, under censoring."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pysurvstat.core.curves import SurvivalCurves
from pysurvstat.core.inference import Estimate
from pysurvstat.core.product_limit import ProductLimit, ratio
from pysurvstat.core.risksets import RiskSets
from pysurvstat.core.sorting import search
from pysurvstat.core.surv import Surv
from pysurvstat.core.types import Floats
from pysurvstat.metrics.inputs import complete_rows, training_rows, undefined


@dataclass(frozen=True)
class AbsoluteError(Estimate):
    """A mean absolute error. `n_capped` predictions were infinite, and count as the tail's end."""

    n_capped: int = 0


class TailedCurve:
    """K, a sample's Kaplan-Meier curve, continued by its linear tail down to zero at `zero`."""

    def __init__(self, y: Surv) -> None:
        sets = RiskSets(y)
        self.curve = ProductLimit.of(sets, np.ones(len(y)))
        self.times, self.values = np.append(0.0, sets.time), np.append(1.0, self.curve.survival)
        self.end, self.last = float(self.times[-1]), float(self.values[-1])
        self.zero = self.end / (1 - self.last) if self.last < 1 else np.inf

    def _point(self, times: Floats) -> Any:
        return search(self.times, times) - 1

    def at(self, times: Floats) -> Floats:
        line = np.maximum(1 - times / self.zero, 0) if self.zero else 0 * times
        return np.where(times > self.end, line, self.values[self._point(times)])

    def margin(self, times: Floats) -> Floats:
        """The mean of the curve given survival beyond each time."""
        tail = self.last * (self.zero - self.end) / 2
        strips = np.append(self.values[:-1] * np.diff(self.times), tail)
        point, height = self._point(times), self.at(times)
        inside = np.cumsum(strips[::-1])[::-1][point] - height * (times - self.times[point])
        area = np.where(times > self.end, height * (self.zero - times) / 2, inside)
        return times + ratio(area, height)

    def pseudo_values(self, times: Floats) -> Floats:
        """``(N + 1) M(with a row censored at each time) - N M``, for the trapezoid mean M.

        The added row changes the curve's factors only up to its time. After that the curve is the
        old one times a constant, so one pass serves all the times.
        """
        curve, n = self.curve, self.curve.n_risk[0]
        joined = ProductLimit(curve.survivors + 1, curve.n_event, curve.first).survival
        corners = np.append(True, curve.n_event > 0)
        corners[-1] = True
        knots, old, new = self.times[corners], self.values[corners], np.append(1.0, joined)[corners]
        before, after = (
            np.append(0, np.cumsum(np.diff(knots) * (s[1:] + s[:-1]) / 2)) for s in (old, new)
        )
        k = np.searchsorted(knots, times, side="right") - 1
        factor, late = ratio(new[k], old[k]), times >= self.end
        rest = np.where(late, new[k] * (times - self.end), factor * (before[-1] - before[k]))
        last = np.where(late, new[k], factor * self.last)
        area = after[k] + rest + _tail_area(np.maximum(times, self.end), last)
        return (n + 1) * area - n * (before[-1] + _tail_area(self.end, self.last))


def _tail_area(end: Any, last: Any) -> Any:
    return last * last * end / (2 * (1 - last))


def _error(name: str, y: Any, predicted: Any, train: Any) -> AbsoluteError:
    if isinstance(predicted, SurvivalCurves):
        medians = predicted.median(extrapolate=True)
        predicted = medians if predicted.labelled else medians.to_numpy()
    y, given = complete_rows(y, name, predicted=predicted)
    reference, capped = TailedCurve(training_rows(train, y)), given["predicted"] == np.inf
    guessed = name in ("MAE-margin", "MAE-PO") and not y.event.all()
    if reference.zero == np.inf and (guessed or capped.any()):
        return AbsoluteError(undefined(name, "the training curve has no events, so it never ends"))
    predicted, censored = np.where(capped, reference.zero, given["predicted"]), y.time[~y.event]
    targets, weights = y.time.copy(), np.ones(len(y))
    if guessed:
        guess = reference.margin if name == "MAE-margin" else reference.pseudo_values
        targets[~y.event], weights[~y.event] = guess(censored), 1 - reference.at(censored)
    elif name == "MAE-hinge":
        targets[~y.event] = np.maximum(censored, predicted[~y.event])
    else:
        weights = y.event * 1.0
    if not weights.any():
        return AbsoluteError(undefined(name, "there are no events, and no censored row has weight"))
    error = np.average(np.abs(targets - predicted), weights=weights)
    return AbsoluteError(float(error), n_capped=int(capped.sum()))


def mae_margin(y: Any, predicted: Any, train: Any = None) -> AbsoluteError:
    """The mean absolute error, with a best guess in place of each censored time.

    With K the training Kaplan-Meier curve and its linear tail, a row censored at c has the
    target ``c + (area under K beyond c) / K(c)`` and the weight ``1 - K(c)``. An event has its
    own time and the weight 1. Under heavy censoring this favours over-shrunk models.

    Parameters
    ----------
    y : Surv
        Right-censored outcomes.
    predicted : SurvivalCurves or array_like
        Predicted times. Curves give their medians, with the linear tail. An infinite time
        counts as the end of K's tail, and the result's `n_capped` says how many did.
    train : Surv, optional
        The training outcomes; by default `y` itself.

    References
    ----------
    Haider, Hoehn, Davis and Greiner (2020), Journal of Machine Learning Research 21(85).

    Examples
    --------
    >>> from pysurvstat import Surv
    >>> mae_margin(Surv([2, 3], [1, 0]), [2, 1], train=Surv([2, 4], [1, 1])).estimate
    1.0
    """
    return _error("MAE-margin", y, predicted, train)


def mae_po(y: Any, predicted: Any, train: Any = None) -> AbsoluteError:
    """As `mae_margin`, with a jackknife pseudo-observation of the mean as a censored row's target.

    References
    ----------
    Qi et al. (2023), Proceedings of the 40th International Conference on Machine Learning.
    """
    return _error("MAE-PO", y, predicted, train)


def mae_hinge(y: Any, predicted: Any, train: Any = None) -> AbsoluteError:
    """The mean absolute error, in which a censored row errs only if the prediction is earlier.

    The parameters are those of `mae_margin`; `train` only caps infinite predictions.
    """
    return _error("MAE-hinge", y, predicted, train)


def mae_uncensored(y: Any, predicted: Any, train: Any = None) -> AbsoluteError:
    """The mean absolute error over the events alone. The parameters are those of `mae_hinge`."""
    return _error("The uncensored MAE", y, predicted, train)
