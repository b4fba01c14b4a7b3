"""Kaplan-Meier and Nelson-Aalen curves, quantiles and restricted means."""

from typing import Any

import numpy as np

import pysurvstat as ps
from validation.case import Case, Feature

CASES = [
    Case("aml", "Surv(time, status) ~ x"),
    Case("aml", "Surv(time, status) ~ x", conf_type="log-log"),
    Case("aml", "Surv(time, status) ~ x", conf_type="plain"),
    Case("aml", "Surv(time, status) ~ x", conf_type="logit"),
    Case("aml", "Surv(time, status) ~ x", conf_type="arcsin"),
    Case("lung", "Surv(time, status) ~ 1"),
    Case("lung", "Surv(time) ~ sex"),
    Case("lung", "Surv(time, status) ~ sex + I(age > 65)", conf_type="log-log"),
    Case("lung", "Surv(time, status) ~ sex", weights="age %% 4"),
    Case("lung", "Surv(time, status) ~ sex", weights="age / 60"),
    Case("lung", "Surv(time, status) ~ sex", weights="age / 60", robust=False),
    Case("lung", "Surv(time, status) ~ sex", cluster="inst"),
    Case("lung_by_age", "Surv(exit - entry, status) ~ 1"),
    Case("veteran", "Surv(time, status) ~ celltype", conf_type="arcsin"),
    Case("veteran", "Surv(time, status) ~ strata(trt)", robust=True),
    Case("colon", "Surv(time, status) ~ rx", subset="etype == 1", conf_type="logit"),
    Case("pbc", "Surv(time, status == 2) ~ cut(bili, c(0, 1, 3, Inf))"),
    Case("gbsg", "Surv(rfstime, status) ~ hormon", conf_type="plain"),
    Case("mgus2", "Surv(age, age + futime / 12, death) ~ sex", subset="age >= 60"),
    Case("heart", "Surv(start, stop, event) ~ surgery"),
    Case("heart", "Surv(start, stop, event) ~ 1", cluster="id", weights="1 + id %% 3 / 2"),
    Case("cgd", "Surv(tstart, tstop, status) ~ treat", cluster="id"),
    Case("retinopathy", "Surv(futime, status) ~ type", cluster="id", conf_type="log-log"),
]


def compute(case: Case, given: dict[str, Any]) -> dict[str, Any]:
    res = ps.KaplanMeier.from_formula(case.formula, case.data, **case.options).fit()
    table, hazard = res.summary_frame(given["times"]), res.cumulative_hazard(given["times"])
    means = res.rmst(given["times"][-1])
    return {
        **{name: table[name] for name in table},
        "event_rows": len(res.summary_frame()),
        "hazard": hazard["estimate"],
        "hazard_se": hazard["se"],
        "quantiles": np.array([res.quantile(q) for q in (0.25, 0.5, 0.75)]),
        "rmst": means["estimate"],
        "rmst_se": means["se"],
    }


FEATURE = Feature("kaplan_meier", "Kaplan-Meier and Nelson-Aalen", "`survfit`", CASES, compute)
