"""Validation of fitted models on a new cohort."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat import metrics
from pysurvstat.core.curves import SurvivalCurves
from pysurvstat.core.curves.curves import read_times
from pysurvstat.core.errors import OptionError
from pysurvstat.core.formatting import format_level, format_number, format_pvalue, format_time
from pysurvstat.core.inference import wald_columns
from pysurvstat.core.report import Report, Section, Summarised, describe_rows
from pysurvstat.core.surv import Surv
from pysurvstat.core.types import Floats

_LEVELS = ["metric", "time"]


def measures(
    y: Surv, curves: SurvivalCurves, times: Floats, against: SurvivalCurves | None = None
) -> pd.DataFrame:
    """``estimate`` and ``se`` by metric and time. Calibration has no paired form."""
    tau, rows = float(times.max()), dict[tuple[str, float], Any]()
    risk, other = (None if own is None else -own.rmst(tau).to_numpy() for own in (curves, against))
    single = {
        ("c_index", tau): metrics.concordance(y, risk, tau=tau, against=other),
        ("uno_c", tau): metrics.concordance(y, risk, "uno", tau=tau, against=other),
    }
    for name, metric in (("auc", metrics.auc), ("brier", metrics.brier)):
        found = metric(y, curves, times, against=against)
        rows |= {(name, t): own for t, own in zip(times, found[["estimate", "se"]].to_numpy())}
    rows = {key: (own.estimate, own.se) for key, own in single.items()} | rows
    if against is None:
        for name, check in (
            ("oe_ratio", metrics.observed_expected),
            ("slope", metrics.calibration_slope),
        ):
            rows |= {(name, t): ((own := check(y, curves, t)).estimate, own.se) for t in times}
    return pd.DataFrame(
        [*rows.values()], pd.MultiIndex.from_tuples(rows, names=_LEVELS), ["estimate", "se"]
    )


def _with_limits(parts: dict[str, pd.DataFrame], alpha: float) -> pd.DataFrame:
    table = pd.concat(parts, names=["model"])
    estimate, se = table.to_numpy().T
    out = pd.DataFrame(wald_columns(estimate, se, alpha), table.index)
    ratio = table.index.get_level_values("metric") == "oe_ratio"
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = wald_columns(np.log(estimate[ratio]), se[ratio] / estimate[ratio], alpha)
    out.loc[ratio, ["lower", "upper"]] = np.exp([logs["lower"], logs["upper"]]).T
    return out


@dataclass(frozen=True, repr=False)
class Validation(Summarised):
    """The results of `validate`.

    Attributes
    ----------
    scores : DataFrame
        ``estimate``, ``se``, ``lower`` and ``upper`` by model, metric and time.
    differences : DataFrame
        The same, with a ``pvalue``, for each later model less each earlier one.
    calibration : DataFrame
        `metrics.calibration_curve` by model and time.
    nobs, n_dropped : int
    """

    scores: pd.DataFrame
    differences: pd.DataFrame
    calibration: pd.DataFrame
    nobs: int
    n_dropped: int
    alpha: float

    def report(self, alpha: float = 0.05) -> Report:
        level = format_level(self.alpha)
        heads = {"estimate": "estimate", "lower": f"lower {level}", "upper": f"upper {level}"}
        columns: dict[str, Any] = {name: (head, format_number) for name, head in heads.items()}
        sections = [Section(self.scores.rename(format_time, level="time"), columns)]
        if len(self.differences):
            gaps = self.differences.rename(format_time, level="time")
            sections.append(
                Section(gaps, columns | {"pvalue": ("p", format_pvalue)}, "Paired differences")
            )
        dropped = {"a missing outcome or prediction": self.n_dropped} if self.n_dropped else {}
        notes = ["oe_ratio (observed over expected events) and slope are 1 for a calibrated model."]
        return Report(
            "Validation", {"Rows": describe_rows(self.nobs, dropped)}, sections, notes=notes
        )

    def __repr__(self) -> str:
        return str(self.summary())


def validate(
    models: Any, new: Any, times: Any, *, y: Surv | None = None, alpha: float = 0.05
) -> Validation:
    """Judge fitted models on a new cohort, all on the rows that all can predict.

    The metrics are Harrell's and Uno's C up to the last of `times`, ranking by restricted mean;
    and at each time the AUC, the Brier score, observed over expected events, and the calibration
    slope and curve.

    Parameters
    ----------
    models : results, or dict of them by name
    new : table
    times : float or array_like
    y : Surv, optional
        The new cohort's outcomes; by default the formula's response, read from `new`.
    alpha : float

    Examples
    --------
    >>> import pysurvstat as ps
    >>> pbc = ps.datasets.load("pbc")
    >>> res = ps.CoxPH.from_formula("Surv(time, status == 2) ~ log(bili)", pbc[:312]).fit()
    >>> list(ps.validate(res, pbc[312:], 1826).scores.index.get_level_values("metric"))
    ['c_index', 'uno_c', 'auc', 'brier', 'oe_ratio', 'slope']
    """
    models = dict(models) if isinstance(models, Mapping) else {"model": models}
    if not models or not all(hasattr(res, "predict_survival") for res in models.values()):
        raise OptionError(
            "validate needs fitted models that predict survival: call .fit() on each."
        )
    y, *others = (res.model.outcomes(new, y) for res in models.values())
    assert y is not None
    if not all(np.array_equal(own.bounds(), y.bounds(), equal_nan=True) for own in others):
        raise OptionError("These models have different responses. Say which to judge with y=.")
    curves = {name: res.predict_survival(new) for name, res in models.items()}
    keep = ~np.any([y.missing, *(own.missing for own in curves.values())], axis=0)
    y, curves = y[keep], {name: own[keep] for name, own in curves.items()}
    times = np.unique(read_times(times))
    scores = _with_limits({name: measures(y, own, times) for name, own in curves.items()}, alpha)
    gaps = {
        f"{b} - {a}": measures(y, curves[b], times, curves[a]) for a, b in combinations(curves, 2)
    }
    calibration = {
        (name, t): metrics.calibration_curve(y, own, t, alpha=alpha)
        for name, own in curves.items()
        for t in times
    }
    return Validation(
        scores.drop(columns="pvalue"),
        _with_limits(gaps, alpha) if gaps else scores[:0],
        pd.concat(calibration, names=["model", "time"]),
        len(y),
        int(np.count_nonzero(~keep)),
        alpha,
    )
