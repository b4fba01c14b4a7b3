"""The concordance of a marker, and the paired difference of two."""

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
    Case("lung", "Surv(time, status) ~ age", method="uno"),
    Case("lung", "Surv(ceiling(time / 30), status) ~ ph.ecog", method="uno", tau=20),
    Case("gbsg", "Surv(rfstime, status) ~ nodes + strata(meno)", method="uno", tau=1826),
    Case("pbc", "Surv(time, status == 2) ~ bili", method="uno", weights="age / 50", tau=3650),
    Case("pbc", "Surv(time, status == 2) ~ bili + age"),
    Case("pbc", "Surv(time, status == 2) ~ bili + protime", method="uno", tau=3650),
    Case("colon", "Surv(time, status) ~ nodes + extent + cluster(id)"),
]


def compute(case: Case, given: dict[str, Any]) -> dict[str, Any]:
    options = dict(case.options)
    model = ps.CoxPH.from_formula(case.formula, case.data, weights=options.pop("weights", None))
    design = model.design()
    rows = {"strata": design.strata_codes, "weights": design.weights, "cluster": design.cluster}
    if len(design.names) == 2:
        gap = ps.metrics.concordance(
            design.y, design.X[:, 0], against=design.X[:, 1], **rows, **options
        )
        return {"estimate": gap.estimate, "se": gap.se}
    found = ps.metrics.concordance(design.y, design.X[:, 0], **rows, **options)
    return {"estimate": found.estimate, "se": found.se, "counts": found.counts}


FEATURE = Feature("concordance", "Harrell's and Uno's concordance", "`concordance`", CASES, compute)
