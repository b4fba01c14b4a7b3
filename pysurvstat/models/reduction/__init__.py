"""Dimension reduction for censored outcomes."""

from pysurvstat.models.reduction.model import SIR, PartialSIR
from pysurvstat.models.reduction.results import SIRResults

__all__ = ["SIR", "PartialSIR", "SIRResults"]
