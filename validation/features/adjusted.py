"""Survival standardised over the sample. The first covariate is the treatment."""

from typing import Any

import pysurvstat as ps
from validation.case import Case, Feature

TIME = "Surv(time, status) ~ "

# Under ties the errors of `ate` are not the infinitesimal jackknife's; the tests check those.
CASES = [
    Case("veteran_untied", TIME + "celltype + karno + age", ties="breslow", times=[30, 100, 200]),
    Case("veteran_untied", TIME + "celltype * karno + strata(trt)", ties="efron", times=[60, 200]),
    Case("mgus2_untied", "Surv(time, death) ~ sex + age", ties="efron", times=[12, 120]),
]


def compute(case: Case, given: dict[str, Any]) -> dict[str, Any]:
    res = ps.CoxPH.from_formula(case.formula, case.data, ties=case.options["ties"]).fit()
    found = res.adjusted_survival(given["treatment"], case.options["times"])
    curves, gaps = found.curves, found.differences
    return {
        "survival": curves["estimate"],
        "se": curves["se"],
        "gap": gaps["estimate"],
        "gap_se": gaps["se"],
    }


FEATURE = Feature("adjusted", "Adjusted curves", "`ate`", CASES, compute)
