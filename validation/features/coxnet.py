"""Lasso and elastic-net paths, on standardised coefficients. Each case names its tie method."""

from typing import Any

import numpy as np

import pysurvstat as ps
from validation.case import Case, Feature

GBSG = "Surv(rfstime, status) ~ age + meno + size + factor(grade) + nodes + pgr + er + hormon"
VETERAN = "Surv(time, status) ~ trt + celltype + karno + diagtime + age + prior"
GENES = "Surv(time, event) ~ . - grade"

CASES = [
    Case("gbsg", GBSG, ties="breslow"),
    Case("gbsg", GBSG, ties="efron"),
    Case("gbsg", GBSG, ties="efron", l1_ratio=0.3, unpenalized=["hormon", "age"]),
    Case("gbsg", GBSG, ties="breslow", l1_ratio=0),
    Case("veteran", VETERAN, ties="breslow", weights="age / 60"),
    Case("veteran", VETERAN, ties="efron", weights="trt", l1_ratio=0.5),
    Case("veteran", "Surv(time, status) ~ karno + age + prior + strata(celltype)", ties="efron"),
    Case("lung", "Surv(time, status) ~ sex + ph.ecog + wt.loss + offset(age / 50)", ties="efron"),
    Case("heart", "Surv(start, stop, event) ~ age + year + surgery + transplant", ties="breslow"),
    Case("gse7390", GENES, ties="breslow", unpenalized=["age", "size"]),
    Case("gse7390", GENES, ties="efron", l1_ratio=0.5, subset="age < 44"),
]


def compute(case: Case, given: dict[str, Any]) -> dict[str, Any]:
    model = ps.CoxNet.from_formula(case.formula, case.data, **case.options)
    res, deviation = model.fit(), model.design().X.std(axis=0)
    path = [res.coefficients(penalty) * deviation for penalty in given["penalties"]]
    return {"log_penalties": np.log(res.penalties[:3]), "path": path}


FEATURE = Feature("coxnet", "CoxNet paths, Efron and Breslow", "`glmnet`", CASES, compute, 1e-5)
