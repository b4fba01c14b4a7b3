"""An AFT fit's residuals and likelihood-ratio tests."""

from typing import Any

import pysurvstat as ps
from validation.case import Case, Feature
from validation.features.aft import DISTS, TIME, VISITS
from validation.features.formulas import digest

CASES = [
    *(Case("lung", TIME + "age + sex", dist=dist) for dist in DISTS),
    Case("veteran", TIME + "karno + celltype", weights="trt"),
    Case("veteran", TIME + "karno + strata(trt)", dist="lognormal"),
    Case("lung_visits", VISITS + "age + sex", dist="loglogistic"),
]


def compute(case: Case, given: dict[str, Any]) -> dict[str, Any]:
    res = ps.AFT.from_formula(case.formula, case.data, **case.options).fit()
    kinds = ("response", "deviance", "working", "dfbeta", "dfbetas", "ldcase", "ldresp", "ldshape")
    return {kind: digest(res.residuals(kind).to_numpy()) for kind in kinds} | {
        "anova": res.anova()["statistic"][1:]
    }


FEATURE = Feature(
    "aft_residuals", "AFT residuals and anova", "`residuals`, `anova`", CASES, compute
)
