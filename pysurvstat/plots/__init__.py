"""Figures in matplotlib. Each takes `ax`, returns the axes, and changes no global state."""

from pysurvstat.plots.curves import survival_curves
from pysurvstat.plots.effects import effect_curve, schoenfeld
from pysurvstat.plots.forests import forest, subgroups
from pysurvstat.plots.groups import adjusted, cumulative_incidence, kaplan_meier, log_log
from pysurvstat.plots.learners import coxnet_path, importance, mtlr_weights
from pysurvstat.plots.performance import auc, calibration, d_calibration, roc

__all__ = [
    "adjusted",
    "auc",
    "calibration",
    "coxnet_path",
    "cumulative_incidence",
    "d_calibration",
    "effect_curve",
    "forest",
    "importance",
    "kaplan_meier",
    "log_log",
    "mtlr_weights",
    "roc",
    "schoenfeld",
    "subgroups",
    "survival_curves",
]
