"""How held-out curves are scored."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pysurvstat import metrics
from pysurvstat.core import checks
from pysurvstat.core.curves import SurvivalCurves
from pysurvstat.core.errors import DataError
from pysurvstat.core.surv import Surv
from pysurvstat.metrics.brier_score import default_horizon
from pysurvstat.metrics.inputs import undefined

# Each metric's name in summaries, and the sign that makes lower better.
METRICS = {
    "c_index": ("C-index", -1),
    "mae_margin": ("MAE-margin", 1),
    "ibs": ("IBS", 1),
    "auc": ("AUC", -1),
}


def standard_metrics(y: Surv) -> list[str]:
    """Those of a cross-validation. Under competing risks only two have a form."""
    return ["auc", "ibs"] if y.type == "mstate" else ["c_index", "mae_margin", "ibs"]


def check_scoring(tau: Any, risk: Any) -> None:
    checks.choice("risk", risk, ("rmst", "median"))
    if tau is not None:
        checks.number("tau", tau, strict=True)


@dataclass(frozen=True)
class Scorer:
    """One horizon and one ranking rule for all folds and candidates."""

    tau: float
    risk: str

    @classmethod
    def of(cls, y: Surv, tau: float | None, risk: str) -> "Scorer":
        return cls(default_horizon(y) if tau is None else float(tau), risk)

    def __call__(self, metric: str, y: Surv, curves: SurvivalCurves, train: Surv) -> float:
        """NaN, with a warning, where the metric is undefined."""
        try:
            if metric == "ibs":
                return metrics.integrated_brier(y, curves, self.tau).estimate
            if metric == "auc":
                return metrics.auc(y, curves, self.tau)["estimate"].item()
            if metric == "mae_margin":
                return metrics.mae_margin(y, curves, train).estimate
            if self.risk == "median":
                lifetimes = curves.median(extrapolate=True)
            else:
                lifetimes = curves.rmst(self.tau)
            return metrics.concordance(y, -np.asarray(lifetimes)).estimate
        except DataError as error:
            return undefined(METRICS[metric][0], str(error).rstrip("."))
