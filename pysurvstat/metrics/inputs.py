"""Outcomes and predictions, matched row by row."""

from typing import Any

import numpy as np

from pysurvstat.core import checks
from pysurvstat.core.columns import is_missing, label, read_numbers, to_column, to_factor
from pysurvstat.core.curves import SurvivalCurves
from pysurvstat.core.curves.incidence import IncidenceCurves
from pysurvstat.core.errors import DataError, MetricWarning, OptionError, listing, warn
from pysurvstat.core.surv import Surv, as_surv

ROUNDING = 1e-12


def complete_rows(
    y: Any, metric: str, responses: tuple[str, ...] = ("right",), **given: Any
) -> tuple[Surv, dict[str, Any]]:
    """The rows where the outcome and every input are known. Inputs that are None are left out."""
    if any(isinstance(value, IncidenceCurves) for value in given.values()):
        raise DataError(f"{metric} has no form for competing risks. Use brier or auc with cause=.")
    y = as_surv(y)
    y.require(responses, metric)
    inputs = {name: _read(name, value) for name, value in given.items() if value is not None}
    checks.shared_index({"y": y, **given})
    missing = y.missing.copy()
    for value in inputs.values():
        missing |= value.missing if isinstance(value, SurvivalCurves) else is_missing(value)
    if missing.all():
        raise DataError(f"{metric} has no row with both an outcome and a prediction.")
    if count := np.count_nonzero(missing):
        warn(f"{metric} leaves out {count:,} of {len(y):,} rows as missing.", MetricWarning)
    keep = ~(missing | y.empty)
    if not keep.all():
        y, inputs = y[keep], {name: value[keep] for name, value in inputs.items()}
    if "weights" in inputs:
        checks.case_weights(inputs["weights"], y.index, allow_zero=True)
    for name in {"strata", "cluster"}.intersection(inputs):
        inputs[name] = inputs[name].without_unused().codes
    return y, inputs


def for_cause(y: Any, cause: Any, **predictions: Any) -> tuple[Any, dict[str, Any]]:
    """Under competing risks: any cause as the event, and curves of one less the incidence.

    The inputs gain "competing", which marks the events of other causes.
    """
    incidences = [own for own in predictions.values() if isinstance(own, IncidenceCurves)]
    if as_surv(y).type != "mstate":
        if incidences or cause is not None:
            raise DataError('Incidence curves and cause= need y=Surv(time, status, type="mstate").')
        return y, predictions
    if any(isinstance(own, SurvivalCurves) for own in predictions.values()):
        raise DataError("Competing-risk outcomes need the curves of predict_incidence.")
    named = {label(c): c for c in (cause, *(own.cause for own in incidences)) if c is not None}
    if len(named) > 1:
        raise OptionError(f"The curves and cause= are about different causes: {listing(named)}.")
    y.require_no_entry("This metric")
    competing = y.event & ~y.is_cause(next(iter(named.values()), None))
    given = {name: getattr(own, "complement", own) for name, own in predictions.items()}
    return y.with_events(y.event), given | {"competing": competing * 1.0}


def _read(name: str, value: Any) -> Any:
    if name in ("strata", "cluster"):
        return to_factor(to_column(value, name))
    return value if isinstance(value, SurvivalCurves) else read_numbers(value, name)


def require_curves(*predictions: Any) -> None:
    if not all(
        isinstance(curves, SurvivalCurves | IncidenceCurves | None) for curves in predictions
    ):
        raise DataError(
            "This metric needs SurvivalCurves: those of predict_survival, or "
            "SurvivalCurves(times, values) for another library's predictions."
        )


def training_rows(train: Any, y: Surv) -> Surv:
    """The known outcomes of `train`, or `y` itself if there is none."""
    if train is None:
        return y
    as_surv(train).require(("right", "mstate"), "train=")
    if train.missing.all():
        raise DataError("train= has no known outcome.")
    return train[~train.missing]


def undefined(metric: str, cause: str) -> float:
    """Warn that a metric has no value on these data, and return NaN."""
    warn(f"{metric} is NaN: {cause}.", MetricWarning)
    return np.nan


def on_horizons(y: Any, times: Any) -> Surv:
    """Outcomes that pass a horizon by rounding alone, such as 0.1 + 0.2 for 0.3, end on it."""
    time = as_surv(y).time
    for t in np.ravel(times).tolist():
        if np.count_nonzero(near := (time > t) & (time <= t + ROUNDING * abs(t))):
            time = np.where(near, t, time)
    return y.changed(time=time)
