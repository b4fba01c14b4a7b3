"""Measures of how well predictions fit outcomes. They work on any library's predictions."""

from pysurvstat.metrics.absolute_error import mae_hinge, mae_margin, mae_po, mae_uncensored
from pysurvstat.metrics.brier_score import brier, integrated_brier
from pysurvstat.metrics.calibration import (
    calibration_curve,
    calibration_slope,
    d_calibration,
    observed_expected,
    one_calibration,
)
from pysurvstat.metrics.discrimination import Concordance, concordance
from pysurvstat.metrics.time_roc import auc, roc

__all__ = [
    "Concordance",
    "auc",
    "brier",
    "calibration_curve",
    "calibration_slope",
    "concordance",
    "d_calibration",
    "integrated_brier",
    "mae_hinge",
    "mae_margin",
    "mae_po",
    "mae_uncensored",
    "observed_expected",
    "one_calibration",
    "roc",
]
