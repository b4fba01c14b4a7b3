"""Log-rank tests, and contrasts of Kaplan-Meier curves."""

from typing import Any

import pysurvstat as ps
from validation.case import Case, Feature

TIME = "Surv(time, status) ~ "

CASES = [
    Case("aml", TIME + "x"),
    Case("lung", TIME + "sex", rho=1),
    Case("lung", TIME + "ph.ecog + strata(sex)"),
    Case("lung", TIME + "sex + I(age > 65)", rho=0.5),
    Case("lung_by_age", "Surv(exit - entry, status) ~ sex"),
    Case("veteran", TIME + "celltype"),
    Case("veteran", TIME + "celltype + strata(trt, prior)", rho=1),
    Case("colon", TIME + "rx", subset="etype == 2"),
    Case("heart", "Surv(start, stop, event) ~ transplant"),
]


def compute(case: Case, given: dict[str, Any]) -> dict[str, Any]:
    arguments, tau = (case.formula, case.data), given["tau"]
    test = ps.logrank(*arguments, **case.options)
    out = {
        "test": [test.statistic, test.df, test.pvalue],
        "counts": test.table[["observed", "expected"]],
    }
    out["trend"] = ps.logrank(*arguments, trend=True, **case.options).statistic
    out["pairwise"] = ps.pairwise_logrank(*arguments, **case.options)["adjusted"]
    if "start" not in case.formula:
        res = ps.KaplanMeier.from_formula(*arguments, subset=case.options.get("subset")).fit()
        out["follow_up"] = res.median_follow_up()["estimate"]
        for name in ("rmst_difference", "rmst_ratio", "survival_difference"):
            out[name] = getattr(res, name)(tau)[["estimate", "lower", "upper"]]
    return out


FEATURE = Feature(
    "groups", "Log-rank tests and contrasts of curves", "`survdiff`, `survfit`", CASES, compute
)
