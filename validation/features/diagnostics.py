"""A Cox fit's residuals, proportional-hazards tests, predictions and likelihood-ratio tests."""

from typing import Any

import numpy as np

import pysurvstat as ps
from validation.case import Case, Feature
from validation.features.formulas import digest

TIME, HEART = "Surv(time, status) ~ ", "Surv(start, stop, event) ~ "

CASES = [
    Case("lung", TIME + "age + sex + ph.ecog"),
    Case("lung", TIME + "ns(age, 3) + sex * ph.karno", ties="breslow"),
    Case("lung", TIME + "age + wt.loss + strata(sex)", weights="1 + age %% 3"),
    Case("lung", TIME + "age + sex + cluster(inst)", weights="age / 60"),
    Case("veteran", TIME + "celltype + karno + age + strata(trt)"),
    Case("veteran", TIME + "trt + celltype * karno"),
    Case("pbc", "Surv(time, status == 2) ~ age + log(bili) + edema + offset(albumin / 9)"),
    Case("heart", HEART + "age + surgery + transplant"),
    Case("heart", HEART + "age + year + strata(surgery)", weights="1 + id %% 2", ties="breslow"),
    Case("cgd", "Surv(tstart, tstop, status) ~ treat + hos.cat + age + cluster(id)"),
]
RESIDUALS = "martingale deviance score schoenfeld scaled_schoenfeld dfbeta dfbetas"


def compute(case: Case, given: dict[str, Any]) -> dict[str, Any]:
    res = ps.CoxPH.from_formula(case.formula, case.data, **case.options).fit()
    new, out = case.data.iloc[given["rows"]], dict[str, Any]()
    for kind in RESIDUALS.split():
        out[kind] = digest(res.residuals(kind).to_numpy())
    for transform in ("km", "rank", "identity", "log"):
        out[f"zph_{transform}"] = res.test_ph(transform)
    for kind in ("lp", "risk", "terms", "expected"):
        found = res.predict(new, kind, se=True)
        out[kind], out[f"{kind}_error"] = found["estimate"], found["se"]
    if res.cov_type == "nonrobust":
        out["anova"] = res.anova()[["llf", "statistic", "df", "pvalue"]][1:]
        out["drop1"] = res.drop1()[["df", "aic", "statistic"]]
    hazards = [res.baseline_hazard(centered=centered)["hazard"] for centered in (True, False)]
    return out | {
        "zph_columns": res.test_ph(terms=False),
        "own_expected": digest(res.predict(kind="expected").to_numpy()),
        "last_baseline": np.array([own.iloc[-1] for own in hazards]),
    }


FEATURE = Feature(
    "diagnostics",
    "Cox residuals, PH tests, predictions, anova",
    "`residuals`, `cox.zph`, `predict`",
    CASES,
    compute,
)
