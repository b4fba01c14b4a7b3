"""Medians, absolute errors and calibration tests of curves that are given as a table."""

from typing import Any

import pysurvstat as ps
from validation.case import Case, Feature
from validation.data import load

CASES = [
    Case("metrics_test", "Surv(time, event) ~ 1", interpolation="linear"),
    Case("metrics_test", "Surv(time, event) ~ 1", interpolation="spline"),
]


def compute(case: Case, given: dict[str, Any]) -> dict[str, Any]:
    y, train = (ps.Surv(data.time, data.event) for data in (case.data, load("metrics_train")))
    table, metrics = load("metrics_curves"), ps.metrics
    curves = ps.SurvivalCurves(table.columns.astype(float), table, **case.options)
    medians = curves.median(extrapolate=True)
    # ISDEvaluation caps predictions at the end of the training curve's tail.
    times = medians.clip(upper=given["cap"]) if given else curves
    d_test = metrics.d_calibration(y, curves)
    tests = [metrics.one_calibration(y, curves, t, groups) for t in (20, 35) for groups in (5, 10)]
    errors = ("mae_margin", "mae_po", "mae_hinge", "mae_uncensored")
    return {
        **{name: getattr(metrics, name)(y, times, train=train).estimate for name in errors},
        "medians": medians,
        "means": curves.mean(),
        "survival_at_own_time": curves.at_each(y.time, extrapolate=True),
        "concordance": metrics.concordance(y, -medians).estimate,
        "d_bins": d_test.table["observed"][::-1],
        "d_test": [d_test.statistic, d_test.pvalue],
        "one_statistics": [test.statistic for test in tests],
        "one_pvalues": [test.pvalue for test in tests],
        "observed": tests[0].table["observed"][::-1],
    }


FEATURE = Feature(
    "curve_metrics", "MAEs, D- and 1-calibration", "SurvivalEVAL, ISDEvaluation", CASES, compute
)
