"""AFT fits with delayed entry. flexsurv's standard errors are numerical, hence the tolerance."""

from typing import Any

import pysurvstat as ps
from validation.case import Case, Feature

CASES = [
    Case("heart", "Surv(start, stop, event) ~ age + surgery + transplant", dist="weibull"),
    Case("heart", "Surv(start, stop, event) ~ age + year", dist="exponential"),
    Case("heart", "Surv(start, stop, event) ~ age + surgery", dist="lognormal"),
    Case("heart", "Surv(start, stop, event) ~ age + surgery", dist="loglogistic"),
    Case(
        "cgd",
        "Surv(tstart, tstop, status) ~ treat + inherit",
        dist="weibull",
        weights="1 + id %% 2",
    ),
    Case("mgus2", "Surv(age, age + futime / 12, death) ~ sex", dist="weibull"),
]


def compute(case: Case, given: dict[str, Any]) -> dict[str, Any]:
    res = ps.AFT.from_formula(case.formula, case.data, **case.options).fit()
    return {"coef": res.params, "se": res.bse, "loglik": res.llf}


FEATURE = Feature("aft_entry", "AFT with delayed entry", "`flexsurvreg`", CASES, compute, 1e-5)
