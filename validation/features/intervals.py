"""Splitting follow-up, time-varying effects, and curves along a covariate path."""

from typing import Any

import pysurvstat as ps
from validation.case import Case, Feature
from validation.features.formulas import digest

CASES = [
    Case("veteran", "Surv(time, status) ~ karno + age", cuts=[30, 90, 180.5]),
    Case("lung", "Surv(time, status) ~ age + sex", cuts=[180, 365]),
    Case("heart", "Surv(start, stop, event) ~ age + year", cuts=[16, 100]),
]


def compute(case: Case, given: dict[str, Any]) -> dict[str, Any]:
    (response, right), data = case.formula.split(" ~ "), case.data
    first, left = right.split(" + ")[0], "Surv(start, stop, event) ~ "
    split = ps.split_follow_up(response, data, case.options["cuts"])
    steps = ps.CoxPH.from_formula(f"{left}{first}:strata(period)", split).fit()
    smooth = ps.CoxPH.from_formula(
        f"{left}{right} + {first}:log(stop + 20)", ps.split_follow_up(response, data, "events")
    ).fit()
    res = ps.CoxPH.from_formula(left + right, split).fit()
    path = split.iloc[[0, 0]].assign(
        start=[0, 50], stop=[50, 200], **{first: split[first].iloc[[0, -1]].to_numpy()}
    )
    curve = res.predict_path(path)
    return {
        "rows": digest(split[["start", "stop", "event", "period"]].to_numpy(float)),
        "steps": steps.summary_frame()[["coef", "se"]],
        "smooth": smooth.summary_frame()[["coef", "se"]],
        "path": curve.at([20, 50, 120, 200]),
        "path_limits": curve.conf_int([20, 50, 120, 200]),
    }


FEATURE = Feature(
    "intervals",
    "Split rows, time-varying effects, paths",
    "`survSplit`, `tt`, `survfit`",
    CASES,
    compute,
)
