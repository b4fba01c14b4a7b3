"""Outcomes and predictions, matched row by row."""

from typing import Any

import numpy as np

from pysurvstat.core import checks
from pysurvstat.core.columns import is_missing, read_numbers, to_column, to_factor
from pysurvstat.core.errors import DataError, MetricWarning, warn
from pysurvstat.core.surv import Surv, as_surv


def complete_rows(
    y: Any, metric: str, responses: tuple[str, ...] = ("right",), **given: Any
) -> tuple[Surv, dict[str, Any]]:
    """The rows where the outcome and every input are known. Inputs that are None are left out."""
    y = as_surv(y)
    y.require(responses, metric)
    inputs = {name: _read(name, value) for name, value in given.items() if value is not None}
    checks.shared_index({"y": y, **given})
    missing = y.missing.copy()
    for value in inputs.values():
        missing |= is_missing(value)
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


def _read(name: str, value: Any) -> Any:
    if name in ("strata", "cluster"):
        return to_factor(to_column(value, name))
    return read_numbers(value, name)
