"""MTLR's parameters and curves."""

from typing import Any

import pysurvstat as ps
from validation.case import Case, Feature

MIXED, POINTS = 'Surv(lower, upper, type="interval2") ~ .', [60, 90, 140, 180, 250, 360, 460, 600]

CASES = [
    Case("lung_complete", "Surv(time, event) ~ .", C1=0.01),
    Case("lung_complete", "Surv(time, event) ~ .", C1=1),
    Case("lung_mixed", MIXED, C1=0.01, time_points=POINTS),
    Case("lung_mixed", MIXED, C1=1, time_points=POINTS),
]


def compute(case: Case, given: dict[str, Any]) -> dict[str, Any]:
    res = ps.MTLR.from_formula(case.formula, case.data, **case.options).fit()
    curves = res.predict_survival(case.data[:5])
    return {
        "time_points": res.time_points,
        "bias": res.bias,
        "weights": res.weights.T,
        "objective": res.objective,
        "curves": curves.at([0, *res.time_points]),
        "between": curves.at(given["times"]),
        "medians": curves.median(),
    }


FEATURE = Feature("mtlr", "MTLR", "`mtlr`", CASES, compute, 1e-5)
