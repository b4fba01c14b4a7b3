"""Competing risks. The first covariate makes the groups, and the regressions take them all."""

from typing import Any

import pysurvstat as ps
from validation.case import Case, Feature

CAUSES = 'Surv(time, status, type = "mstate") ~ '

CASES = [
    Case("mgus_causes", CAUSES + "sex + age + mspike", cause=1, times=[24, 120, 240]),
    Case("mgus_causes", CAUSES + "sex + ns(age, 2)", cause=2, times=[60, 200], rho=1),
    Case("mgus_causes", CAUSES + "sex + hgb", cause=1, times=[60, 120], by="dxyr > 1985"),
    Case("pbc", CAUSES + "edema + age + log(bili)", cause=2, times=[400, 1000, 2000]),
    Case(
        "pbc", CAUSES + "sex + age + albumin", cause=1, times=[1500, 3000], by="edema > 0", rho=0.5
    ),
]


def compute(case: Case, given: dict[str, Any]) -> dict[str, Any]:
    data, cause, times = case.data, case.options["cause"], case.options["times"]
    grouped, by, new = (
        case.formula.split(" + ")[0],
        case.options.get("by"),
        data.iloc[given["rows"]],
    )
    weights = "1 + id %% 3 / 2" if by else None
    curves = (
        ps.AalenJohansen.from_formula(grouped, data, weights=weights)
        .fit()
        .summary_frame(times, cause=cause)
    )
    gray = ps.gray_test(grouped, data, cause=cause, rho=case.options.get("rho", 0), strata=by)
    res = ps.FineGray.from_formula(case.formula, data, cause=cause).fit()
    specific = ps.CauseSpecificCox.from_formula(case.formula, data, strata=by).fit()
    y, predicted = res.design.y, res.predict_incidence()
    brier, auc = ps.metrics.brier(y, predicted, times), ps.metrics.auc(y, predicted, times)
    return {
        **{name: curves[name] for name in ("incidence", "lower", "upper")},
        "incidence_se": curves["se"],
        "gray": [gray.statistic, gray.df],
        "coef": res.params,
        "se": res.bse,
        "loglik": res.llf,
        "fine_gray": res.predict_incidence(new).at(times),
        "cause_specific": specific.predict_incidence(new, cause).at(times),
        **{
            "brier": brier["estimate"],
            "brier_se": brier["se"],
            "auc": auc["estimate"],
            "auc_se": auc["se"],
        },
    }


FEATURE = Feature(
    "competing", "Competing risks", "`survfit`, `cuminc`, `crr`, `CSC`, `Score`", CASES, compute
)
