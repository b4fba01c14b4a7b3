"""Brier scores, paired differences and calibration of two Cox models' predictions."""

from typing import Any

import numpy as np

import pysurvstat as ps
from validation.case import Case, Feature

CASES = [
    Case("lung", "Surv(time, status) ~ age + sex", against="age", times=[11, 180, 365, 730]),
    Case("veteran", "Surv(time, status) ~ karno + celltype", against="karno", times=[30, 100, 231]),
    Case("pbc", "Surv(time, status == 2) ~ log(bili) + age", against="albumin", times=[1826, 3650]),
    Case("mgus2", "Surv(futime, death) ~ age + sex", against="sex", times=[12, 120, 240]),
]


def compute(case: Case, given: dict[str, Any]) -> dict[str, Any]:
    formulas = case.formula, f"{case.formula.partition('~')[0]} ~ {case.options['against']}"
    fits = [ps.CoxPH.from_formula(formula, case.data).fit() for formula in formulas]
    (first, second), y = (res.predict_survival() for res in fits), fits[0].design.y
    times, tau, out = case.options["times"], case.options["times"][-1], {}
    for name, metric in (("brier", ps.metrics.brier), ("auc", ps.metrics.auc)):
        own, gap = metric(y, first, times), metric(y, first, times, against=second)
        out |= {name: own["estimate"], f"{name}_se": own["se"], f"{name}_gap": gap["estimate"]}
        out |= {f"{name}_gap_se": gap["se"], f"{name}_gap_pvalue": gap["pvalue"]}
    slope = ps.metrics.calibration_slope(y, second, times[1])
    return out | {
        "ibs": ps.metrics.integrated_brier(y, first, tau).estimate,
        "slope": np.array([slope.estimate, slope.se]),
    }


FEATURE = Feature(
    "scores", "Brier, IBS, paired differences, slope", "`Score`, `coxph`", CASES, compute
)
