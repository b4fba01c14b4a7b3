"""The concordance of a marker."""

from typing import Any

import pysurvstat as ps
from validation.case import Case, Feature

CASES = [
    Case("lung", "Surv(time, status) ~ age"),
    Case("lung", "Surv(time, status) ~ ph.ecog + strata(sex)"),
    Case("lung", "Surv(time, status) ~ age + cluster(inst)"),
    Case("lung", "Surv(time, status) ~ age", tau=365),
    Case("lung", "Surv(ceiling(time / 90), status) ~ ph.ecog", weights="age / 60"),
    Case("lung_by_age", "Surv(exit - entry, status) ~ age"),
    Case("veteran", "Surv(time, status) ~ I(-karno) + strata(celltype)", weights="1 + age %% 3"),
    Case("flchain", "Surv(futime, death) ~ I(kappa * lambda)"),
    Case("heart", "Surv(start, stop, event) ~ age"),
    Case("cgd", "Surv(tstart, tstop, status) ~ enum + strata(treat) + cluster(id)", weights="age"),
]


def compute(case: Case, given: dict[str, Any]) -> dict[str, Any]:
    options = dict(case.options)
    model = ps.CoxPH.from_formula(case.formula, case.data, weights=options.pop("weights", None))
    design = model.design()
    rows = {"strata": design.strata_codes, "weights": design.weights, "cluster": design.cluster}
    found = ps.metrics.concordance(design.y, design.X[:, 0], **rows, **options)
    return {"estimate": found.estimate, "se": found.se, "counts": found.counts}


FEATURE = Feature("concordance", "Concordance", "`concordance`", CASES, compute)
