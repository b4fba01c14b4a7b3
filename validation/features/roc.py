"""Time-dependent ROC curves and their areas."""

from typing import Any

import pysurvstat as ps
from validation.case import Case, Feature

LUNG, PBC = "Surv(time, status) ~ ", "Surv(time, status == 2) ~ "

CASES = [
    Case("lung", LUNG + "age", method="km", times=[11, 180, 365, 730]),
    Case("lung", LUNG + "ph.ecog", method="km", times=[180, 365]),
    Case("pbc", PBC + "bili", method="km", times=[365, 1825, 3650]),
    Case("gse7390", "Surv(time, event) ~ X202240_at", method="km", times=[1000, 3000]),
    Case("lung", LUNG + "age", method="nne", span=0.1, times=[180, 365, 730]),
    Case("pbc", PBC + "bili", method="nne", span=0.05, times=[365, 1825, 3650]),
    Case("pbc", PBC + "I(-albumin)", method="nne", span=0.2, times=[1825]),
    Case("gse7390", "Surv(time, event) ~ X202240_at", method="nne", span=0.08, times=[1000, 3000]),
    Case("lung", LUNG + "age", method="ipcw", times=[11, 180, 365, 730]),
    Case("lung", "Surv(ceiling(time / 30), status) ~ ph.ecog", method="ipcw", times=[3, 6, 12]),
    Case("pbc", PBC + "bili", method="ipcw", times=[365, 1825, 3650]),
    Case("mgus2", "Surv(futime, death) ~ age", method="ipcw", times=[12, 120, 240]),
]


def compute(case: Case, given: dict[str, Any]) -> dict[str, Any]:
    design = ps.CoxPH.from_formula(case.formula, case.data).design()
    options = dict(case.options)
    areas = ps.metrics.auc(design.y, design.X[:, 0], **options)
    curve = ps.metrics.roc(design.y, design.X[:, 0], options.pop("times")[-1], **options)
    return {name: frame[name] for frame in (areas, curve) for name in frame}


FEATURE = Feature("roc", "Time-dependent ROC and AUC", "`survivalROC`, `Score`", CASES, compute)
